package main

import (
	"path/filepath"
	"time"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// steadyRate is the arrival rate at which serve's latency is measured.
const steadyRate = 5000

var soldOutProduct = workload{peer.Catalog{Prefix: "gone", Count: 1}}

func hotProduct(r *run) {
	r.compareClosely(row{
		Work: "`serve`, one hot SKU, 256 connections",
		Must: all(atLeast(6).times("A"), atLeast(1).times("B")),
		Goal: all(atLeast(1.5).times("B")),
	}, oneProduct, r.contenders(oneProduct, peer.Procedure, peer.Script, peer.PooledScript, peer.Ceiling))
}

func soldOut(r *run) {
	r.compareClosely(row{
		Work: "`serve`, sold out",
		Must: all(atLeast(1.5).times("B")),
		Goal: all(atLeast(2).times("B")),
	}, soldOutProduct, r.contenders(soldOutProduct, peer.Script, peer.PooledScript, peer.Ceiling))
}

// besideEarlier compares with the binary that -earlier names.
func besideEarlier(r *run) {
	earlier := r.serve(localstack.ServeOptions{Binary: r.earlier})
	earlier.name = "earlier"
	r.stock(oneProduct.Catalog, earlier)
	r.fill(earlier, oneProduct, r.size(agedRequests))
	r.compareClosely(row{
		Work: "`serve`, one hot SKU, one request a call, beside the last release", Must: all(atLeast(1).times(earlier.name)),
	}, oneProduct, append([]*server{r.aged(oneProduct), earlier}, r.peers(oneProduct, peer.Script)...))
}

func (r *run) largeCatalog() workload {
	return workload{peer.Catalog{Prefix: "item", Count: r.size(catalogSize), Units: plenty}}
}

func largeCatalog(r *run) {
	w := r.largeCatalog()
	r.compareClosely(row{
		Work: "`serve`, 830,000 products, skewed choice",
		Must: all(atLeast(2).times("A")),
		Goal: all(atLeast(2).times("B")),
	}, w, r.contenders(w, peer.Procedure, peer.Script))
}

func latency(r *run) {
	r.compare(row{
		Work: "`serve`, p99 at 5,000 requests/s", Unit: "ms",
		Must: all(atMost(25)),
		Goal: all(atMost(1).times("B")),
	}, r.contenders(oneProduct, peer.Script), func(s *server, d time.Duration) float64 {
		return r.shop(s, oneProduct, atRate(steadyRate, d)).Latency.P99
	})
}

func waitingPolls(r *run) {
	const timeout = "CARTQ_REQUEST_TIMEOUT=1m"
	r.record(row{
		Work: "`serve`, peak memory with 10,000 polls waiting", Unit: "MB", Cartq: r.holdUp(serveSQLite.start(r, timeout)),
		Must: all(atMost(400)), Goal: all(atMost(250)),
	})
	r.record(row{
		Work: "`serve`, peak memory with 10,000 shoppers waiting through the Go client", Unit: "MB",
		Cartq: r.holdUp(throughClient(serveSQLite.start(r, timeout))), Must: all(atMost(150)),
	})
}

// holdUp makes 10,000 shoppers wait for their results, and returns the server's peak memory.
func (r *run) holdUp(s *server) samples {
	r.stock(oneProduct.Catalog, s)
	pause := func(lanes ...cart.Lane) {
		must(s.api.SetCapacity(r.ctx, client.CapacityUpdate{PausedLanes: client.Set(lanes)}))
	}
	pause(cart.Lanes[:]...)
	polls := r.size(10_000)
	together(func() {
		r.shop(s, oneProduct, drill.Load{Connections: polls, Count: polls, Rate: steadyRate, Duration: patience})
	}, func() {
		defer pause()
		r.sleep(time.Duration(polls)*time.Second/steadyRate + r.duration)
		require(r.held(s, oneProduct.SKU(0)) == 0, "requests were decided while the lanes were paused")
	})
	r.audit(s)
	return one(peakMB(s))
}

func endurance(r *run) {
	data := filepath.Join(r.dir, "data")
	full, empty := r.serve(localstack.ServeOptions{Data: data}), serveSQLite.start(r)
	empty.name = "empty"
	r.stock(oneProduct.Catalog, full, empty)
	filling := r.fill(throughClient(full), oneProduct, r.size(10_000_000))
	r.record(row{
		Work: "`serve`, peak memory over ten million requests", Unit: "MB", Cartq: one(peakMB(full)),
	})
	r.record(row{Work: "`serve`, time for ten million requests", Unit: "s", Cartq: one(filling.elapsed.Seconds())})
	r.compareClosely(row{
		Work: "`serve`, after ten million requests", Must: all(atLeast(0.7).times("empty")),
	}, oneProduct, []*server{full, empty})
	check(full.processes[0].Stop())
	trim(r, data)
}

// trim restarts on a full store with retentions that make nearly all of it due.
func trim(r *run, data string) {
	const retention = "10s" // the least that covers the request timeout
	s := r.serve(localstack.ServeOptions{Data: data, Flags: []string{
		"--status-retention", retention, "--outcome-retention", retention, "--event-retention", retention,
	}})
	var steady traffic
	r.profiled(s, func() { steady = r.shop(s, oneProduct, atRate(steadyRate, 10*r.duration)) })
	trimmed := must(first(s.api.Events(r.ctx, client.EventFilter{}))).ID - 1
	r.audit(s)
	const work = "`serve` at 5,000 requests/s while trimming those: "
	r.record(row{Work: work + "p99", Unit: "ms", Cartq: one(steady.Latency.P99), Goal: all(atMost(25))})
	r.record(row{Work: work + "slowest", Unit: "ms", Cartq: one(steady.Latency.Max), Must: all(atMost(500))})
	r.record(row{
		Work: work + "events trimmed", Unit: "a second", Cartq: one(float64(trimmed) / steady.elapsed.Seconds()),
		Must: all(atLeast(steadyRate)), // or the store would grow for ever
	})
}
