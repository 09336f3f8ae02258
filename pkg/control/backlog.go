package control

import (
	"slices"
	"sync"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// The backlog is not a counter, which a crash or a redelivery would put out of
// step for good. It is the number of requests accepted since the oldest that a
// worker has in hand. Both sides of that comparison are on the APIs' clocks.

// arrivalSlotCount slots span the request timeout: anything older times out at
// no cost to the backend.
const arrivalSlotCount = 100

// arrivalSlots counts a lane's acceptances in consecutive slots of time.
type arrivalSlots struct {
	WidthMS int64 `json:"width_ms"`
	// First is the number, counted from the Unix epoch, of the slot of Counts[0].
	First  int64 `json:"first"`
	Counts []int `json:"counts"`
}

// between counts the acceptances after from's slot, up to and including to's.
// Leaving out the first slot keeps it from ever being too high.
func (s *arrivalSlots) between(from, to time.Time) (sum int) {
	width := max(1, s.WidthMS)
	after, last := from.UnixMilli()/width, to.UnixMilli()/width
	for i, count := range s.Counts {
		if slot := s.First + int64(i); slot > after && slot <= last {
			sum += count
		}
	}
	return sum
}

type arrivals struct {
	mu    sync.Mutex
	slots arrivalSlots
	// Under a cap on the backend's rate, at least owed of the arrivals were still
	// undecided at owedAt. That is known at once, before any worker has reported.
	maxPerSecond, owed float64
	owedAt             time.Time
}

func (a *arrivals) owedBy(now time.Time) float64 {
	if a.maxPerSecond == 0 {
		return 0
	}
	return max(0, a.owed-a.maxPerSecond*max(0, now.Sub(a.owedAt).Seconds()))
}

// leastWait is how long the cap alone holds up a request accepted at the given time.
func (a *arrivals) leastWait(now, acceptedAt time.Time) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	ahead := a.owedBy(now)
	if ahead == 0 {
		return 0
	}
	if acceptedAt.Before(now) {
		ahead -= float64(a.slots.between(acceptedAt, now))
	}
	return time.Duration(max(0, ahead) / a.maxPerSecond * float64(time.Second))
}

// CapRate tells the hub cart.BackendState.MaxPerSecond.
func (h *Hub) CapRate(now time.Time, maxPerSecond float64) {
	for _, lane := range cart.Lanes {
		a := h.traffic.Load().arrivals.of(lane)
		a.mu.Lock()
		a.owed, a.owedAt, a.maxPerSecond = a.owedBy(now), now, maxPerSecond
		a.mu.Unlock()
	}
}

func (a *arrivals) add(at time.Time, requests int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.owed = a.owedBy(at) + float64(requests)
	if at.After(a.owedAt) {
		a.owedAt = at
	}
	s := &a.slots
	slot := at.UnixMilli() / s.WidthMS
	if next := s.First + int64(len(s.Counts)); slot >= next+arrivalSlotCount || slot < s.First-arrivalSlotCount {
		s.First, s.Counts = slot, s.Counts[:0] // after a quiet spell, or a step of the clock
	}
	for s.First+int64(len(s.Counts)) <= slot {
		s.Counts = append(s.Counts, 0)
	}
	s.Counts[max(0, slot-s.First)] += requests
	if excess := len(s.Counts) - arrivalSlotCount; excess > 0 {
		s.First, s.Counts = s.First+int64(excess), slices.Delete(s.Counts, 0, excess)
	}
}

func (a *arrivals) snapshot() arrivalSlots {
	a.mu.Lock()
	defer a.mu.Unlock()
	copied := a.slots
	copied.Counts = slices.Clone(copied.Counts)
	return copied
}

func (a *arrivals) between(from, to time.Time) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.slots.between(from, to)
}

// Accepted counts new requests that have just been queued.
func (h *Hub) Accepted(acceptedAt time.Time, lane cart.Lane, requests int) {
	h.traffic.Load().arrivals.of(lane).add(acceptedAt, requests)
	h.Answered(acceptedAt, Accepted, requests)
}

// Wait estimates how much longer a request accepted at the given time waits for
// its turn. It is zero when nothing says that it will.
func (h *Hub) Wait(now time.Time, lane cart.Lane, acceptedAt time.Time) time.Duration {
	return max(h.measuredWait(now, lane, acceptedAt), h.traffic.Load().arrivals.of(lane).leastWait(now, acceptedAt))
}

// measuredWait is zero unless the lane is behind and draining at a known rate: a
// cold start, a quiet spell, a pause and an outage all give no estimate.
func (h *Hub) measuredWait(now time.Time, lane cart.Lane, acceptedAt time.Time) time.Duration {
	others := h.peersAt(now)
	if len(others.paces) == 0 && !h.drains.of(lane).behind.Load() {
		return 0
	}
	p := h.pace(now, lane)
	if !p.Behind || p.PerSecond == 0 {
		return 0
	}
	wait := time.Duration(float64(h.ahead(now, lane, p, acceptedAt)) / p.PerSecond * float64(time.Second))
	if len(others.paces) > 0 {
		// The workers have moved on since they reported.
		wait -= now.Sub(others.readAt) + syncInterval/2
	}
	return max(0, wait)
}

func (h *Hub) load(now time.Time, lane cart.Lane) wire.LaneLoad {
	p := h.pace(now, lane)
	load := wire.LaneLoad{Lane: lane, DecidedPerSecond: p.PerSecond}
	if p.InHand == 0 {
		return load
	}
	wait := now.Sub(p.Oldest)
	if p.Behind {
		wait = h.Wait(now, lane, now)
	}
	load.Backlog, load.WaitMs = int64(h.ahead(now, lane, p, now)), max(0, wait.Milliseconds())
	return load
}

func (h *Hub) pace(now time.Time, lane cart.Lane) pace {
	sum := h.drains.of(lane).pace(now)
	for _, worker := range h.peersAt(now).paces {
		sum.add(*worker.of(lane))
	}
	return sum
}

// ahead counts the unfinished requests that were accepted up to the given time.
func (h *Hub) ahead(now time.Time, lane cart.Lane, p pace, acceptedAt time.Time) int {
	requests := h.traffic.Load().arrivals.of(lane).between(p.Oldest, acceptedAt)
	for _, api := range h.peersAt(now).arrivals {
		requests += api.of(lane).between(p.Oldest, acceptedAt)
	}
	if acceptedAt.Before(now) {
		return requests
	}
	// A burst within one slot shows only in the workers' hands.
	return max(requests, p.InHand)
}
