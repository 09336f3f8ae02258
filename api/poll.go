package api

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
)

const (
	// A waiter is polled again after this share of the time it has waited, so a
	// long queue costs few reads and adds little to the wait.
	pollBackoffShare = 4
	slowestPoll      = time.Second
	// A request is first polled when it is nearly as old as the quickest that its
	// lane has lately decided, as earlier reads would be paid for in vain. "Nearly"
	// lets that time fall again, and longestHead bounds what a bad guess costs.
	headShare   = 0.8
	longestHead = 500 * time.Millisecond
	lately      = 500 * time.Millisecond
	// Behind a backlog, a request is hardly polled before its turn. longestBacklogPoll
	// bounds how late a result is seen when the backlog goes faster than was thought.
	longestBacklogPoll = 3 * time.Second
)

// sighting is a request that was seen to be final, at some age.
type sighting struct {
	at  time.Time
	age time.Duration
}

// poll reads the tickets of the waiting calls, in shared batches, until ctx ends.
// Each lane has its own, so that a crowd in one does not hold up the other's results.
func (s *Server) poll(ctx context.Context, lane cart.Lane) {
	var reads errgroup.Group
	reads.SetLimit(remoteBatches)
	defer func() { _ = reads.Wait() }() // no read returns an error
	ticker := time.NewTicker(s.cfg.PollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for ids := range slices.Chunk(s.waiters.due(time.Now(), lane), cart.MaxBatchRequests) {
			reads.Go(func() error {
				call, cancel := context.WithTimeout(ctx, callTimeout)
				defer cancel()
				tickets, err := s.cfg.Statuses.Get(call, ids)
				if ctx.Err() == nil {
					s.warn("poll statuses", err)
				}
				s.waiters.sight(tickets, time.Now())
				s.Notify(tickets)
				return nil
			})
		}
	}
}

// schedule sets a waiter's first poll, once its request is known to be stored.
func (ws *waiters) schedule(w *waiter, request *cart.Acceptance, now time.Time, backlog time.Duration) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	var head time.Duration
	if seen := ws.quickest[request.Lane]; now.Sub(seen.at) < lately {
		head = time.Duration(headShare*float64(seen.age)) - now.Sub(request.AcceptedAt)
	}
	w.lane, w.turnAt = request.Lane, now.Add(backlog)
	w.pollAfter(now, max(ws.pollInterval, min(head, longestHead)))
}

func (w *waiter) pollAfter(now time.Time, atLeast time.Duration) {
	w.pollAt = now.Add(max(atLeast, min(w.turnAt.Sub(now), longestBacklogPoll)))
}

// sight notes how old the final tickets of a poll were.
func (ws *waiters) sight(tickets []cart.Ticket, now time.Time) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range tickets {
		t := &tickets[i]
		seen, age := ws.quickest[t.Lane], now.Sub(t.AcceptedAt)
		if t.Status.Final() && (age < seen.age || now.Sub(seen.at) >= lately/2) {
			ws.quickest[t.Lane] = sighting{now, age}
		}
	}
}

// due returns the IDs to poll now, and sets their next turn.
func (ws *waiters) due(now time.Time, lane cart.Lane) (ids []string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for id, w := range ws.byID {
		for w != nil && w.lane == "" { // its twin may be waiting already
			w = w.next
		}
		if w != nil && w.lane == lane && !now.Before(w.pollAt) {
			ids = append(ids, id)
			w.pollAfter(now, min(now.Sub(w.joinedAt)/pollBackoffShare, slowestPoll))
		}
	}
	return ids
}
