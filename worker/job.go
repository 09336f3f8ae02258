package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/pause"
)

// job works through one delivery. Requests move from waiting to claimed and out,
// always from the front, so they are decided in the shard's order.
type job struct {
	*Worker
	lane  cart.Lane
	shard string

	waiting []cart.Request // not claimed by this job yet
	claimed []cart.Request // is_requested, with no outcome stored yet
	suspect suspicion
}

var errNoRoom = errors.New("the backend has no room")

// run takes steps until nothing is left. Once stop ends it claims no more, and
// it gives up when ctx does.
func (j *job) run(stop, ctx context.Context) error {
	defer func() { j.progress.Holding(time.Now(), j.lane, j.shard, 0, time.Time{}) }()
	failures := 0
	for len(j.waiting)+len(j.claimed) > 0 {
		if ctx.Err() != nil || stop.Err() != nil && len(j.claimed) == 0 {
			return stop.Err()
		}
		j.reportProgress()
		failures++
		switch err := j.step(ctx); {
		case err == nil:
			failures = 0
		case errors.Is(err, errNoRoom):
			_ = pause.For(ctx, roomBackoff.After(failures))
		default:
			_ = pause.For(ctx, retryBackoff.After(failures))
		}
	}
	return nil
}

func (j *job) reportProgress() {
	front := j.claimed
	if len(front) == 0 {
		front = j.waiting
	}
	j.progress.Holding(time.Now(), j.lane, j.shard, len(j.claimed)+len(j.waiting), front[0].AcceptedAt)
}

// step times out what is overdue, and then decides one chunk if there is room.
func (j *job) step(ctx context.Context) error {
	if overdue := countOverdue(j.waiting, time.Now()); overdue > 0 {
		// Timing out needs no room, and must not use any up.
		return j.claim(ctx, overdue)
	}
	room, err := j.room(ctx)
	if err != nil {
		return err
	}
	if len(j.claimed) == 0 {
		if err := j.claim(ctx, fit(j.waiting, room)); err != nil || len(j.claimed) == 0 {
			return err
		}
	}
	return j.decide(ctx, j.claimed[:fit(j.claimed, j.suspect.narrow(room))])
}

func (j *job) room(ctx context.Context) (int, error) {
	var state cart.BackendState
	err := j.call(ctx, "room", func(ctx context.Context) (err error) {
		state, err = j.cfg.Backend.State(ctx, nil)
		return err
	})
	if err == nil && state.Room[j.lane] <= 0 {
		err = errNoRoom
	}
	return state.Room[j.lane], err
}

// claim takes the first n waiting requests out of is_queuing. Those that are
// is_requested afterwards join claimed, even if another worker claimed them: it
// may have died, and the backend decides a request only once.
func (j *job) claim(ctx context.Context, n int) error {
	now, requests := time.Now(), j.waiting[:n]
	expiredAt := cart.Stamp(now)
	wanted := make([]cart.StatusItem, n)
	for i := range requests {
		if wanted[i] = requests[i].Claimed(); !now.Before(requests[i].Deadline) {
			wanted[i] = requests[i].Expired(expiredAt)
		}
	}
	stored, err := j.updateIfQueuing(ctx, wanted)
	if err != nil {
		return err
	}

	claimed := make([]int, 0, n)
	var expired []cart.StatusItem
	seen := make(map[int64]string, n)
	for i := range stored {
		item := &stored[i]
		if !item.Exists() || item.Nonce != requests[i].Nonce || seen[item.Nonce] == item.ID {
			continue
		}
		seen[item.Nonce] = item.ID
		switch item.Status {
		case cart.IsRequested:
			claimed = append(claimed, i)
		case cart.TimedOut:
			expired = append(expired, *item)
		}
	}
	if len(j.claimed) == 0 && len(claimed) == n {
		j.claimed = requests[:n:n] // the usual case needs no copy
	} else {
		for _, i := range claimed {
			j.claimed = append(j.claimed, requests[i])
		}
	}
	j.waiting = j.waiting[n:]
	if len(expired) > 0 {
		j.cfg.Cluster.CountTimeouts(now, stored)
		j.cfg.Notify(expired)
	}
	return nil
}

