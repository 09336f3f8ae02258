package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/drill"
)

// instances starts two `serve` on one database. Shoppers call them in turn, with
// no proxy, as the peers have none.
func (r *run) instances(database string, settings ...string) *server {
	both := must(localstack.StartInstances(r.ctx, localstack.InstancesOptions{Database: database, NoProxy: true, Env: settings}))
	r.atEnd(both.Stop)
	s := r.cartq(both.AdminKey, both.Processes...)
	s.database, s.second = database, r.connect(s.name, both.Processes[1].URL, s.key).sender
	r.stock(oneProduct.Catalog, s)
	return s
}

func twoInstances(r *run) {
	s := r.instances(r.agedPostgres())
	r.fill(s, oneProduct, r.size(100_000)) // to warm up, as the trials of its pool do for A
	peers := r.peers(oneProduct, peer.Procedure)
	r.compareClosely(row{
		Work: "Two `serve` on PostgreSQL, one hot SKU, 256 connections",
		Must: all(atLeast(3).times("A")),
		Goal: all(atLeast(6).times("A")),
	}, oneProduct, append([]*server{s}, peers...))
	batching, other := throughClient(s), throughClient(r.cartq(s.key, s.processes[1]))
	either := []func(context.Context, string) drill.Outcome{batching.visit, other.visit}
	batching.visit = func(ctx context.Context, sku string) drill.Outcome { return either[rand.N(len(either))](ctx, sku) }
	r.compareClosely(row{
		Work: "Two `serve` on PostgreSQL, one hot SKU, through the Go client", Goal: all(atLeast(6).times("A")),
	}, oneProduct, append([]*server{batching}, peers...))
	r.compare(row{
		Work: "Two `serve` on PostgreSQL, submit to result at 200 requests/s: median", Unit: "ms", Must: all(atMost(20)),
	}, []*server{s}, func(s *server, d time.Duration) float64 { return r.shop(s, oneProduct, atRate(200, d)).Latency.P50 })
}

// steadySize has autovacuum come twelve times as often as by default, so that its one
// minute stands for twelve. Shoppers return and their holds last, as a cart tells of a
// lapsed hold for an hour whatever the retentions are.
func steadySize(r *run) {
	const rate, shoppers, quarters = 1000, 10_000, 4
	s := r.instances(r.postgres("autovacuum_naptime=5s"), "CARTQ_STATUS_RETENTION=10s", "CARTQ_OUTCOME_RETENTION=10s", "CARTQ_EVENT_RETENTION=10s")
	conn := must(pgx.Connect(r.ctx, s.database))
	defer conn.Close(r.ctx)
	sizeMB := func() (megabytes float64) {
		check(conn.QueryRow(r.ctx, "SELECT pg_database_size(current_database()) / 1e6").Scan(&megabytes))
		return megabytes
	}
	// The largest size up to the end of each quarter, as a vacuum may give some back for a while.
	largest := []float64{sizeMB()}
	quarter := time.Minute / quarters / time.Duration(r.shrink)
	together(func() {
		t := drive(r.ctx, atRate(rate, quarters*quarter), func(ctx context.Context, n int) drill.Outcome {
			return s.senderOf(n).Add(ctx, drill.Shopper{UserID: fmt.Sprint("shopper-", n%shoppers), SKU: oneProduct.pick()})
		})
		require(t.count(drill.Succeeded) == t.Requests, "shoppers got %s", t)
	}, func() {
		for range quarters {
			most := largest[len(largest)-1]
			for range 60 {
				r.sleep(quarter / 60)
				most = max(most, sizeMB())
			}
			largest = append(largest, most)
		}
	})
	r.audit(s)
	const work, first = "Two `serve` on PostgreSQL, 1,000 requests/s with retentions of 10 s: ", "in the first"
	r.record(row{Work: work + "the database's largest size", Unit: "MB", Cartq: one(largest[quarters])})
	r.record(row{
		Work: work + "its growth in the last 15 s of 60", Unit: "MB", Cartq: one(largest[quarters] - largest[quarters-1]),
		Beside: []series{{Name: first, Samples: one(largest[1] - largest[0])}}, Must: all(atMost(0.1).times(first)),
	})
}
