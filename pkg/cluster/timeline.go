package cluster

import (
	"maps"
	"math"
	"sync"
	"time"
)

const (
	liveSeconds    = 120
	latencySeconds = 10
	// Latency bucket b holds what took about 2^(b/bucketsPerDoubling) ms.
	bucketsPerDoubling = 3
)

// second is the counts of one second.
type second struct {
	Answers map[Answer]int `json:"answers"`
	Latency map[int]int    `json:"latency"`
}

func newSecond() second { return second{Answers: map[Answer]int{}, Latency: map[int]int{}} }

func (s second) add(other second) {
	for answer, n := range other.Answers {
		s.Answers[answer] += n
	}
	for bucket, n := range other.Latency {
		s.Latency[bucket] += n
	}
}

func latencyBucket(took time.Duration) int {
	return int(math.Round(bucketsPerDoubling * math.Log2(max(1, took.Seconds()*1000))))
}

// percentileMS returns the latency that the given share of results kept within.
func (s second) percentileMS(share float64) float64 {
	total, last := 0, 0
	for bucket, n := range s.Latency {
		total, last = total+n, max(last, bucket)
	}
	for bucket, seen := 0, 0; total > 0 && bucket <= last; bucket++ {
		if seen += s.Latency[bucket]; float64(seen) >= share*float64(total) {
			return math.Round(10*math.Exp2(float64(bucket)/bucketsPerDoubling)) / 10
		}
	}
	return 0
}

// timeline keeps the last two minutes of every instance, so that an instance's
// past stays in the chart after it has gone.
type timeline struct {
	mu      sync.Mutex
	seconds map[int64]map[string]second // by Unix second, then instance
}

const thisInstance = ""

// at returns the instances' counts of a second. The caller holds t.mu.
func (t *timeline) at(now time.Time, unix int64) map[string]second {
	if t.seconds[unix] == nil {
		if t.seconds == nil {
			t.seconds = map[int64]map[string]second{}
		}
		maps.DeleteFunc(t.seconds, func(old int64, _ map[string]second) bool { return old < now.Unix()-liveSeconds })
		t.seconds[unix] = map[string]second{}
	}
	return t.seconds[unix]
}

// own returns this instance's current second. The caller holds t.mu.
func (t *timeline) own(now time.Time) second {
	instances := t.at(now, now.Unix())
	counts, started := instances[thisInstance]
	if !started {
		counts = newSecond()
		instances[thisInstance] = counts
	}
	return counts
}

func (t *timeline) recent(now time.Time, seconds int64) map[int64]second {
	t.mu.Lock()
	defer t.mu.Unlock()
	recent := map[int64]second{}
	for unix := now.Unix() - seconds; unix <= now.Unix(); unix++ {
		if counts, busy := t.seconds[unix][thisInstance]; busy {
			recent[unix] = newSecond()
			recent[unix].add(counts)
		}
	}
	return recent
}

func (t *timeline) merge(now time.Time, instance string, reported map[int64]second) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for unix, counts := range reported {
		t.at(now, unix)[instance] = counts
	}
}

func (t *timeline) sum(from, to int64) second {
	t.mu.Lock()
	defer t.mu.Unlock()
	sum := newSecond()
	for unix := from; unix <= to; unix++ {
		for _, counts := range t.seconds[unix] {
			sum.add(counts)
		}
	}
	return sum
}
