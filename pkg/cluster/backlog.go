package cluster

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Backlog is an API instance's estimate of how many requests wait in each lane.
//
// It is not a counter, which a crash or a redelivery would put out of step for
// good. It is the number of requests accepted since the oldest that a worker has
// in hand. Both sides of that comparison are on the APIs' clocks.
type Backlog struct {
	in       *Instance
	arrivals perLane[arrivals]
}

// NewBacklog makes an instance report as an API, and follow the others' reports.
func NewBacklog(in *Instance, requestTimeout time.Duration) *Backlog {
	b := &Backlog{in: in}
	for _, lane := range cart.Lanes {
		b.arrivals.of(lane).slots.WidthMS = max(1, requestTimeout.Milliseconds()/arrivalSlotCount)
		gauge := func(name, help string, read func(wire.LaneLoad) float64) {
			opts := prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: prometheus.Labels{"lane": string(lane)}}
			promauto.With(in.Metrics).NewGaugeFunc(opts, func() float64 { return read(b.load(time.Now(), lane)) })
		}
		gauge("cartq_backlog_requests", "Requests waiting in a lane, in the whole deployment.",
			func(load wire.LaneLoad) float64 { return float64(load.Backlog) })
		gauge("cartq_wait_seconds", "What a new request would wait.",
			func(load wire.LaneLoad) float64 { return float64(load.WaitMs) / 1000 })
	}
	in.backlog = b
	return b
}

// Accepted counts new requests that have just been queued.
func (b *Backlog) Accepted(acceptedAt time.Time, lane cart.Lane, requests int) {
	b.arrivals.of(lane).add(acceptedAt, requests)
	b.in.Answered(acceptedAt, Accepted, requests)
}

// SetCap takes cart.BackendState.MaxPerSecond.
func (b *Backlog) SetCap(now time.Time, maxPerSecond float64) {
	for _, lane := range cart.Lanes {
		a := b.arrivals.of(lane)
		a.mu.Lock()
		a.owed, a.owedAt, a.maxPerSecond = a.owedBy(now), now, maxPerSecond
		a.mu.Unlock()
	}
}

// Wait estimates how much longer a request accepted at the given time waits for
// its turn. It is zero when nothing says that it will.
func (b *Backlog) Wait(now time.Time, lane cart.Lane, acceptedAt time.Time) time.Duration {
	return max(b.measuredWait(now, lane, acceptedAt), b.arrivals.of(lane).leastWait(now, acceptedAt))
}

// measuredWait is zero unless the lane is behind and draining at a known rate: a
// cold start, a quiet spell, a pause and an outage all give no estimate.
func (b *Backlog) measuredWait(now time.Time, lane cart.Lane, acceptedAt time.Time) time.Duration {
	others := b.in.peersAt(now)
	if len(others.paces) == 0 && !b.in.drains.of(lane).behind.Load() {
		return 0
	}
	p := b.pace(now, lane)
	if !p.Behind || p.PerSecond == 0 {
		return 0
	}
	wait := time.Duration(float64(b.ahead(now, lane, p, acceptedAt)) / p.PerSecond * float64(time.Second))
	if len(others.paces) > 0 {
		// The workers have moved on since they reported.
		wait -= now.Sub(others.readAt) + SyncInterval/2
	}
	return max(0, wait)
}

func (b *Backlog) load(now time.Time, lane cart.Lane) wire.LaneLoad {
	p := b.pace(now, lane)
	load := wire.LaneLoad{Lane: lane, DecidedPerSecond: p.PerSecond}
	if p.InHand == 0 {
		return load
	}
	wait := now.Sub(p.Oldest)
	if p.Behind {
		wait = b.Wait(now, lane, now)
	}
	load.Backlog, load.WaitMs = int64(b.ahead(now, lane, p, now)), max(0, wait.Milliseconds())
	return load
}

func (b *Backlog) pace(now time.Time, lane cart.Lane) pace {
	sum := b.in.drains.of(lane).pace(now)
	for _, worker := range b.in.peersAt(now).paces {
		sum.add(*worker.of(lane))
	}
	return sum
}

// ahead counts the unfinished requests that were accepted up to the given time.
func (b *Backlog) ahead(now time.Time, lane cart.Lane, p pace, acceptedAt time.Time) int {
	requests := b.arrivals.of(lane).between(p.Oldest, acceptedAt)
	for _, api := range b.in.peersAt(now).arrivals {
		requests += api.of(lane).between(p.Oldest, acceptedAt)
	}
	if acceptedAt.Before(now) {
		return requests
	}
	// The slots miss a burst that fits in one of them, but the workers have it in hand.
	return max(requests, p.InHand)
}
