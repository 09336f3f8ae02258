package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

type scenario struct {
	name, about string
	run         func(*run)
}

var scenarios = slices.Concat(comparisons, promises)

// comparisons are the figures by which a shop would choose.
var comparisons = []scenario{
	{"client", "the Go client on one product, on a sold-out one and at 5,000 requests/s, beside D", goClient},
	{"client-catalog", "the Go client on 830,000 products, beside D", goClientOnCatalog},
	{"typescript", "the TypeScript client, with and without batching", typeScriptClient},
	{"purchase", "adding, checking out and paying, beside A", purchase},
	{"earlier", "serve beside the binary that -earlier names; left out without one", besideEarlier},
	{"hot", "serve on one product, one request a call, beside A, B and the ceiling", hotProduct},
	{"sold-out", "serve on a sold-out product, beside B and the ceiling", soldOut},
	{"catalog", "serve on 830,000 products, beside A and B", largeCatalog},
	{"latency", "serve at 5,000 requests/s, beside B", latency},
	{"instances", "two serve on PostgreSQL, on one product, beside A", twoInstances},
	{"split", "the split roles on one product, beside C", splitThroughput(0, 2, 5)},
	{"split-delayed", "the same with 5 ms added to each AWS call", splitThroughput(5*time.Millisecond, 20, 50)},
	{"split-calls", "AWS calls and bytes per request", awsCalls},
	{"split-latency", "submit to result on the split roles, and a worker's start", splitLatency},
	{"backend", "the backend alone on PostgreSQL, beside A", backendAlone},
	{"cassandra", "serve on Cassandra, on one product, beside E; the limit of one commit stream", besideRecipe},
	{"polls", "serve's memory with 10,000 shoppers waiting", waitingPolls},
}

// promises are how cartq holds up under a sale, and as its store grows.
var promises = []scenario{
	{"console", "what an open console costs", openConsole},
	{"endurance", "serve after ten million requests, and while it trims them", endurance},
	{"steady-size", "the size of two instances' database under steady load", steadySize},
	{"drop", "100,000 requests for 1,000 units", on(serveSQLite, drop)},
	{"drop-split", "the same on the split roles", on(splitRoles, drop)},
	{"shield", "other shoppers, while a hot product is offered twice the cap", on(serveSQLite, shield)},
	{"shield-postgres", "the same on PostgreSQL, which shows the transactions", on(servePostgres, shield)},
	{"shield-split", "the same on the split roles", on(splitRoles, shield)},
	{"bots", "three bots among 5,000 shoppers, on serve and the split roles", bots},
	{"fair-drop", "bots in a draw, and scripts beside its line", on(serveSQLite, fairDrop)},
	{"fair-drop-postgres", "the same on PostgreSQL", on(servePostgres, fairDrop)},
	{"fair-drop-split", "the same on the split roles", on(splitRoles, fairDrop)},
	{"draw", "entering a draw, and drawing a million entries", on(serveSQLite, largeDraw)},
	{"draw-postgres", "the same on PostgreSQL", on(servePostgres, largeDraw)},
	{"draw-split", "the same on the split roles", on(splitRoles, largeDraw)},
	{"users", "memory over five million users", on(serveSQLite, manyUsers)},
	{"users-split", "the same on the split roles", on(splitRoles, manyUsers)},
	{"import", "importing 830,000 products during a sale, sorted and shuffled, and searching them", on(serveSQLite, largeImport)},
	{"import-postgres", "the same on PostgreSQL", on(servePostgres, largeImport)},
	{"recount", "an import that releases holds in 100,000 carts", on(serveSQLite, recount)},
	{"recount-postgres", "the same on PostgreSQL", on(servePostgres, recount)},
	{"counts", "10,000 counts in one call, during a sale", on(serveSQLite, manyCounts)},
	{"counts-postgres", "the same on PostgreSQL", on(servePostgres, manyCounts)},
	{"webhooks", "a webhook that is sent 5,000 events a second", on(serveSQLite, webhooks)},
	{"webhooks-postgres", "the same on PostgreSQL", on(servePostgres, webhooks)},
	{"merge", "merging 300 orders of 1,000 lines, and lapsing 100", on(serveSQLite, largeOrders)},
	{"merge-postgres", "the same on PostgreSQL", on(servePostgres, largeOrders)},
	{"expiry", "100,000 holds that lapse together", on(serveSQLite, massExpiry)},
	{"expiry-postgres", "the same on PostgreSQL", on(servePostgres, massExpiry)},
	{"lapsed-cassandra", "serve on Cassandra after a million holds have lapsed", afterLapses},
	{"lines", "each call with a million cart lines stored, and with a thousand", on(serveSQLite, manyLines)},
	{"lines-postgres", "the same on PostgreSQL", on(servePostgres, manyLines)},
	{"wide", "every call and command, on small and large inputs", on(serveSQLite, wide)},
	{"wide-postgres", "the same on PostgreSQL", on(servePostgres, wide)},
	{"wide-cassandra", "the same on Cassandra, where large is a tenth as large", wideOnCassandra},
}

func on(d deployment, scenario func(*run, deployment)) func(*run) {
	return func(r *run) { scenario(r, d) }
}

// measure runs the scenario, prints and saves its result, and fails if a must was missed.
func (s scenario) measure(ctx context.Context, o options) error {
	fmt.Printf("== %s: %s\n", s.name, s.about)
	if s.name == "earlier" && o.earlier == "" {
		return nil
	}
	start := time.Now()
	r := &run{ctx: ctx, options: o, result: result{
		Version: resultVersion, Scenario: s.name, Date: start.UTC().Format(time.DateOnly), Settings: o.String(),
	}}
	err := r.execute(s.run)
	defer func() { fmt.Printf("== %s took %s\n\n", s.name, time.Since(start).Round(time.Second)) }()
	if err != nil {
		fmt.Println("failed:", err)
		return err
	}
	if !o.trial() {
		err = r.result.save(o.results)
	}
	if slices.ContainsFunc(r.result.Rows, row.missesMust) {
		err = errors.Join(err, errors.New("a must was missed"))
	}
	return err
}
