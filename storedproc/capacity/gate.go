// Package capacity keeps the load on the database under the deployment's caps,
// and shares them between instances and between kinds of work.
package capacity

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/cart"
)

// Class is a kind of work. Classes take turns, so none can starve another.
type Class int

// The classes.
const (
	Hot Class = iota
	Normal
	Checkout // checkout and order statuses
	Shopper  // the storefront's other calls
	Draw     // entries for draws, and reads of them
	Admin
	Upkeep // expiry, trimming, availability and heartbeats
	Queue  // status items and the queue, when they are in the inventory's database
	classCount
)

// LaneClass is the class of a lane's requests.
func LaneClass(lane cart.Lane) Class {
	if lane == cart.Hot {
		return Hot
	}
	return Normal
}

const (
	// maxWait and maxWaiters turn a backlog into quick refusals.
	maxWait    = 5 * time.Second
	maxWaiters = 4096
)

func overloaded() error {
	return cart.Overloaded(time.Second, "the inventory is at its capacity; try again shortly")
}

// gate bounds one instance's concurrent transactions.
type gate struct {
	// checkoutsPerSlot is above one if concurrent calls share a transaction.
	checkoutsPerSlot int
	waited           atomic.Int64 // nanoseconds spent waiting for a slot

	mu    sync.Mutex
	slots int
	// leaseEnd is when the slots stop being this instance's, unless a heartbeat renews them.
	leaseEnd time.Time
	running  [classCount]int
	waiters  [classCount][]chan struct{}
	nextTurn Class
	busy     time.Duration // the summed length of finished transactions
}

// enter waits for a slot. The caller must leave if it gets no error.
func (g *gate) enter(ctx context.Context, class Class) error {
	admitted := make(chan struct{})
	g.mu.Lock()
	if len(g.waiters[class]) >= maxWaiters {
		g.mu.Unlock()
		return overloaded()
	}
	g.waiters[class] = append(g.waiters[class], admitted)
	g.admit()
	allBusy := len(g.waiters[class]) > 0 && g.slots > 0
	g.mu.Unlock()
	if allBusy {
		defer func(since time.Time) { g.waited.Add(int64(time.Since(since))) }(time.Now())
	}

	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.Index(g.waiters[class], admitted); i >= 0 {
		g.waiters[class] = slices.Delete(g.waiters[class], i, i+1)
		return overloaded()
	}
	return nil // admitted just in time
}

func (g *gate) leave(class Class, took time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.busy += took * time.Duration(g.slotsOf(class, g.running[class])) / time.Duration(g.running[class])
	g.running[class]--
	g.admit()
}

// admit hands out free slots, to the classes in turn. No class gets more than
// half, so the others usually find one free and need not even wait their turn.
func (g *gate) admit() {
	g.lapse()
	for passed := Class(0); passed < classCount && g.taken() < g.slots; passed++ {
		class := g.nextTurn
		g.nextTurn = (class + 1) % classCount
		if len(g.waiters[class]) > 0 && g.slotsOf(class, g.running[class]+1) <= max(1, g.slots/2) {
			close(g.waiters[class][0])
			g.waiters[class] = g.waiters[class][1:]
			g.running[class]++
			passed = -1
		}
	}
}

// slotsOf is how many slots some calls of a class take.
func (g *gate) slotsOf(class Class, calls int) int {
	if class == Checkout && g.checkoutsPerSlot > 1 {
		return (calls + g.checkoutsPerSlot - 1) / g.checkoutsPerSlot
	}
	return calls
}

// taken counts the slots in use. The caller holds g.mu.
func (g *gate) taken() (slots int) {
	for class, calls := range g.running {
		slots += g.slotsOf(Class(class), calls)
	}
	return slots
}

// lapse gives up the slots once the lease has ended. The caller holds g.mu.
func (g *gate) lapse() {
	if time.Now().After(g.leaseEnd) {
		g.slots = 0
	}
}

func (g *gate) inFlight() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.taken()
}

func (g *gate) resize(slots int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.slots = slots
	g.admit()
}

// renew extends the lease. Slots that have lapsed do not come back with it.
func (g *gate) renew(leaseEnd time.Time) (slots int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lapse()
	g.leaseEnd = leaseEnd
	return g.slots
}

func (g *gate) state() (slots int, busy time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lapse()
	return g.slots, g.busy
}
