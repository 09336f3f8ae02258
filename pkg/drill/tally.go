package drill

import (
	"maps"
	"math"
	"sync"
	"time"
)

// Each bucket of the histogram is 1% wider than the last, from a microsecond to
// over an hour. A percentile is its bucket's upper edge, so it errs high.
const (
	bucketGrowth = 1.01
	bucketCount  = 2250
)

var bucketsPerLog = 1 / math.Log(bucketGrowth)

// Tally counts outcomes and their latencies in fixed memory. The zero value is
// ready, and it is safe for concurrent use.
type Tally struct {
	mu       sync.Mutex
	outcomes map[Outcome]int
	buckets  [bucketCount]int
	count    int
	slowest  time.Duration
}

// Summary is a Tally at one moment.
type Summary struct {
	Requests int             `json:"requests"`
	Outcomes map[Outcome]int `json:"outcomes"`
	Latency  Latency         `json:"latency_ms"`
}

// Latency holds percentiles in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// Record counts one call.
func (t *Tally) Record(outcome Outcome, latency time.Duration) {
	micros := max(1, float64(latency)/float64(time.Microsecond))
	bucket := min(int(math.Ceil(math.Log(micros)*bucketsPerLog)), bucketCount-1)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.outcomes == nil {
		t.outcomes = map[Outcome]int{}
	}
	t.outcomes[outcome]++
	t.buckets[bucket]++
	t.count++
	t.slowest = max(t.slowest, latency)
}

// Summary returns the counts so far.
func (t *Tally) Summary() Summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Summary{
		Requests: t.count,
		Outcomes: maps.Clone(t.outcomes),
		Latency:  Latency{P50: t.percentile(50), P90: t.percentile(90), P99: t.percentile(99), Max: t.percentile(100)},
	}
}

func (t *Tally) percentile(percent int) (millis float64) {
	rank, bucket := (t.count*percent+99)/100, 0
	for seen := t.buckets[0]; seen < rank; seen += t.buckets[bucket] {
		bucket++
	}
	micros := min(math.Pow(bucketGrowth, float64(bucket)), float64(t.slowest.Microseconds()))
	return math.Round(micros) / 1000
}
