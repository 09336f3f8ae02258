package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/drill"
	"cartq/pkg/wire"
)

// openDraw makes a draw for a new product with the same name.
func (r *run) openDraw(s *server, units int, drawsAt time.Time) (id string) {
	product := peer.Catalog{Prefix: "drawn-" + drill.RandomName(), Count: 1, Units: units}
	r.stock(product, s)
	id = product.SKU(0)
	must(s.api.PutDraw(r.ctx, id, client.DrawSettings{SKUs: []string{id}, OpensAt: time.Unix(1, 0), DrawsAt: drawsAt}))
	return id
}

// enter makes entries as fast as s takes them, each by a new user from a source of its own.
func (r *run) enter(s *server, id string, load drill.Load) traffic {
	t := drive(r.ctx, load, func(ctx context.Context, _ int) drill.Outcome { return s.sender.Enter(ctx, id, drill.Shopper{SKU: id}) })
	require(t.count(drill.Succeeded) == t.Requests && t.Requests >= max(1, load.Count), "entries were answered %s (first error: %v)", t, s.sender.Err())
	return t
}

// fairDrop is the same stock and the same crowd, first come, first served and by a draw.
func fairDrop(r *run, d deployment) {
	s := d.start(r)
	crowd := drill.Config{URL: s.url, AdminKey: s.key, Stock: 500, Shoppers: 2400, Bots: 20, BotRate: 1, Duration: 2 * time.Second, Connections: 600}
	report := must(drill.RunDraw(r.ctx, crowd, 600))
	require(report.Late == 0, "%d entries came late", report.Late)
	r.record(row{
		Work: d.name + ", a draw of 500 units among 2,400 people and 600 bot accounts on 20 sources: the bots win", Unit: "units",
		Cartq: one(report.Draw.BotsWon), Beside: []series{{Name: "first come", Samples: one(report.FirstCome.BotsWon)}}, Must: all(atMost(25)),
	})
	r.returnUnits(s, d)
	r.audit(s)
}

// returnUnits has winners give their units back one at a time, while scripts ask for them.
func (r *run) returnUnits(s *server, d deployment) {
	const units, scripts = 100, 50
	id := r.openDraw(s, units, time.Now())
	r.enter(s, id, drill.Load{Connections: scripts, Count: 3 * units, Duration: patience})
	line := must(client.Collect(s.api.DrawEntries(r.ctx, id, "")))
	var asked traffic
	var took drill.Tally
	r.during(func(ctx context.Context) {
		asked = drive(ctx, drill.Load{Connections: scripts, Duration: patience}, func(ctx context.Context, _ int) drill.Outcome {
			return s.sender.Add(ctx, drill.Shopper{SKU: id})
		})
	}, func() {
		for i := range units {
			start := time.Now()
			must(s.api.EmptyCart(r.ctx, line[i].UserID))
			for must(s.api.Entry(r.ctx, id, line[units+i].UserID)).Status != wire.Won {
				require(time.Since(start) < time.Minute, "the next in line did not get unit %d", i)
				r.sleep(2 * time.Millisecond)
			}
			took.Record(drill.Succeeded, time.Since(start))
		}
	})
	for outcome := range asked.Outcomes {
		require(strings.HasPrefix(string(outcome), string(cart.DrawOnly)) || outcome == drill.Unknown, "the scripts got %s", asked)
	}
	require(len(must(client.Collect(s.api.DrawEntries(r.ctx, id, wire.Won)))) == 2*units && r.held(s, id) == units, "units went round the line")
	r.record(row{
		Work: d.name + ", 100 units come back while 50 scripts ask for them: the slowest reaches the next in line in", Unit: "ms",
		Cartq: one(took.Summary().Latency.Max), Must: all(atMost(2000)),
	})
}

