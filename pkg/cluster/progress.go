package cluster

import (
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/cart"
)

// Batches grow with the load, so the pace of a worker that keeps up says nothing
// of what it could do. A rate counts as the lane's capacity only if the worker
// was behind for the whole window in which it was measured.
const (
	// behindAfter is above the normal delay through a stream.
	behindAfter = 400 * time.Millisecond
	rateWindow  = 500 * time.Millisecond
	// idleGap is longer than a fetch from a shard that has records waiting, and
	// shorter than the pause between fetches from one that has none.
	idleGap = 150 * time.Millisecond
	// stalledAfter without a decision means a pause or an outage, not a slow rate.
	stalledAfter = 1500 * time.Millisecond
)

// pace is how one or more workers are getting on with a lane.
type pace struct {
	// Oldest is the acceptance time of the oldest request in hand, if there is one.
	Oldest time.Time `json:"oldest,omitzero"`
	InHand int       `json:"in_hand,omitzero"`
	// PerSecond is the rate of decisions. It is the capacity only if Behind.
	PerSecond float64 `json:"per_second,omitzero"`
	Behind    bool    `json:"behind,omitzero"`
}

func (p *pace) add(other pace) {
	if other.InHand > 0 && (p.InHand == 0 || other.Oldest.Before(p.Oldest)) {
		p.Oldest = other.Oldest
	}
	p.InHand += other.InHand
	p.PerSecond += other.PerSecond
	p.Behind = p.Behind || other.Behind
}

// drain measures this process's pace in one lane.
type drain struct {
	behind atomic.Bool // may be read without the lock

	mu          sync.Mutex
	shards      map[string]pace
	idleSince   time.Time
	lastDecided time.Time
	perSecond   float64
	window      struct {
		start   time.Time
		decided int
		behind  bool
	}
}

// Progress is a worker's report of how it is getting on.
type Progress struct{ in *Instance }

// NewProgress makes an instance report as a worker.
func NewProgress(in *Instance) Progress {
	in.isWorker = true
	return Progress{in}
}

// Decided counts a worker's decisions. Call it before Holding drops them.
func (p Progress) Decided(now time.Time, lane cart.Lane, items []cart.StatusItem) {
	p.in.countDecided(now, lane, items)
	p.in.drains.of(lane).decided(now, len(items))
}

// Holding says what a worker has left of a shard's delivery: how many
// requests, and when the first was accepted. With none the shard is idle.
func (p Progress) Holding(now time.Time, lane cart.Lane, shard string, requests int, oldest time.Time) {
	d := p.in.drains.of(lane)
	d.mu.Lock()
	defer d.mu.Unlock()
	if requests == 0 {
		delete(d.shards, shard)
		d.idleSince = now
		return
	}
	if len(d.shards) == 0 && now.Sub(d.idleSince) > idleGap {
		d.behind.Store(false)
		d.window.behind = false
	}
	if d.shards == nil {
		d.shards = map[string]pace{}
	}
	d.shards[shard] = pace{Oldest: oldest, InHand: requests}
}

// decided counts decisions on requests that are still in hand.
func (d *drain) decided(now time.Time, requests int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	inHand := d.inHand()
	behind := inHand.InHand > 0 && now.Sub(inHand.Oldest) >= behindAfter
	stalled := now.Sub(d.lastDecided) > stalledAfter
	d.lastDecided = now
	if stalled {
		d.perSecond = 0
	}

	w := &d.window
	if stalled || behind != w.behind {
		d.behind.Store(false)
		w.start, w.decided, w.behind = now, 0, behind
		return
	}
	w.decided += requests
	if elapsed := now.Sub(w.start); elapsed >= rateWindow {
		// Quick to rise and slow to fall, so that one hiccup refuses nobody.
		measured := float64(w.decided) / elapsed.Seconds()
		d.perSecond = max(measured, (measured+d.perSecond)/2)
		d.behind.Store(behind)
		w.start, w.decided = now, 0
	}
}

func (d *drain) pace(now time.Time) pace {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := d.inHand()
	if now.Sub(d.lastDecided) <= stalledAfter {
		p.PerSecond, p.Behind = d.perSecond, d.behind.Load() && p.InHand > 0
	}
	return p
}

func (d *drain) inHand() (sum pace) {
	for _, shard := range d.shards {
		sum.add(shard)
	}
	return sum
}
