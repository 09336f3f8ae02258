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
	// A request is first polled when it is nearly as old as the quickest that its
	// lane has lately decided, as earlier reads would be paid for in vain. "Nearly"
	// lets that time fall again, and longestHead bounds what a bad guess costs.
	headShare   = 0.8
	longestHead = 500 * time.Millisecond
	lately      = 500 * time.Millisecond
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
	// quickest is kept only when polling.
	quickest map[cart.Lane]sighting
}

// sighting is a request that was seen to be final, at some age.
type sighting struct {
	at  time.Time
	age time.Duration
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
	ws := &waiters{
		limit: limit, pollInterval: pollInterval, stopped: make(chan struct{}),
		byID: map[string]*waiter{}, quickest: map[cart.Lane]sighting{},
	}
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
		w.pollAt = w.joinedAt.Add(slowestPoll) // until schedule, there may be nothing to read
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

// schedule sets a waiter's first poll, once its request is known to be stored.
func (ws *waiters) schedule(w *waiter, request *cart.Acceptance, now time.Time) {
	if w == nil || ws.pollInterval == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	var head time.Duration
	if seen := ws.quickest[request.Lane]; now.Sub(seen.at) < lately {
		head = time.Duration(headShare*float64(seen.age)) - now.Sub(request.AcceptedAt)
	}
	w.pollAt = now.Add(max(ws.pollInterval, min(head, longestHead)))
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
	w.timer.Reset(limit)
	defer w.timer.Stop()
	select {
	case final = <-w.final:
	case <-w.timer.C:
	case <-ws.stopped:
	case <-ctx.Done():
	}
	return final, final.Exists()
}

// deliver wakes the waiters of those tickets that are final.
func (ws *waiters) deliver(tickets []cart.Ticket) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range tickets {
		if tickets[i].Status.Final() {
			ws.wake(tickets[i].ID, &tickets[i])
		}
	}
}

// nudge ends the waits for a request with no news, so that its calls look for themselves.
func (ws *waiters) nudge(id string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.wake(id, &cart.Ticket{})
}

func (ws *waiters) wake(id string, news *cart.Ticket) {
	for w := ws.byID[id]; w != nil; w = w.next {
		latest := *news
		select {
		case unread := <-w.final:
			if unread.Exists() {
				latest = unread // a nudge must not displace a final ticket
			}
		default:
		}
		w.final <- latest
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
				s.waiters.sight(tickets, time.Now())
				s.Notify(tickets)
				return nil
			})
		}
	}
}
