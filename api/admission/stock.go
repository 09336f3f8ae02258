package admission

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
)

const (
	// A reading is refreshed in the background after refreshAfter, so that under
	// steady traffic nobody waits. Past refusesFor it refuses nobody.
	refreshAfter = 200 * time.Millisecond
	refusesFor   = 400 * time.Millisecond
	// shownFor leaves half of the promised second for the fetch and the answer.
	shownFor = 500 * time.Millisecond
	// watchFor is how long after its last rejection a SKU is still checked on arrival.
	watchFor      = time.Minute
	probeInterval = 500 * time.Millisecond
	maxProducts   = 50_000
)

// Stock is a bounded cache of the backend's availability. It fetches only when
// asked, one batch at a time, so its cost does not grow with its callers.
type Stock struct {
	// Requests and product pages fetch apart, so that neither waits for the other.
	forRequests, forPages *batch.Batcher[demand, []*reading]
	epoch                 atomic.Uint64 // counts calls of Reopen

	mu            sync.Mutex // guards the fields below, and those of each product
	products      *lru.Cache[string, *product]
	allReopenedIn uint64 // an epoch
}

type product struct {
	reading      *reading // nil if there is none to go by
	watchedUntil time.Time
	refreshedAt  time.Time // when a background refresh was last started
	probedAt     time.Time
	reopenedIn   uint64 // readings from an earlier epoch refuse nobody
}

// reading is what one fetch said of a product. It never changes.
type reading struct {
	cart.Availability
	known        bool
	ownProcedure bool
	// at and epoch are from before the fetch, so that a slow fetch does not count as
	// newer than a change that was made during it.
	at    time.Time
	epoch uint64
}

func newStock(backend cart.Backend) *Stock {
	s := &Stock{products: newCache[string, *product](maxProducts)}
	s.forRequests, s.forPages = newFetcher(s, backend, requestFetchTimeout), newFetcher(s, backend, pageFetchTimeout)
	return s
}

// Reopen says that some SKUs, or with nil all of them, may be on sale again. What
// was read of them so far refuses nobody.
func (s *Stock) Reopen(skus []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	epoch := s.epoch.Add(1)
	if skus == nil {
		s.allReopenedIn = epoch
	}
	// Adding the others could push the busy SKUs out of the cache.
	for _, sku := range skus {
		if p, known := s.products.Peek(sku); known {
			p.reopenedIn = epoch
		}
	}
}

// Observe learns from final status items which SKUs are worth checking on arrival.
func (s *Stock) Observe(now time.Time, items []cart.StatusItem) {
	for i := range items {
		item := &items[i]
		closed := item.Outcome.Reason == cart.SoldOut || item.Outcome.Reason == cart.NotOnSale || item.Outcome.Reason == cart.DrawOnly
		if !closed || now.Sub(item.AcceptedAt) > watchFor {
			continue
		}
		s.mu.Lock()
		p := s.product(item.Outcome.SKU)
		p.watchedUntil = now.Add(watchFor)
		// A reading that let this request in is out of date: waiting for the next
		// refresh would let in thousands more.
		if r := p.reading; r != nil && (r.Available > 0 && r.DrawID == "" || !r.known) && r.at.Before(item.AcceptedAt) {
			p.reading = nil
		}
		s.mu.Unlock()
	}
}

// Available returns the availability of the known ones among skus, in order.
func (s *Stock) Available(ctx context.Context, now time.Time, skus []string) ([]cart.Availability, error) {
	want := demand{skus: skus, since: now.Add(-shownFor)}
	readings, complete := s.cached(want)
	if !complete {
		var err error
		if readings, err = s.forPages.Do(ctx, want); err != nil {
			return nil, err
		}
	}
	known := make([]cart.Availability, 0, len(skus))
	for _, r := range readings {
		if r.ownProcedure {
			return nil, cart.Refuse(http.StatusNotImplemented, "not_implemented",
				"the shop's own procedure keeps the stock, so cartq does not know what is available")
		}
		if r.known {
			known = append(known, r.Availability)
		}
	}
	return known, nil
}

// product returns a SKU's entry, making one if need be. The caller holds s.mu.
func (s *Stock) product(sku string) *product {
	p, known := s.products.Get(sku)
	if !known {
		p = &product{reopenedIn: s.epoch.Load()} // any Reopen so far may have named it
		s.products.Add(sku, p)
	}
	return p
}
