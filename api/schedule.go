package api

import (
	"time"

	"cartq/pkg/cart"
)

const (
	// A waiter is polled again after this share of the time it has waited, so a
	// long queue costs few reads and adds little to the wait.
	pollBackoffShare = 4
	slowestPoll      = time.Second
	// A scout reads for its whole convoy, so it may be polled this many times an interval.
	scoutPolls = 4
	// A request is first polled when it is nearly as old as the quickest that its
	// lane has lately decided, as earlier reads would be paid for in vain. "Nearly"
	// lets that time fall again, and longestHead bounds what a bad guess costs.
	headShare   = 0.8
	longestHead = 500 * time.Millisecond
	lately      = 500 * time.Millisecond
	// Behind a backlog or a scout, a request is hardly polled before its turn. longestPause
	// bounds how late a result is seen when it comes sooner than was thought.
	longestPause = 3 * time.Second
)

// sighting is a request that was seen to be final, at some age.
type sighting struct {
	at  time.Time
	age time.Duration
}

// tick is the shortest time between two polls of a waiter.
func (ws *waiters) tick() time.Duration { return ws.pollInterval / scoutPolls }

// schedule sets a waiter's first poll, once its request is known to be stored.
func (ws *waiters) schedule(w *waiter, request *cart.Acceptance, now time.Time, backlog time.Duration) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	var head time.Duration
	if seen := ws.quickest[request.Lane]; now.Sub(seen.at) < lately {
		head = time.Duration(headShare*float64(seen.age)) - now.Sub(request.AcceptedAt)
	}
	w.lane, w.turnAt = request.Lane, now.Add(backlog)
	ws.pollAfter(w, now, min(head, longestHead))
}

func (ws *waiters) pollAfter(w *waiter, now time.Time, pause time.Duration) {
	switch {
	case w.convoy == nil:
		pause = max(pause, ws.pollInterval)
	case w.scouting():
		pause = max(pause, ws.pollInterval/time.Duration(min(w.convoy.size, scoutPolls)))
	default:
		pause = longestPause
	}
	pause = max(pause, min(w.turnAt.Sub(now), longestPause))
	// The longer the pause, the coarser the clock, so that such polls meet and share a call.
	grain := ws.tick()
	for 4*grain <= pause {
		grain *= 2
	}
	// Not Time.Truncate, which would leave it to the wall clock.
	w.pollAt = ws.epoch.Add((now.Sub(ws.epoch) + pause).Truncate(grain))
}

func (w *waiter) scouting() bool { return w.convoy != nil && w.convoy.scout == w && !w.convoy.released }

// sight learns from the final status items of a poll, and reports whether one was a scout's.
func (ws *waiters) sight(statusItems []cart.StatusItem, now time.Time) (arrived bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range statusItems {
		t := &statusItems[i]
		if !t.Status.Final() {
			continue
		}
		if seen, age := ws.quickest[t.Lane], now.Sub(t.AcceptedAt); age < seen.age || now.Sub(seen.at) >= lately/2 {
			ws.quickest[t.Lane] = sighting{now, age}
		}
		for w := ws.byID[t.ID]; w != nil; w = w.next {
			if w.scouting() {
				ws.convoys.arrive(w.convoy)
				arrived = true
			}
			w.lane = "" // it is about to be told
		}
	}
	return arrived
}

// due returns the IDs to poll now, and sets their next turn.
func (ws *waiters) due(now time.Time, lane cart.Lane) (ids []string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for id, first := range ws.byID {
		due := false
		for w := first; w != nil; w = w.next {
			if w.lane != lane {
				continue
			}
			if w.convoy != nil && w.convoy.released {
				w.convoy, w.pollAt = nil, now
			}
			if !now.Before(w.pollAt) {
				due = true
				ws.pollAfter(w, now, min(now.Sub(w.joinedAt)/pollBackoffShare, slowestPoll))
			}
		}
		if due {
			ids = append(ids, id)
		}
	}
	return ids
}
