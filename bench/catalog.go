package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"time"

	"cartq/bench/peer"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// largeImport gives each order of the rows a server of its own.
func largeImport(r *run, d deployment) {
	rows := slices.Collect(bytes.Lines(catalogCSV(peer.Catalog{Prefix: "item", Count: r.size(catalogSize), Units: 100})))
	slices.SortFunc(rows[1:], bytes.Compare)
	inOrder := r.importDuringSale(d, slices.Concat(rows...))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows)-1, func(i, j int) { rows[i+1], rows[j+1] = rows[j+1], rows[i+1] })
	shuffled := r.importDuringSale(d, slices.Concat(rows...))

	const baseline = "in SKU order"
	work := d.name + ", import of 830,000 shuffled products: "
	beside := func(figure float64) []series { return []series{{Name: baseline, Samples: one(figure)}} }
	r.record(row{
		Work: work + "time", Unit: "s", Cartq: one(shuffled.seconds), Beside: beside(inOrder.seconds),
		Must: all(atMost(30), atMost(1.5).times(baseline)),
	})
	r.record(row{Work: work + "peak memory", Unit: "MB", Cartq: one(shuffled.peakMB), Beside: beside(inOrder.peakMB), Must: all(atMost(300))})
	r.record(row{Work: work + "p99 of add-to-cart meanwhile", Unit: "ms", Cartq: one(shuffled.p99), Beside: beside(inOrder.p99)})
	r.record(row{Work: d.name + ", the slowest search of 830,000 products", Unit: "ms", Cartq: shuffled.searchMS, Must: all(atMost(300))})
}

type importFigures struct {
	seconds, peakMB, p99 float64
	searchMS             samples
}

// slowestSearch times the first page of searches that find all, one and no products.
func (r *run) slowestSearch(s *server) (slowest samples) {
	for _, text := range []string{"COTTON", fmt.Sprint("shirt ", r.size(catalogSize)-1), "cotton socks", "靴下"} {
		var took samples
		for range r.rounds {
			took = append(took, 1000*timed(func() { r.call(s, http.MethodGet, "/v1/admin/products?q="+url.QueryEscape(text), "") }).Seconds())
		}
		if slowest == nil || took.median() > slowest.median() {
			slowest = took
		}
	}
	return slowest
}

func (r *run) importDuringSale(d deployment, csv []byte) importFigures {
	s := d.start(r)
	r.stock(oneProduct.Catalog, s)
	var (
		sale traffic
		took time.Duration
	)
	r.during(func(ctx context.Context) { sale = oneProduct.offer(ctx, s, atRate(200, patience)) }, func() {
		r.profiled(s, func() {
			took = timed(func() { must(s.api.Import(r.ctx, bytes.NewReader(csv), client.ImportOptions{})) })
		})
	})
	require(sale.count(drill.Succeeded) == sale.Requests, "during the import, shoppers got %s", sale)
	figures := importFigures{took.Seconds(), peakMB(s), sale.Latency.P99, r.slowestSearch(s)}
	r.audit(s)
	check(s.processes[0].Stop())
	return figures
}
