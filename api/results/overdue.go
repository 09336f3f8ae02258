package results

import (
	"context"
	"math"
	"time"

	"cartq/pkg/cart"
)

const (
	// settleAfter gives a living worker time to finish what it claimed at the last
	// moment, and covers the difference between clocks.
	settleAfter = 5 * time.Second
	// overduePause spaces the attempts to end an overdue request while the store or
	// the backend is down.
	overduePause = 500 * time.Millisecond
)

// EstimateWait never points past the moment when asking would end the request.
func (r *Results) EstimateWait(now time.Time, item *cart.StatusItem) time.Duration {
	var wait time.Duration
	if item.Status == cart.IsQueuing {
		wait = r.cfg.Backlog.Wait(now, item.Lane, item.AcceptedAt)
	}
	if wait == 0 {
		// With no rate to go by, guess half as long again as it has taken so far.
		wait = now.Sub(item.AcceptedAt) / 2
	}
	return max(0, min(wait, overdueAt(item).Sub(now)))
}

func overdueAt(item *cart.StatusItem) time.Time {
	if item.Status == cart.IsRequested {
		return item.Deadline.Add(settleAfter)
	}
	return item.Deadline
}

// endOverdue ends what it can, and returns how long until it should be called again.
func (r *Results) endOverdue(ctx context.Context, results []*Result) (next time.Duration) {
	overdue := func(status cart.Status) (found []*Result) {
		for _, result := range results {
			if result.Item.Status == status && !time.Now().Before(overdueAt(&result.Item)) {
				found = append(found, result)
			}
		}
		return found
	}
	acceptanceOf := func(result *Result) cart.Acceptance { return result.Item.Acceptance }
	update(ctx, r.expirations, overdue(cart.IsQueuing), acceptanceOf, keepKnown)
	update(ctx, r.settlements, overdue(cart.IsRequested), acceptanceOf, keepKnown)

	next = math.MaxInt64
	for _, result := range results {
		if until := time.Until(overdueAt(&result.Item)); until > 0 {
			next = min(next, until)
		} else if result.IsOpen() {
			next = min(next, overduePause)
		}
	}
	return next
}

// expire times out the requests that no worker has claimed.
func (r *Results) expire(ctx context.Context, overdue []cart.Acceptance) ([]cart.StatusItem, error) {
	now := cart.Stamp(time.Now())
	wanted := make([]cart.StatusItem, len(overdue))
	for i := range overdue {
		wanted[i] = overdue[i].Expired(now)
	}
	stored, err := r.cfg.Statuses.UpdateIfQueuing(ctx, wanted)
	r.warn("time out overdue requests", err)
	r.cfg.Cluster.CountTimeouts(now, stored)
	r.Tell(stored)
	return stored, err
}

// settle asks the backend for the outcomes of claimed requests whose worker has gone.
func (r *Results) settle(ctx context.Context, overdue []cart.Acceptance) ([]cart.StatusItem, error) {
	outcomes, err := r.cfg.Backend.Settle(ctx, overdue)
	if err != nil {
		r.warn("settle overdue requests", err)
		return nil, err
	}
	items := make([]cart.StatusItem, len(overdue))
	var decided []cart.StatusItem
	for i, outcome := range outcomes {
		if !outcome.Forgotten {
			items[i] = overdue[i].Decided(outcome)
			decided = append(decided, items[i])
		}
	}
	if err := r.cfg.Statuses.Finish(ctx, decided); err != nil {
		r.warn("record settled requests", err)
		return nil, err
	}
	r.Tell(decided)
	return items, nil
}
