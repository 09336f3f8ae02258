package admission

import (
	"context"
	"time"

	"cartq/pkg/cart"
)

// sureToLose looks only at a SKU that is hot or was rejected lately. When in
// doubt, a failed or slow fetch included, it lets the item through.
func (s *Stock) sureToLose(ctx context.Context, now time.Time, patience time.Duration, item cart.Item, hot bool) (outcome cart.Outcome, lost bool) {
	r, epoch, watched := s.glance(now, item.SKU, hot)
	if !watched {
		return outcome, false
	}
	if r != nil {
		if outcome, lost = judge(now, item, r); !lost {
			return outcome, false
		}
	}
	if fresh := (demand{since: now.Add(-refusesFor), epoch: epoch}); !fresh.metBy(r) {
		if time.Since(now) >= patience {
			return outcome, false // earlier items have taken long enough
		}
		ctx, cancel := context.WithDeadline(ctx, now.Add(patience))
		defer cancel()
		fresh.skus = []string{item.SKU}
		readings, err := s.forRequests.Do(ctx, fresh)
		if err != nil {
			return outcome, false
		}
		r = readings[0]
		outcome, lost = judge(now, item, r)
	}
	return outcome, lost && !s.probeDue(now, r)
}

// judge says whether an item is sure to lose, by a reading of its product. It checks
// in the backend's order, but knows nothing of limits per user. The backend judges a
// sale's window by accepted_at, which is this clock, so the two agree.
func judge(now time.Time, item cart.Item, r *reading) (outcome cart.Outcome, lost bool) {
	switch {
	case !r.known:
	case r.DrawID != "":
		return cart.Outcome{Reason: cart.DrawOnly, SKU: item.SKU, DrawID: r.DrawID}, true
	case !r.OnSale(cart.Stamp(now)):
		return cart.Outcome{Reason: cart.NotOnSale, SKU: item.SKU}, true
	case item.Quantity > r.Available:
		return cart.Outcome{Reason: cart.SoldOut, SKU: item.SKU, MayReturn: r.MayReturn}, true
	}
	return outcome, false
}

// glance returns the reading in hand and the epoch that a refusal needs. It starts
// a refresh if the reading is getting old.
func (s *Stock) glance(now time.Time, sku string, hot bool) (r *reading, epoch uint64, watched bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, _ := s.products.Get(sku)
	if p == nil {
		return nil, s.epoch.Load(), hot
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
	_, _ = s.forRequests.Do(context.Background(), want)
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
