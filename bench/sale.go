package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"cartq/bench/peer"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

func drop(r *run, d deployment) {
	s := d.start(r)
	w := workload{peer.Catalog{Prefix: "drop", Count: 1, Units: r.size(1000)}}
	r.stock(w.Catalog, s)
	var t traffic
	r.profiled(s, func() { t = r.fill(s, w, r.size(100_000)) })
	r.audit(s)
	sold, held := t.count(drill.Succeeded), r.held(s, w.SKU(0))
	require(sold == held, "%d shoppers were told that they succeeded, but carts hold %d units", sold, held)
	// That an early answer stores nothing is checked against the event log.
	logged := len(must(client.Collect(s.api.Events(r.ctx, client.EventFilter{Type: "request_rejected"}))))
	require(logged <= t.count(drill.SoldOut), "%d rejections were logged, but %d had an ID", logged, t.count(drill.SoldOut))

	work := d.name + ", 100,000 requests for 1,000 units: "
	r.record(row{Work: work + "sold", Cartq: one(sold), Must: all(exactly(float64(w.Units)))})
	r.record(row{
		Work: work + "answered with no write", Unit: "%", Must: all(atLeast(90)),
		Cartq: one(100 * float64(t.count(drill.SoldOutEarly)) / float64(t.Requests)),
	})
}

// The caps that shield sets, and its loads in calls a second.
const (
	transactionCap   = 4
	requestCap       = 500
	bystanderRate    = 40
	availabilityRate = 3000
)

var ordinaryProducts = workload{peer.Catalog{Prefix: "item", Count: 1000, Units: plenty}}

func shield(r *run, d deployment) {
	s := d.start(r, fmt.Sprint("CARTQ_MAX_TRANSACTIONS=", transactionCap), fmt.Sprint("CARTQ_MAX_REQUESTS_PER_SECOND=", requestCap))
	r.stock(oneProduct.Catalog, s)
	r.stock(ordinaryProducts.Catalog, s)
	// Four runs' length lets the hot lane's backlog reach the request timeout.
	quietPhase, loudPhase := r.bystanders(s, 2*r.duration), r.bystanders(s, 4*r.duration)
	quiet := quietPhase()

	var (
		loud         [2]traffic
		transactions int
		reserved     float64
	)
	r.during(func(ctx context.Context) {
		together(
			func() {
				oneProduct.offer(ctx, s, drill.Load{Connections: 8000, Rate: 2 * requestCap, Duration: patience})
			},
			func() { pollAvailability(ctx, s) },
			func() { transactions = r.mostTransactions(ctx, s.database) },
		)
	}, func() {
		r.sleep(time.Second) // for the product to turn hot by itself
		start, before := time.Now(), r.held(s, oneProduct.SKU(0))
		r.profiled(s, func() { loud = loudPhase() })
		reserved = float64(r.held(s, oneProduct.SKU(0))-before+loud[0].Requests) / time.Since(start).Seconds()
	})
	r.audit(s)

	work := d.name + ", hot SKU at twice the cap: "
	for i, name := range []string{"normal products", "checkouts"} {
		r.record(row{
			Work: work + "p99 of " + name, Unit: "ms", Cartq: one(loud[i].Latency.P99),
			Beside: []series{{Name: "quiet", Samples: one(quiet[i].Latency.P99)}},
			Must:   all(atMost(max(50, 2*quiet[i].Latency.P99))),
		})
	}
	r.record(row{Work: work + "reserved", Unit: "a second", Cartq: one(reserved), Must: all(atMost(requestCap))})
	if s.database != "" {
		r.record(row{Work: work + "most open transactions", Cartq: one(transactions), Must: all(atMost(transactionCap))})
	}
}

// bystanders fills carts. It returns a function that, for d, adds normal
// products and checks those carts out, and aborts unless all of that succeeds.
func (r *run) bystanders(s *server, d time.Duration) func() [2]traffic {
	load, prefix := atRate(bystanderRate, d), drill.RandomName()
	load.Count = int(bystanderRate * d.Seconds())
	user := func(n int) string { return prefix + strconv.Itoa(n) }
	r.each(load.Count, func(n int) { r.add(s, user(n), ordinaryProducts.items(n, 1)) })
	return func() (t [2]traffic) {
		together(func() { t[0] = r.shop(s, ordinaryProducts, load) }, func() {
			t[1] = drive(r.ctx, load, func(ctx context.Context, n int) drill.Outcome {
				if _, err := s.api.CreateOrder(ctx, client.Checkout{UserID: user(n)}); err != nil {
					return drill.Outcome(err.Error())
				}
				return drill.Succeeded
			})
			require(t[1].count(drill.Succeeded) == load.Count, "checkouts gave %s", t[1])
		})
		return t
	}
}

