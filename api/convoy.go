package api

import (
	"time"

	"cartq/pkg/cart"
)

// A convoy ends at either limit, so that its requests are nearly always decided in one batch.
const (
	convoySize = 32
	convoySpan = 20 * time.Millisecond
)

// route stands for a shard, as far as the API can tell: requests with the same
// route are decided in the order in which they were queued.
type route struct {
	lane cart.Lane
	key  string
}

func routeOf(published []cart.Request, i int) route {
	if request := &published[i]; request.Lane == cart.Hot {
		return route{cart.Hot, request.HotSKU}
	}
	return route{cart.Normal, published[i-i%cart.NormalRun].ID}
}

// convoy is waiters that were queued one after another on a route. Only the first,
// its scout, is polled until it has arrived, so a crowd costs about one read each.
// That decides only when a status is read, never what a client is told.
type convoy struct {
	route     route
	scout     *waiter
	size      int
	startedAt time.Time
	ahead     *convoy
	// released says that each member is now to be polled for itself.
	released bool
}

// convoys holds each route's last convoy, until that is released.
type convoys map[route]*convoy

// formConvoys groups the waiters of a batch that has just been published. A request
// that is not new may have an earlier place in the queue, so it goes alone.
func (ws *waiters) formConvoys(published []cart.Request, isNew func(i int) bool, now time.Time) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range published {
		if w := ws.byID[published[i].ID]; w != nil && w.convoy == nil && isNew(i) {
			w.convoy = ws.convoys.join(w, routeOf(published, i), now)
		}
	}
}

func (cs convoys) join(w *waiter, on route, now time.Time) *convoy {
	last := cs[on]
	if last == nil || last.size == convoySize || now.Sub(last.startedAt) >= convoySpan {
		last = &convoy{route: on, scout: w, startedAt: now, ahead: last}
		cs[on] = last
	}
	last.size++
	return last
}

// release ends a convoy whose scout has stopped waiting.
func (cs convoys) release(c *convoy) {
	c.released, c.ahead = true, nil
	if cs[c.route] == c {
		delete(cs, c.route)
	}
}

// arrive releases a convoy whose scout is final, and those that were queued before it.
func (cs convoys) arrive(c *convoy) {
	for c != nil {
		ahead := c.ahead
		cs.release(c)
		c = ahead
	}
}