// updateIfQueuing repeats a partly failed write for only the status items that it
// left open, so that a throttled store still gets through a large chunk.
func (j *job) updateIfQueuing(ctx context.Context, wanted []cart.StatusItem) (stored []cart.StatusItem, err error) {
	err = j.call(ctx, "claim", func(ctx context.Context) (err error) {
		stored, err = j.cfg.Statuses.UpdateIfQueuing(ctx, wanted)
		return err
	})
	if err == nil {
		return stored, nil
	}
	var open []cart.StatusItem
	for i := range stored {
		if !stored[i].Exists() {
			open = append(open, wanted[i])
		}
	}
	if len(stored) != len(wanted) || len(open) == len(wanted) {
		return nil, err
	}
	if len(open) == 0 {
		return stored, nil
	}
	_ = pause.For(ctx, retryBackoff.First)
	rest, err := j.updateIfQueuing(ctx, open)
	if err != nil {
		return nil, err
	}
	for i := range stored {
		if !stored[i].Exists() {
			stored[i], rest = rest[0], rest[1:]
		}
	}
	return stored, nil
}

// decide has the backend decide the front of claimed, and records the outcomes.
func (j *job) decide(ctx context.Context, chunk []cart.Request) error {
	ctx, endSpans := j.startSpans(ctx, chunk)
	var outcomes []cart.Outcome
	err := j.call(ctx, "reserve", func(ctx context.Context) (err error) {
		if outcomes, err = j.cfg.Backend.Reserve(ctx, j.lane, chunk); err == nil && len(outcomes) != len(chunk) {
			return fmt.Errorf("the backend answered %d outcomes for %d requests", len(outcomes), len(chunk))
		}
		return err
	})
	defer endSpans(outcomes, err)
	if isRefusal(err) {
		return j.isolate(ctx, chunk, err)
	}
	if err != nil {
		return err
	}

	decided := make([]cart.StatusItem, 0, len(chunk))
	var forgotten []cart.Request
	for i, outcome := range outcomes {
		if outcome.Forgotten {
			forgotten = append(forgotten, chunk[i])
		} else {
			decided = append(decided, chunk[i].Decided(outcome))
		}
	}
	if err := j.finish(ctx, decided); err != nil {
		return err
	}
	j.parkRequests(ctx, cluster.Forgotten, "the backend cannot tell whether it was decided: it is older than the outcomes, or they are damaged", forgotten)
	if j.claimed = j.claimed[len(chunk):]; len(j.claimed) == 0 {
		j.suspect = suspicion{}
	}
	return nil
}

// finish retries by itself, as going round again would load the backend.
func (j *job) finish(ctx context.Context, decided []cart.StatusItem) error {
	if len(decided) == 0 {
		return nil
	}
	left, size := decided, len(decided)
	err := j.persist(ctx, "finish", func(ctx context.Context) error {
		for len(left) > 0 {
			part := left[:min(size, len(left))]
			if err := j.cfg.Statuses.Finish(ctx, part); err != nil {
				// A throttled store might never take them all at once, so keep what it does take.
				size = max(size/4, 1)
				return err
			}
			left = left[len(part):]
		}
		return nil
	})
	if err != nil {
		return err
	}
	j.cfg.Notify(decided)
	j.progress.Decided(time.Now(), j.lane, decided)
	j.chunkSize.Observe(float64(len(decided)))
	return nil
}

// countOverdue counts the requests at the front that are past their deadline.
func countOverdue(requests []cart.Request, now time.Time) (n int) {
	for n < min(len(requests), cart.MaxBatchRequests) && !now.Before(requests[n].Deadline) {
		n++
	}
	return n
}

// fit returns how many requests from the front go into one call to the backend.
func fit(requests []cart.Request, room int) int {
	limit, items := min(len(requests), room, cart.MaxBatchRequests), 0
	for n := range limit {
		if items += requests[n].Size(); items > cart.MaxBatchItems {
			return n
		}
	}
	return limit
}