func pollAvailability(ctx context.Context, s *server) {
	load := drill.Load{Connections: connections, Rate: availabilityRate, Duration: patience}
	t := drive(ctx, load, func(ctx context.Context, _ int) drill.Outcome {
		return s.sender.Get(ctx, "/v1/availability?sku="+oneProduct.SKU(0))
	})
	require(t.count(drill.Succeeded) == t.Requests, "availability gave %s", t)
}

// mostTransactions samples PostgreSQL's own view, if there is one, until ctx ends.
func (r *run) mostTransactions(ctx context.Context, database string) (most int) {
	if database == "" {
		return 0
	}
	conn := must(pgx.Connect(r.ctx, database))
	defer conn.Close(r.ctx)
	for ctx.Err() == nil {
		var open int
		check(conn.QueryRow(r.ctx, `SELECT count(*) FROM pg_stat_activity
			WHERE backend_type = 'client backend' AND xact_start IS NOT NULL AND pid <> pg_backend_pid()`).Scan(&open))
		most = max(most, open)
		r.sleep(5 * time.Millisecond)
	}
	return most
}

// bots times nothing, so its two deployments can share their minute.
func bots(r *run) {
	together(func() { findBots(r, serveSQLite) }, func() { findBots(r, splitRoles) })
}

func findBots(r *run, d deployment) {
	const botCount, botPerMinute, shoppers, visitsEach = 3, 300, 5000, 2
	s := d.start(r)
	r.stock(ordinaryProducts.Catalog, s)
	minute := time.Minute / time.Duration(r.shrink)
	send := func(count int, shopper func(n int) drill.Shopper) func() {
		return func() {
			t := drive(r.ctx, atRate(float64(count)/minute.Seconds(), minute), func(ctx context.Context, n int) drill.Outcome {
				who := shopper(n)
				who.SKU = ordinaryProducts.pick()
				return s.sender.Add(ctx, who)
			})
			require(t.count(drill.Succeeded) >= count, "%s answered %s", d.name, t)
		}
	}
	together(
		send(r.size(shoppers)*visitsEach, func(n int) drill.Shopper { return drill.Shopper{UserID: fmt.Sprint("shopper-", n%shoppers)} }),
		send(botCount*botPerMinute, func(n int) drill.Shopper { return drill.Shopper{Source: fmt.Sprint("bot-", n%botCount)} }),
	)
	r.sleep(time.Second) // for the last second's counts
	var caught, wronged int
	for _, source := range must(client.Collect(s.api.Sources(r.ctx))) {
		switch {
		case !source.SuspectedBot:
		case strings.HasPrefix(source.Source, "bot-"):
			caught++
		default:
			wronged++
		}
	}
	r.audit(s)
	work := d.name + ", 3 bots among 5,000 shoppers: "
	r.record(row{Work: work + "bots flagged", Cartq: one(caught), Must: all(exactly(botCount))})
	r.record(row{Work: work + "shoppers flagged", Cartq: one(wronged), Must: all(exactly(0))})
}

// manyUsers asks for a sold-out product, which takes each user through the rate
// limit and the counters while the stores, and their caches, stay as they are.
func manyUsers(r *run, d deployment) {
	s := d.start(r)
	s.connections = connections
	r.stock(soldOutProduct.Catalog, s)
	r.fill(s, soldOutProduct, r.size(1_000_000))
	early := peakMB(s)
	r.profiled(s, func() { r.fill(s, soldOutProduct, r.size(4_000_000)) })
	r.audit(s)
	const baseline = "after one million"
	r.record(row{
		Work: d.name + ", the API's peak memory after five million users", Unit: "MB", Cartq: one(peakMB(s)),
		Beside: []series{{Name: baseline, Samples: one(early)}}, Must: all(atMost(1.2).times(baseline)),
	})
}
