package main

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"cartq/bench/peer"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// manyCounts counts products picked at random from a large catalogue, each at a new
// figure, so that every count is a write to a page of its own.
func manyCounts(r *run, d deployment) {
	s, catalog := d.start(r), peer.Catalog{Prefix: "item", Count: r.size(catalogSize), Units: 100}
	r.stock(oneProduct.Catalog, s)
	r.stock(catalog, s)
	var (
		sale traffic
		took samples
	)
	r.during(func(ctx context.Context) { sale = oneProduct.offer(ctx, s, atRate(200, patience)) }, func() {
		for round := range int64(r.rounds) {
			var batch client.StockCounts
			for _, n := range rand.Perm(catalog.Count)[:min(10_000, catalog.Count)] {
				batch.Counts = append(batch.Counts, client.ProductCount{SKU: catalog.SKU(n), Location: "Osaka", OnHand: 200 + round})
			}
			took = append(took, timed(func() {
				result := must(s.api.SetStocks(r.ctx, batch))
				require(result.Applied == len(batch.Counts), "only %d counts were applied", result.Applied)
			}).Seconds())
		}
	})
	require(sale.count(drill.Succeeded) == sale.Requests, "during the counts, shoppers got %s", sale)
	work := d.name + ", 10,000 shuffled counts among 830,000 products: "
	r.record(row{Work: work + "time", Unit: "s", Cartq: took, Must: all(atMost(1))})
	r.record(row{Work: work + "p99 of add-to-cart meanwhile", Unit: "ms", Cartq: one(sale.Latency.P99)})
	r.audit(s)
}

// receive starts a webhook receiver that verifies each post, and returns the settings that lead to it.
func (r *run) receive(use func(client.Event)) (settings []string) {
	secret := "whsec_" + strings.Repeat("A", 32)
	verifier := must(standardwebhooks.NewWebhook(secret))
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var batch client.WebhookBatch
		if body, err := io.ReadAll(request.Body); err != nil || verifier.Verify(body, request.Header) != nil || json.Unmarshal(body, &batch) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		for _, event := range batch.Data {
			use(event)
		}
	}))
	r.atEnd(func() error { receiver.Close(); return nil })
	return []string{"CARTQ_WEBHOOK_URL=" + receiver.URL, "CARTQ_WEBHOOK_SECRET=" + secret}
}

// webhooks times each event from its transaction to the receiver. A sender that did not
// keep up would show as a delay that grows through the run.
func webhooks(r *run, d deployment) {
	const rate = 5000
	var (
		mu     sync.Mutex
		delays samples
		lastID int64
	)
	s := d.start(r, append(r.receive(func(event client.Event) {
		mu.Lock()
		defer mu.Unlock()
		if event.ID > lastID {
			delays, lastID = append(delays, time.Since(event.At).Seconds()*1000), event.ID
		}
	}), "CARTQ_WEBHOOK_TYPES=cart_added")...)
	r.stock(oneProduct.Catalog, s)
	sell := func(duration time.Duration) (sale traffic, got samples) {
		sale = r.shop(s, oneProduct, atRate(float64(r.size(rate)), duration))
		for start := time.Now(); len(got) < sale.Requests; r.sleep(10 * time.Millisecond) {
			require(time.Since(start) < time.Minute, "%d of %d events arrived", len(got), sale.Requests)
			mu.Lock()
			got, delays = append(got, delays...), nil
			mu.Unlock()
		}
		return sale, got
	}
	sell(time.Second) // to open the connections
	sale, got := sell(r.duration * time.Duration(r.rounds))
	work, last := d.name+", a webhook at 5,000 events/s: ", got[len(got)*9/10:]
	r.record(row{Work: work + "events made and delivered", Unit: "a second", Cartq: one(sale.perSecond()), Must: all(atLeast(0.99 * rate))})
	r.record(row{Work: work + "median delay", Unit: "ms", Cartq: one(got.median()), Must: all(atMost(250))})
	r.record(row{Work: work + "median delay of the run's last tenth", Unit: "ms", Cartq: one(last.median()), Must: all(atMost(250))})
	r.record(row{Work: work + "longest delay", Unit: "ms", Cartq: one(slices.Max(got))})
	without := d.start(r)
	without.name = "with no webhook"
	r.stock(oneProduct.Catalog, without)
	r.compare(row{Work: work + "p99 of add-to-cart meanwhile", Unit: "ms"}, []*server{s, without}, func(s *server, d time.Duration) float64 {
		return r.shop(s, oneProduct, atRate(float64(r.size(rate)), d)).Latency.P99
	})
}
