package main

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"time"
)

// consoleCalls is all that api/console/static/views/live.js repeats, with as
// many products as it shows. It makes some of them only every other second.
var consoleCalls = append([]string{
	"/v1/admin/live", "/v1/admin/capacity", "/v1/admin/hot-products?limit=1000", "/v1/admin/sources?limit=6",
}, slices.Repeat([]string{"/v1/products/" + oneProduct.SKU(0)}, 6)...)

// openConsole replays the console's calls every second. A real browser would
// take its own CPU from the server, which an operator's does not.
func openConsole(r *run) {
	open := serveSQLite.start(r)
	r.stock(oneProduct.Catalog, open)
	closed := *open
	closed.name = "closed"

	browser := &http.Client{Jar: must(cookiejar.New(nil)), Timeout: time.Minute}
	header := http.Header{"Cartq-Console": {"1"}}
	r.fetch(browser, http.MethodPost, open.url+"/console/session", `{"key":"`+open.key+`"}`, header)
	watch := func(ctx context.Context) {
		for ticks := time.Tick(time.Second); ctx.Err() == nil; {
			for _, path := range consoleCalls {
				r.fetch(browser, http.MethodGet, open.url+"/console/api?to="+url.QueryEscape(path), "", header)
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	}
	defer r.shortenTurns()()
	r.compare(row{
		Work: "`serve`, one hot SKU, with a console open", Unit: perSecond, Must: all(atLeast(0.95).times(closed.name)),
	}, []*server{open, &closed}, func(s *server, d time.Duration) (rate float64) {
		if s != open {
			return r.flatOut(s, oneProduct, d)
		}
		r.during(watch, func() { rate = r.flatOut(s, oneProduct, d) })
		return rate
	})
}
