package admission

import (
	"time"

	"cartq/pkg/cart"
)

// AdmitEntry counts an entry for a draw as a request of its source and its user, and
// returns the refusal if the source is blocked or the user is too fast.
func (p *Policy) AdmitEntry(now time.Time, userID, source string, skus []string) *cart.Problem {
	p.Sources.requests.note(now, source)
	if p.Sources.isBlocked(now, source) {
		return blocked()
	}
	if !p.Users.Charge(now, userID) {
		return p.Users.TooFast(now, userID, Verdict{}).Refusal
	}
	// Even the first of a rush of requests for these can then be refused with no write.
	p.Stock.watch(now, skus)
	return nil
}

func (s *Stock) watch(now time.Time, skus []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sku := range skus {
		s.product(sku).watchedUntil = now.Add(watchFor)
	}
}
