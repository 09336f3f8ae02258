package api

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
)

const (
	// A waiter is polled again after this share of the time it has waited, so a
	// long queue costs few reads and adds little to the wait.
	pollBackoffShare = 4
	slowestPoll      = time.Second
)

// waiters is the calls that wait for a final ticket.
type waiters struct {
	limit        int
	pollInterval time.Duration
	pool         sync.Pool
	stopped      chan struct{}

	mu    sync.Mutex // guards the fields below, and those of each joined waiter
	byID  map[string]*waiter
	total int
}

// waiter is one waiting call. Waiters are pooled, as in `serve` every request has one.
type waiter struct {
	id    string
	final chan cart.Ticket // holds one
	timer *time.Timer

	previous, next   *waiter // the others of the same ID
	joinedAt, pollAt time.Time
}

func newWaiters(limit int, pollInterval time.Duration) *waiters {
	ws := &waiters{limit: limit, pollInterval: pollInterval, stopped: make(chan struct{}), byID: map[string]*waiter{}}
	ws.pool.New = func() any {
		w := &waiter{final: make(chan cart.Ticket, 1), timer: time.NewTimer(time.Hour)}
		w.timer.Stop()
		return w
	}
	return ws
}

// join returns a waiter for a request, or nil if too many calls are waiting.
func (ws *waiters) join(id string) *waiter {
	w := ws.pool.Get().(*waiter)
	w.id = id
	if ws.pollInterval > 0 {
		w.joinedAt = time.Now()
		w.pollAt = w.joinedAt.Add(ws.pollInterval)
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.total >= ws.limit {
		ws.pool.Put(w)
		return nil
	}
	ws.total++
	if w.next = ws.byID[id]; w.next != nil {
		w.next.previous = w
	}
	ws.byID[id] = w
	return w
}

// leave gives back what join returned.
func (ws *waiters) leave(w *waiter) {
	if w == nil {
		return
	}
	ws.mu.Lock()
	ws.total--
	switch {
	case w.previous != nil:
		w.previous.next = w.next
	case w.next != nil:
		ws.byID[w.id] = w.next
	default:
		delete(ws.byID, w.id)
	}
	if w.next != nil {
		w.next.previous = w.previous
	}
	w.previous, w.next = nil, nil
	ws.mu.Unlock()
	if len(w.final) > 0 {
		<-w.final
	}
	ws.pool.Put(w)
}

// await returns the final ticket, if it comes within the limit.
func (ws *waiters) await(ctx context.Context, w *waiter, limit time.Duration) (final cart.Ticket, told bool) {
	if len(w.final) > 0 {
		return <-w.final, true
	}
	w.timer.Reset(limit)
	defer w.timer.Stop()
	select {
	case final = <-w.final:
		return final, true
	case <-w.timer.C:
	case <-ws.stopped:
	case <-ctx.Done():
	}
	return final, false
}

// deliver wakes the waiters of those tickets that are final.
func (ws *waiters) deliver(tickets []cart.Ticket) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range tickets {
		if !tickets[i].Status.Final() {
			continue
		}
		for w := ws.byID[tickets[i].ID]; w != nil; w = w.next {
			if len(w.final) == 0 {
				w.final <- tickets[i]
			}
		}
	}
}

// due returns the IDs to poll now, and sets their next turn.
func (ws *waiters) due(now time.Time) (ids []string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for id, w := range ws.byID {
		if !now.Before(w.pollAt) {
			ids = append(ids, id)
			w.pollAt = now.Add(min(now.Sub(w.joinedAt)/pollBackoffShare, slowestPoll))
		}
	}
	return ids
}

func (ws *waiters) count() int {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.total
}

// release ends every wait, now and from now on.
func (ws *waiters) release() { close(ws.stopped) }

func (ws *waiters) released() bool {
	select {
	case <-ws.stopped:
		return true
	default:
		return false
	}
}

// poll reads the tickets of the waiting calls, in shared batches, until ctx ends.
func (s *Server) poll(ctx context.Context) {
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
		for ids := range slices.Chunk(s.waiters.due(time.Now()), cart.MaxBatchRequests) {
			reads.Go(func() error {
				call, cancel := context.WithTimeout(ctx, callTimeout)
				defer cancel()
				tickets, err := s.cfg.Statuses.Get(call, ids)
				if ctx.Err() == nil {
					s.warn("poll statuses", err)
				}
				s.Notify(tickets)
				return nil
			})
		}
	}
}
