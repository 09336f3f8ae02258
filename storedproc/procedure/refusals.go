package procedure

import (
	"context"
	"maps"
	"sync"
	"time"

	"cartq/pkg/cart"
)

const (
	// refusalLife outlasts the half second between the door's probes, so a
	// sold-out SKU stays listed for as long as they are refused.
	refusalLife = 900 * time.Millisecond
	// maxRefusals is more SKUs than one instance can be refused in that time.
	maxRefusals = 10_000
	// saleHorizon stands in for the start of a sale, which the procedure does
	// not tell. It is well past the margin that the door allows for clocks.
	saleHorizon = time.Hour
)

// answer is what the procedure said of one item.
type answer struct {
	cart.Item
	outcome cart.Outcome
}

type refusal struct {
	availability cart.Availability
	until        time.Time
}

// refusals remembers the SKUs whose latest call was refused for a reason that
// holds for every shopper.
type refusals struct {
	mu      sync.Mutex
	bySKU   map[string]refusal
	sweptAt time.Time
}

// Availability implements storedproc.Reserver. It lists only the SKUs that were
// just refused, and never touches the database.
func (s *Store) Availability(_ context.Context, skus []string) ([]cart.Availability, error) {
	return s.refusals.list(skus, time.Now()), nil
}

func (r *refusals) note(answers []answer, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySKU == nil {
		r.bySKU = map[string]refusal{}
	}
	if now.Sub(r.sweptAt) > refusalLife {
		maps.DeleteFunc(r.bySKU, func(_ string, old refusal) bool { return now.After(old.until) })
		r.sweptAt = now
	}
	for _, answer := range answers {
		delete(r.bySKU, answer.SKU)
		if availability, shared := answer.availability(now); shared && len(r.bySKU) < maxRefusals {
			r.bySKU[answer.SKU] = refusal{availability, now.Add(refusalLife)}
		}
	}
}

// availability is the most that could be on sale, given the answer.
func (a answer) availability(now time.Time) (_ cart.Availability, shared bool) {
	if a.outcome.Reason == cart.NotOnSale {
		return cart.Availability{SKU: a.SKU, SaleStartsAt: now.Add(saleHorizon).UTC()}, true
	}
	return cart.Availability{SKU: a.SKU, Available: a.Quantity - 1, MayReturn: a.outcome.MayReturn}, a.outcome.Reason == cart.SoldOut
}

func (r *refusals) list(skus []string, now time.Time) (listed []cart.Availability) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, sku := range skus {
		if refusal := r.bySKU[sku]; now.Before(refusal.until) {
			listed = append(listed, refusal.availability)
		}
	}
	return listed
}
