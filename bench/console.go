package main

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// consoleCalls is all that api/console/static/views/live.js repeats, with as
// many products as it shows. It makes some of them only every other second.
var consoleCalls = append([]string{
	"/v1/admin/live", "/v1/admin/capacity", "/v1/admin/hot-products?limit=1000", "/v1/admin/sources?limit=6",
}, slices.Repeat([]string{"/v1/products/" + oneProduct.SKU(0)}, 6)...)

// refreshesPerSecond is this many times what a console makes. One console costs less
// than a server's CPU time varies by, so the difference is magnified and then divided.
const refreshesPerSecond = 50

// openConsole replays the console's calls beside a steady sale, and compares the server's
// CPU time with and without them. A real browser would take its own CPU from the server,
// which an operator's does not.
func openConsole(r *run) {
	s := serveSQLite.start(r)
	r.stock(oneProduct.Catalog, s)
	browser := &http.Client{Jar: must(cookiejar.New(nil)), Timeout: time.Minute}
	// A new one for each call, as the client adds the cookie to it.
	header := func() http.Header { return http.Header{"Cartq-Console": {"1"}} }
	r.fetch(browser, http.MethodPost, s.url+"/console/session", `{"key":"`+s.key+`"}`, header())

	refreshes := 1 + int(refreshesPerSecond*r.duration.Seconds())
	watch := func() {
		ticks := time.Tick(time.Second / refreshesPerSecond)
		for range refreshes {
			for _, path := range consoleCalls {
				r.fetch(browser, http.MethodGet, s.url+"/console/api?to="+url.QueryEscape(path), "", header())
			}
			<-ticks
		}
	}
	sell := func() { r.shop(s, oneProduct, atRate(steadyRate, r.duration)) }
	cpuOf := func(works ...func()) float64 {
		before := cpuSeconds(s)
		together(works...)
		return cpuSeconds(s) - before
	}
	sell() // to warm up
	var shares samples
	for range r.rounds {
		shares = append(shares, 100*(cpuOf(sell, watch)-cpuOf(sell))/float64(refreshes))
	}
	r.audit(s)
	r.record(row{Work: "`serve`, what an open console costs during a sale", Unit: "% of a core", Cartq: shares, Must: all(atMost(5))})
}

// cpuSeconds is the user and system time of the process behind s's URL.
func cpuSeconds(s *server) float64 {
	return must(must(procfs.NewProc(s.processes[0].PID())).Stat()).CPUTime()
}
