package procedure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	// maxGroup stays under the 64 subtransactions that PostgreSQL tracks in
	// memory. A request uses one.
	maxGroup = 32
	// maxAttempts bounds the tries of one transaction that meets contention.
	// The pauses before them add up to under a second.
	maxAttempts = 8
)

var backoff = pause.Backoff{First: 5 * time.Millisecond, Longest: time.Second}

// Reserve implements inventory.Reserver. Requests share a transaction where
// they can, so after an error some may have outcomes; the next call finds them.
func (s *Store) Reserve(ctx context.Context, requests []cart.Request) ([]cart.Outcome, error) {
	requests = inLockOrder(requests)
	outcomes := make([]cart.Outcome, 0, len(requests))
	var answers []answer
	var attempts, aloneUntil int
	for len(outcomes) < len(requests) {
		next := len(outcomes)
		group := requests[next : next+1]
		if next >= aloneUntil {
			group = leadingGroup(requests[next:])
		}
		decided, err := s.transact(ctx, group, &answers)
		if err == nil {
			outcomes, attempts = append(outcomes, decided...), 0
			continue
		}
		if culprit, ok := errors.AsType[*culpritError](err); ok {
			// Its neighbours were rolled back with it and run again. It is only settled.
			s.logFailure(culprit.request, culprit.cause)
			culprit.request.Items = nil
			continue
		}
		trouble := s.dialect.classify(err)
		if attempts++; trouble == outage || trouble == fault && len(group) == 1 || attempts == maxAttempts {
			return nil, fmt.Errorf("reserve through %s: %w", s.name, err)
		}
		// Alone, a request holds fewer locks, and an error has one possible cause.
		aloneUntil = max(aloneUntil, next+len(group))
		if err := pause.For(ctx, backoff.After(attempts)); err != nil {
			return nil, err
		}
	}
	if err := s.noteRefusals(ctx, answers, time.Now()); err != nil {
		s.log.Warn("could not tell the API what is sold out", "error", err)
	}
	return outcomes, nil
}

// inLockOrder copies requests, with each one's items sorted by SKU.
func inLockOrder(requests []cart.Request) []cart.Request {
	sorted := slices.Clone(requests)
	for i, request := range sorted {
		sorted[i].Items = slices.SortedFunc(slices.Values(request.Items), func(a, b cart.Item) int {
			return strings.Compare(a.SKU, b.SKU)
		})
	}
	return sorted
}

// leadingGroup takes requests for as long as their SKUs keep ascending. Every
// transaction then locks stock in one order, and a hot SKU's share a commit.
func leadingGroup(requests []cart.Request) []cart.Request {
	requests = requests[:min(len(requests), maxGroup)]
	var highest string
	for i, request := range requests {
		if len(request.Items) == 0 {
			continue
		}
		if request.Items[0].SKU < highest {
			return requests[:i]
		}
		highest = request.Items[len(request.Items)-1].SKU
	}
	return requests
}

func (s *Store) logFailure(request *cart.Request, cause error) {
	s.log.Error("the procedure failed, so the request is rejected and its work undone", "request_id", request.ID, "error", cause)
}
