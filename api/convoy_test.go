package api

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"cartq/pkg/cart"
)

// crowd is waiters of one lane, on a clock of its own.
type crowd struct {
	*waiters
	now     time.Time
	joined  []*waiter
	lane    cart.Lane
	retries bool
}

func newCrowd() *crowd {
	return &crowd{waiters: newWaiters(1000, 40*time.Millisecond), now: time.Now(), lane: cart.Hot}
}

// queue publishes a batch. Its calls wake last to first, as goroutines tend to.
func (c *crowd) queue(sku string, count int) {
	batch := make([]cart.Request, count)
	for i := range batch {
		w := c.join(fmt.Sprintf("%03d", len(c.joined)))
		w.joinedAt, c.joined = c.now, append(c.joined, w)
		batch[i] = cart.Request{Acceptance: cart.Acceptance{ID: w.id, Lane: c.lane, AcceptedAt: c.now}, HotSKU: sku}
	}
	c.formConvoys(batch, func(int) bool { return !c.retries }, c.now)
	for _, request := range slices.Backward(batch) {
		c.schedule(c.byID[request.ID], &request.Acceptance, c.now, 0)
	}
}

func (c *crowd) decide(n int) bool {
	return c.sight([]cart.StatusItem{cart.Acceptance{ID: c.joined[n].id, Lane: c.lane, AcceptedAt: c.now}.Decided(cart.Outcome{})}, c.now)
}

// expectDue moves the clock on, and compares who is polled then.
func (c *crowd) expectDue(t *testing.T, after time.Duration, want ...int) {
	t.Helper()
	c.now = c.now.Add(after)
	var wantIDs []string
	for _, n := range want {
		wantIDs = append(wantIDs, c.joined[n].id)
	}
	if got := slices.Sorted(slices.Values(c.due(c.now, c.lane))); !slices.Equal(got, wantIDs) {
		t.Fatalf("polled %v, want %v", got, wantIDs)
	}
}

func span(from, to int) (all []int) {
	for n := from; n < to; n++ {
		all = append(all, n)
	}
	return all
}

func TestOnlyScoutsArePolledUntilOneArrives(t *testing.T) {
	c := newCrowd()
	c.queue("A", 3*convoySize)
	c.queue("B", 2)
	c.expectDue(t, 100*time.Millisecond, 0, convoySize, 2*convoySize, 3*convoySize)
	if !c.decide(convoySize) {
		t.Fatal("the scout's result released nobody")
	}
	// Its own convoy and the one ahead, at once; not the one behind, nor the other product's.
	c.expectDue(t, 0, slices.Concat(span(0, convoySize), span(convoySize+1, 2*convoySize))...)
	c.expectDue(t, 0)
}

func TestAConvoyEndsWithItsSpan(t *testing.T) {
	c := newCrowd()
	c.queue("A", 2)
	c.now = c.now.Add(convoySpan)
	c.queue("A", 2)
	c.expectDue(t, 100*time.Millisecond, 0, 2)
}

func TestAConvoyOfTheNormalLaneStaysOnOneShard(t *testing.T) {
	c := newCrowd()
	c.lane = cart.Normal
	c.queue("", 2)
	c.queue("", cart.NormalRun+2)
	const secondRun = 2 + cart.NormalRun
	c.expectDue(t, 100*time.Millisecond, 0, 2, 2+convoySize, secondRun)
	c.decide(secondRun)
	c.expectDue(t, 0, secondRun+1)
}

func TestRetriesAreEachPolled(t *testing.T) {
	c := newCrowd()
	c.retries = true
	c.queue("A", 3)
	c.expectDue(t, 40*time.Millisecond, 0, 1, 2)
}

func TestFollowersDoNotDependOnTheirScout(t *testing.T) {
	t.Run("that hangs up", func(t *testing.T) {
		c := newCrowd()
		c.queue("A", 3)
		c.leave(c.joined[0])
		c.expectDue(t, 0, 1, 2)
		c.expectDue(t, 100*time.Millisecond, 1, 2)
	})
	t.Run("that is never decided", func(t *testing.T) {
		c := newCrowd()
		c.queue("A", 3)
		c.expectDue(t, longestPause, 0, 1, 2)
	})
}

func TestConvoysAreForgottenWithTheirScouts(t *testing.T) {
	c := newCrowd()
	c.queue("A", 2*convoySize)
	c.queue("B", 1)
	first, second := c.joined[0].convoy, c.joined[convoySize].convoy
	for _, w := range c.joined {
		c.leave(w)
	}
	if len(c.convoys) != 0 || first.ahead != nil || second.ahead != nil {
		t.Errorf("left behind: %v, %v, %v", c.convoys, first.ahead, second.ahead)
	}
}
