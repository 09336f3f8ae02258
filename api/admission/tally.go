package admission

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/cluster"
)

const (
	tallyWays  = 8  // names that share a bucket
	tallySlots = 10 // steps by which the window slides
	// ticksPerSlot sets how finely eviction tells ages apart.
	ticksPerSlot = 64
	windowTicks  = tallySlots * ticksPerSlot
)

// tally counts events per name over a sliding window, in fixed memory.
//
// A count is never too high, so nobody is flagged or refused for what others
// did. It can be too low: the window is up to one slot short, and a new name
// evicts the least active of its bucket. Busy names therefore stay, however many
// others pass through. A name that evicted another is listed from its second event on.
type tally struct {
	seed    maphash.Seed // random, so that nobody can aim names at one bucket
	start   time.Time
	tick    time.Duration
	buckets []bucket
	// names are apart from their buckets, so that the collector has only them to scan.
	names [][tallyWays]string
}

// bucket keeps what a lookup scans apart from the rest, in few cache lines.
type bucket struct {
	// emptyAt is the tick by which every count here has lapsed. It lets a scan pass
	// over an idle bucket without locking it.
	emptyAt atomic.Int64
	mu      sync.Mutex
	heads   [tallyWays]head
	slots   [tallyWays][tallySlots]int32
}

type head struct {
	hash  uint64
	seen  int64 // the tick of the latest event
	total int32 // the sum of the slots
	named bool  // spares a look at names
}

func newTally(window time.Duration, names int) *tally {
	return &tally{
		seed:    maphash.MakeSeed(),
		start:   time.Now(),
		tick:    window / windowTicks,
		buckets: make([]bucket, names/tallyWays),
		names:   make([][tallyWays]string, names/tallyWays),
	}
}

// add counts one event unless the name has reached limit. It returns the count
// and whether it added.
func (t *tally) add(now time.Time, name string, limit int) (count int, added bool) {
	b, hash := t.lock(name)
	defer b.mu.Unlock()
	tick := t.tickAt(now)
	way := b.find(hash)
	names, evicts := &t.names[hash%uint64(len(t.names))], false
	if way < 0 {
		way = b.leastActive(tick)
		evicts = b.count(way, tick) > 0
		if b.heads[way].named {
			names[way] = ""
		}
		b.heads[way], b.slots[way] = head{hash: hash, seen: tick}, [tallySlots]int32{}
	}
	h, slots := &b.heads[way], &b.slots[way]
	// In a crowd most names come once, and keeping them would be most of the collector's work.
	if !h.named && !evicts {
		h.named, names[way] = true, name
	}
	// Callers read the clock before they get the lock, so ticks arrive slightly out of order.
	tick = max(tick, h.seen)
	for slot := range lapsedSlots(h.seen, tick) {
		h.total -= slots[slot]
		slots[slot] = 0
	}
	h.seen = tick
	b.emptyAt.Store(max(b.emptyAt.Load(), tick+windowTicks))
	if int(h.total) >= limit {
		return int(h.total), false
	}
	h.total++
	slots[slotOf(tick)]++
	return int(h.total), true
}

// undo takes back the name's latest event.
func (t *tally) undo(name string) {
	b, hash := t.lock(name)
	defer b.mu.Unlock()
	way := b.find(hash)
	if way < 0 {
		return
	}
	h, slots := &b.heads[way], &b.slots[way]
	for back := range tallySlots {
		if slot := (slotOf(h.seen) + tallySlots - back) % tallySlots; slots[slot] > 0 {
			slots[slot]--
			h.total--
			return
		}
	}
}

func (t *tally) count(now time.Time, name string) int {
	b, hash := t.lock(name)
	defer b.mu.Unlock()
	if way := b.find(hash); way >= 0 {
		return b.count(way, t.tickAt(now))
	}
	return 0
}

// nextLapse is how long until the name's count next falls: one slot if it has none here.
func (t *tally) nextLapse(now time.Time, name string) time.Duration {
	b, hash := t.lock(name)
	defer b.mu.Unlock()
	tick, way := t.tickAt(now), b.find(hash)
	for slots := int64(1); way >= 0 && slots <= tallySlots; slots++ {
		if later := (tick/ticksPerSlot + slots) * ticksPerSlot; b.count(way, later) < b.count(way, tick) {
			return time.Duration(later-tick) * t.tick
		}
	}
	return ticksPerSlot * t.tick
}

// top returns the n highest counts of at least floor, highest first.
func (t *tally) top(now time.Time, n, floor int) []cluster.Count {
	var found []cluster.Count
	floor, tick := max(floor, 1), t.tickAt(now)
	for i := range t.buckets {
		b := &t.buckets[i]
		if b.emptyAt.Load() <= tick {
			continue
		}
		b.mu.Lock()
		for way := range b.heads {
			if int(b.heads[way].total) < floor {
				continue
			}
			if count := b.count(way, tick); count >= floor && b.heads[way].named {
				found = append(found, cluster.Count{Name: t.names[i][way], N: count})
			}
		}
		b.mu.Unlock()
		if len(found) >= 2*n {
			found = highest(found, n)
			floor = found[n-1].N + 1
		}
	}
	return highest(found, n)
}

func highest(counts []cluster.Count, n int) []cluster.Count {
	slices.SortFunc(counts, func(a, b cluster.Count) int {
		if a.N != b.N {
			return b.N - a.N
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return counts[:min(n, len(counts))]
}

func (t *tally) lock(name string) (*bucket, uint64) {
	hash := maphash.String(t.seed, name)
	b := &t.buckets[hash%uint64(len(t.buckets))]
	b.mu.Lock()
	return b, hash
}

func (t *tally) tickAt(now time.Time) int64 { return max(0, int64(now.Sub(t.start)/t.tick)) }

func (b *bucket) find(hash uint64) int {
	for way := range b.heads {
		if b.heads[way].hash == hash {
			return way
		}
	}
	return -1
}

func (b *bucket) count(way int, tick int64) int {
	total := b.heads[way].total
	for slot := range lapsedSlots(b.heads[way].seen, tick) {
		total -= b.slots[way][slot]
	}
	return int(total)
}

// leastActive weighs a count against its age, so that a newcomer outlives names
// that were a little busier but have gone quiet.
func (b *bucket) leastActive(tick int64) int {
	const headStart = ticksPerSlot / 8
	least, lowest := 0, math.Inf(1)
	for way, h := range b.heads {
		age := max(0, tick-h.seen)
		if h.total == 0 || age >= windowTicks {
			return way
		}
		if activity := float64(h.total) / float64(age+headStart); activity < lowest {
			least, lowest = way, activity
		}
	}
	return least
}

func slotOf(tick int64) int { return int(tick / ticksPerSlot % tallySlots) }

// lapsedSlots yields the slots that leave the window between two ticks.
func lapsedSlots(from, to int64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		steps := int(min(to/ticksPerSlot-from/ticksPerSlot, tallySlots))
		for step := 1; step <= steps; step++ {
			if !yield((slotOf(from) + step) % tallySlots) {
				return
			}
		}
	}
}
