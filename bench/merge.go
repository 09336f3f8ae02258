package main

import (
	"context"
	"time"

	"cartq/bench/peer"
	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// largeOrders merges a guest who has many full orders, and then lets a third of them lapse together.
func largeOrders(r *run, d deployment) {
	s, parts := d.start(r), workload{peer.Catalog{Prefix: "part", Count: cart.MaxItems, Units: plenty}}
	r.stock(oneProduct.Catalog, s)
	r.stock(parts.Catalog, s)
	order := client.StaffOrder{UserID: drill.RandomName()}
	for _, item := range parts.items(0, parts.Count) {
		order.Items = append(order.Items, client.OrderItem{SKU: item.SKU, Quantity: item.Quantity})
	}
	ids := make([]string, r.size(300))
	for i := range ids {
		ids[i] = must(s.api.CreateStaffOrder(r.ctx, order)).ID
	}
	measure := func(work string, do func()) {
		var sale traffic
		var took time.Duration
		r.during(func(ctx context.Context) { sale = oneProduct.offer(ctx, s, atRate(200, patience)) }, func() { took = timed(do) })
		require(sale.count(drill.Succeeded) == sale.Requests, "while %s, shoppers got %s", work, sale)
		r.record(row{Work: d.name + ", " + work + ": time", Unit: "s", Cartq: one(took.Seconds())})
		r.record(row{Work: d.name + ", " + work + ": longest wait for another product", Unit: "ms", Cartq: one(sale.Latency.Max), Must: all(atMost(250))})
	}
	measure("merging 300 orders of 1,000 lines", func() { must(s.api.MergeCart(r.ctx, drill.RandomName(), order.UserID)) })

	lapsing := ids[:len(ids)/3]
	payBy := time.Now().Add(time.Second + time.Duration(len(lapsing))*50*time.Millisecond)
	for _, id := range lapsing {
		must(s.api.UpdateOrder(r.ctx, id, client.OrderUpdate{PayBy: payBy}))
	}
	time.Sleep(time.Until(payBy))
	measure("lapsing 100 of them", func() {
		for must(s.api.Product(r.ctx, parts.SKU(0))).Stock.Locked > int64(len(ids)-len(lapsing)) {
			time.Sleep(20 * time.Millisecond)
		}
	})
	r.audit(s)
}