// largeDraw times the entries, and then the draw of a million.
func largeDraw(r *run, d deployment) {
	s := d.start(r)
	r.stock(oneProduct.Catalog, s)
	const requests = "cart requests"
	var entering, requesting samples
	trial, turn := r.openDraw(s, 1, time.Now().Add(time.Hour)), r.duration/3
	for round := range r.rounds + 1 {
		entries, adds := r.enter(s, trial, drill.Load{Connections: s.connections, Duration: turn}).perSecond(), r.flatOut(s, oneProduct, turn)
		if round > 0 { // the first warms up
			entering, requesting = append(entering, entries), append(requesting, adds)
		}
	}
	r.record(row{
		Work: d.name + ", entries for a draw", Unit: "a second", Cartq: entering,
		Beside: []series{{Name: requests, Samples: requesting}}, Must: all(atLeast(0.5).times(requests)),
	})

	// A draw's time cannot be moved once it has entries, so it must be set late enough for all of them.
	entries, units, filled := r.size(1_000_000), r.size(10_000), cmp.Or(s.backend, s)
	rate := r.enter(filled, trial, drill.Load{Connections: connections, Duration: turn}).perSecond()
	drawsAt := time.Now().Add(time.Duration(1.3*float64(entries)/rate+1) * time.Second)
	id := r.openDraw(s, units, drawsAt)
	r.enter(filled, id, drill.Load{Connections: connections, Count: entries, Duration: patience})
	require(time.Now().Before(drawsAt), "the entries took until %s after the draw", time.Since(drawsAt))
	r.sleep(time.Until(drawsAt))

	var sale traffic
	var took time.Duration
	r.during(func(ctx context.Context) { sale = oneProduct.offer(ctx, s, atRate(200, patience)) }, func() {
		r.profiled(s, func() {
			must(drill.AwaitDraw(r.ctx, s.api, id))
			took = time.Since(drawsAt)
		})
	})
	require(r.held(s, id) == units, "%d of %d units are held", r.held(s, id), units)
	require(sale.count(drill.Succeeded)+sale.count(drill.Unknown) == sale.Requests, "during the draw, shoppers got %s", sale)
	var peak float64
	for _, process := range s.processes {
		peak = max(peak, peakMB(&server{processes: []*localstack.Process{process}}))
	}
	work := d.name + ", a million entries for 10,000 units: "
	r.record(row{Work: work + "drawn and held in", Unit: "s", Cartq: one(took.Seconds()), Must: all(atMost(20))})
	r.record(row{Work: work + "peak memory of a process", Unit: "MB", Cartq: one(peak), Must: all(atMost(500))})
	r.record(row{Work: work + "p99 of add-to-cart meanwhile", Unit: "ms", Cartq: one(sale.Latency.P99), Must: all(atMost(100))})
	r.audit(s)
}

// drawn returns a draw with as many entries as the fixture's user has orders, and one unit.
func (f *fixture) drawn() (id string) {
	if f.draw == "" {
		f.draw = f.openDraw(f.server, 1, time.Now())
		f.enter(f.server, f.draw, drill.Load{Connections: connections, Count: f.inputs.orders + 1, Duration: patience})
	}
	return f.draw
}

func (f *fixture) newEntrant() (user string) {
	return must(f.api.EnterDraw(f.ctx, f.drawn(), client.NewEntry{UserID: drill.RandomName(), SKUs: []string{f.drawn()}})).UserID
}

var aDraw, anEntrant = (*fixture).drawn, (*fixture).newEntrant

var drawCalls = []call{
	given("`PutDraw` and `EndDraw`", aProduct, func(f *fixture, sku string) {
		must(f.api.PutDraw(f.ctx, sku, client.DrawSettings{SKUs: []string{sku}, OpensAt: time.Now(), DrawsAt: time.Now().Add(time.Hour)}))
		must(f.api.EndDraw(f.ctx, sku))
	}),
	given("`Draw`", aDraw, func(f *fixture, id string) { must(f.api.Draw(f.ctx, id)) }),
	given("`Draws`", aDraw, func(f *fixture, _ string) { must(first(f.api.Draws(f.ctx))) }),
	given("`EnterDraw`, at the back of the line", aDraw, func(f *fixture, _ string) { f.newEntrant() }),
	given("`Entry`", anEntrant, func(f *fixture, user string) { must(f.api.Entry(f.ctx, f.draw, user)) }),
	given("`WithdrawEntry`", anEntrant, func(f *fixture, user string) { must(f.api.WithdrawEntry(f.ctx, f.draw, user)) }),
	given("`DrawEntries`", aDraw, func(f *fixture, id string) { must(first(f.api.DrawEntries(f.ctx, id, ""))) }),
	given("`DrawSummary`", aDraw, func(f *fixture, id string) { must(f.api.DrawSummary(f.ctx, id)) }),
	given("`Disqualify` a source", anEntrant, func(f *fixture, user string) {
		must(f.api.Disqualify(f.ctx, f.draw, client.Disqualification{Source: user, Reason: "benchmark"}))
	}),
	given("`cartq draw verify`", aDraw, func(f *fixture, id string) { f.command("draw", "verify", id) }),
}
