package main

import (
	"math"
	"time"

	"cartq/bench/peer"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// massExpiry keeps the server down until every hold is overdue, as there is no
// other way to make them lapse at one instant. The time includes its start.
func massExpiry(r *run, d deployment) {
	s := d.start(r)
	holds, lapsing := r.size(100_000), workload{peer.Catalog{Prefix: "lapsing", Count: 1, Units: plenty}}
	r.stock(oneProduct.Catalog, s)
	r.stock(lapsing.Catalog, s)
	// The hold must outlast the filling, and not by much, as it has to be waited out.
	hold := int64(math.Ceil(2 * float64(holds) / r.flatOut(s, oneProduct, time.Second)))
	sku := lapsing.SKU(0)
	must(s.api.PutProduct(r.ctx, sku, client.ProductUpdate{HoldSeconds: client.Set(hold)}))
	r.fill(s, lapsing, holds)
	require(r.held(s, sku) == holds, "holds lapsed before the last was taken")
	check(s.processes[0].Stop())
	s.api.Close()
	r.sleep(time.Duration(hold) * time.Second)

	start := time.Now()
	check(s.processes[0].Start(r.ctx))
	var took time.Duration
	r.profiled(s, func() {
		for must(s.api.Product(r.ctx, sku)).Stock.Available < plenty && time.Since(start) < time.Minute {
			r.sleep(20 * time.Millisecond)
		}
		took = time.Since(start)
	})
	r.audit(s)
	r.record(row{
		Work: d.name + ", 100,000 holds that lapse together: back on sale in", Unit: "s",
		Cartq: one(took.Seconds()), Must: all(atMost(5)),
	})
}

// manyLines reports the call that a million stored cart lines slow the most.
func manyLines(r *run, d deployment) {
	const linesPerCart = 20
	holding := func(lines int) *fixture {
		f := r.newFixture(d, smallInputs)
		r.each(lines/linesPerCart, func(n int) { r.add(f.server, drill.RandomName(), f.products.items(n*linesPerCart, linesPerCart)) })
		return f
	}
	timings := r.timeCalls(shopCalls, holding(1000), holding(r.size(1_000_000)))
	worst := timings[0]
	for _, t := range timings {
		if t.LargeMS/t.SmallMS > worst.LargeMS/worst.SmallMS {
			worst = t
		}
	}
	const baseline = "with a thousand"
	r.record(row{
		Work: d.name + ", a million cart lines: the call slowed most, " + worst.Call, Unit: "ms", Cartq: one(worst.LargeMS),
		Beside: []series{{Name: baseline, Samples: one(worst.SmallMS)}}, Must: all(atMost(2).times(baseline)),
	})
}
