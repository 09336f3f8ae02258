package cluster

import (
	"slices"
	"sync"
	"time"
)

// arrivalSlotCount slots span the request timeout. An older request need not be
// counted, as it times out without reaching the backend.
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

// arrivals is what this instance has accepted into one lane.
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
