package api

import (
	"sync"
	"time"

	"cartq/pkg/cart"
)

// waiters is the calls that wait for a final status item.
type waiters struct {
	limit        int
	pollInterval time.Duration
	epoch        time.Time // polls are aligned from it
	pool         sync.Pool
	stopped      chan struct{}

	mu    sync.Mutex // guards the fields below, and those of each joined waiter
	byID  map[string]*waiter
	total int
	// These two are kept only when polling.
	quickest map[cart.Lane]sighting
	convoys  convoys
}

// waiter is one waiting call. Waiters are pooled, as in `serve` every request has one.
type waiter struct {
	id    string
	final chan cart.StatusItem // holds one
	timer *time.Timer

	previous, next   *waiter // the others of the same ID
	joinedAt, pollAt time.Time
	lane             cart.Lane // empty until it is scheduled
	// turnAt is when the backlog ahead of the request should have drained.
	turnAt time.Time
	convoy *convoy
}

func newWaiters(limit int, pollInterval time.Duration) *waiters {
	ws := &waiters{
		limit: limit, pollInterval: pollInterval, epoch: time.Now(), stopped: make(chan struct{}),
		byID: map[string]*waiter{}, quickest: map[cart.Lane]sighting{}, convoys: convoys{},
	}
	ws.pool.New = func() any {
		w := &waiter{final: make(chan cart.StatusItem, 1), timer: time.NewTimer(time.Hour)}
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
		w.joinedAt, w.lane = time.Now(), ""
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
	if w.scouting() {
		ws.convoys.release(w.convoy)
	}
	w.previous, w.next, w.convoy = nil, nil, nil
	ws.mu.Unlock()
	if len(w.final) > 0 {
		<-w.final
	}
	ws.pool.Put(w)
}

// await returns the final status item, if it comes within the limit and before either
// channel is closed. Otherwise it returns the zero StatusItem.
func (w *waiter) await(limit time.Duration, stopped, hungUp <-chan struct{}) (final cart.StatusItem) {
	w.timer.Reset(limit)
	defer w.timer.Stop()
	select {
	case final = <-w.final:
	case <-w.timer.C:
	case <-stopped:
	case <-hungUp:
	}
	return final
}

// deliver wakes the waiters of those status items that are final.
func (ws *waiters) deliver(statusItems []cart.StatusItem) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range statusItems {
		if statusItems[i].Status.Final() {
			ws.wake(statusItems[i].ID, &statusItems[i])
		}
	}
}

// nudge ends the waits for a request with no news, so that its calls look for themselves.
func (ws *waiters) nudge(id string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.wake(id, &cart.StatusItem{})
}

func (ws *waiters) wake(id string, news *cart.StatusItem) {
	for w := ws.byID[id]; w != nil; w = w.next {
		latest := *news
		select {
		case unread := <-w.final:
			if unread.Exists() {
				latest = unread // a nudge must not displace a final status item
			}
		default:
		}
		w.final <- latest
	}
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
