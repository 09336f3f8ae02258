package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"cartq/bench/peer"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// recount imports counts that are each a little below the product's holds, so that every one releases some.
func recount(r *run, d deployment) {
	const linesPerCart, missing = 3, 3
	s, held := d.start(r), workload{peer.Catalog{Prefix: "held", Count: 1000, Units: plenty}}
	r.stock(oneProduct.Catalog, s)
	r.stock(held.Catalog, s)
	carts := r.size(100_000)
	r.each(carts, func(int) { r.add(s, drill.RandomName(), held.items(rand.IntN(held.Count), linesPerCart)) })
	file := []byte("sku,on_hand\n")
	for _, n := range rand.Perm(held.Count) {
		file = fmt.Appendf(file, "%s,%d\n", held.SKU(n), max(0, r.held(s, held.SKU(n))-missing))
	}

	var sale traffic
	var took time.Duration
	r.during(func(ctx context.Context) { sale = oneProduct.offer(ctx, s, atRate(200, patience)) }, func() {
		took = timed(func() { must(s.api.Import(r.ctx, bytes.NewReader(file), client.ImportOptions{})) })
	})
	require(sale.count(drill.Succeeded) == sale.Requests, "during the import, shoppers got %s", sale)
	for _, p := range must(client.Collect(s.api.Products(r.ctx, held.Prefix))) {
		require(p.Stock.Held == p.Stock.OnHand, "after the import, %s has %+v", p.SKU, p.Stock)
	}
	r.audit(s)
	work := d.name + ", 1,000 counts that are below the holds of 100,000 carts: "
	r.record(row{Work: work + "time", Unit: "s", Cartq: one(took.Seconds()), Must: all(atMost(15))})
	r.record(row{Work: work + "longest wait for another product", Unit: "ms", Cartq: one(sale.Latency.Max), Must: all(atMost(250))})
}
