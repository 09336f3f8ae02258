package door

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
)

const (
	// A reading is refreshed in the background after refreshAfter, so that under
	// steady traffic nobody waits. Past closedFor it refuses nobody.
	refreshAfter = 200 * time.Millisecond
	closedFor    = 400 * time.Millisecond
	// shownFor leaves half of the promised second for the fetch and the answer.
	shownFor = 500 * time.Millisecond
	// watchFor is how long after its last rejection the door still looks at a SKU.
	watchFor      = time.Minute
	probeInterval = 500 * time.Millisecond
	maxProducts   = 50_000
	// maxReopened keeps one large change from pushing the busy SKUs out of the cache.
	maxReopened = maxProducts / 10
)

// Stock is a bounded cache of the backend's availability. It fetches only when
// asked, one batch at a time, so its cost does not grow with its callers.
type Stock struct {
	// The door and product pages fetch apart, so that neither waits for the other.
	forDoor, forPages *batch.Batcher[demand, []*reading]
	epoch             atomic.Uint64 // counts calls of Reopen

	mu            sync.Mutex // guards the fields below, and those of each product
	products      map[string]*product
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
	// at and epoch are from before the fetch, so that a slow one never passes for
	// newer than what happened meanwhile.
	at    time.Time
	epoch uint64
}

// NewStock returns an empty cache over backend.
func NewStock(backend cart.Backend) *Stock {
	s := &Stock{products: map[string]*product{}}
	s.forDoor, s.forPages = newFetcher(s, backend, doorTimeout), newFetcher(s, backend, pageTimeout)
	return s
}

// Reopen says that some SKUs, or with nil all of them, may be on sale again. What
// was read of them so far refuses nobody.
func (s *Stock) Reopen(skus []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	epoch := s.epoch.Add(1)
	if skus == nil || len(skus) > maxReopened {
		s.allReopenedIn = epoch
		return
	}
	for _, sku := range skus {
		s.product(sku).reopenedIn = epoch
	}
}

// Observe learns from final status items which SKUs are worth a look at the door.
func (s *Stock) Observe(now time.Time, statusItems []cart.StatusItem) {
	for i := range statusItems {
		t := &statusItems[i]
		closed := t.Outcome.Reason == cart.SoldOut || t.Outcome.Reason == cart.NotOnSale
		if !closed || now.Sub(t.AcceptedAt) > watchFor {
			continue
		}
		s.mu.Lock()
		p := s.product(t.Outcome.SKU)
		p.watchedUntil = now.Add(watchFor)
		// A reading that let this request in is out of date: waiting for the next
		// refresh would let in thousands more.
		if r := p.reading; r != nil && (r.Available > 0 || !r.known) && r.at.Before(t.AcceptedAt) {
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

// sureToLose looks only at a SKU that is hot or was rejected lately. When in
// doubt, a failed fetch included, it lets the item through.
func (s *Stock) sureToLose(ctx context.Context, now time.Time, item cart.Item, hot bool) (outcome cart.Outcome, lost bool) {
	r, epoch, watched := s.glance(now, item.SKU, hot)
	if !watched {
		return outcome, false
	}
	if r != nil {
		if outcome, lost = judge(now, item, r); !lost {
			return outcome, false
		}
	}
	if fresh := (demand{since: now.Add(-closedFor), epoch: epoch}); !fresh.metBy(r) {
		if time.Since(now) > doorTimeout {
			return outcome, false // earlier items of the basket have taken long enough
		}
		fresh.skus = []string{item.SKU}
		readings, err := s.forDoor.Do(ctx, fresh)
		if err != nil {
			return outcome, false
		}
		r = readings[0]
		outcome, lost = judge(now, item, r)
	}
	return outcome, lost && !s.probeDue(now, r)
}

// glance returns the reading in hand and the epoch that a refusal needs. It starts
// a refresh if the reading is getting old.
func (s *Stock) glance(now time.Time, sku string, hot bool) (r *reading, epoch uint64, watched bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.products[sku]
	if p == nil {
		return nil, s.allReopenedIn, hot
	}
	if !hot && now.After(p.watchedUntil) {
		return nil, 0, false
	}
	if p.reading != nil && now.Sub(p.reading.at) > refreshAfter && now.Sub(p.refreshedAt) > refreshAfter {
		p.refreshedAt = now
		go s.refresh(demand{skus: []string{sku}, since: now.Add(-refreshAfter)})
	}
	return p.reading, max(p.reopenedIn, s.allReopenedIn), true
}

func (s *Stock) refresh(want demand) {
	// A failure leaves the old reading, which soon refuses nobody.
	_, _ = s.forDoor.Do(context.Background(), want)
}

// probeDue lets a request through now and then when a shop's procedure keeps the
// stock, as its refusals are the only way to learn that units are back.
func (s *Stock) probeDue(now time.Time, r *reading) bool {
	if !r.ownProcedure {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.product(r.SKU)
	due := now.Sub(p.probedAt) >= probeInterval
	if due {
		p.probedAt = now
	}
	return due
}

// product returns a SKU's entry, making one if need be. The caller holds s.mu.
func (s *Stock) product(sku string) *product {
	p := s.products[sku]
	if p != nil {
		return p
	}
	if len(s.products) >= maxProducts {
		// Maps iterate from a random place. A busy SKU is seldom the victim, and is
		// back after one fetch.
		for victim := range s.products {
			delete(s.products, victim)
			break
		}
	}
	p = &product{}
	s.products[sku] = p
	return p
}
