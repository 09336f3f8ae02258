package cluster

import (
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Answer is what became of a call. An Accepted request is counted again when it
// is final.
type Answer int

// The answers. Reports carry them by position, so new ones go last.
const (
	Accepted Answer = iota
	Succeeded
	Rejected
	TimedOut
	Early // rejected before anything was stored
	RateLimited
	Blocked
	Overloaded
	answerCount
)

// answerNames are the values of a metric's label.
var answerNames = [answerCount]string{"accepted", "succeeded", "rejected", "timed_out", "door", "rate_limited", "blocked", "overloaded"}

// Answered counts calls that got an answer other than a decision or a timeout.
func (in *Instance) Answered(now time.Time, answer Answer, calls int) {
	in.metrics.answers[answer].Add(float64(calls))
	in.timeline.mu.Lock()
	defer in.timeline.mu.Unlock()
	in.timeline.own(now).Answers[answer] += calls
}

// CountTimeouts counts those of items that the caller has just timed out. Their wait is
// part of the live latency, which would otherwise look best when most requests fail.
func (in *Instance) CountTimeouts(now time.Time, items []cart.StatusItem) {
	in.timeline.mu.Lock()
	defer in.timeline.mu.Unlock()
	counts := in.timeline.own(now)
	for i := range items {
		if items[i].JustTimedOut {
			in.metrics.answers[TimedOut].Inc()
			counts.Answers[TimedOut]++
			counts.Latency[latencyBucket(items[i].TimedOutAt.Sub(items[i].AcceptedAt))]++
		}
	}
}

func (in *Instance) countDecided(now time.Time, lane cart.Lane, items []cart.StatusItem) {
	counts, latency := newSecond(), *in.metrics.latency.of(lane)
	for i := range items {
		answer, took := Rejected, max(0, now.Sub(items[i].AcceptedAt))
		if items[i].Status == cart.Succeeded {
			answer = Succeeded
		}
		counts.Answers[answer]++
		counts.Latency[latencyBucket(took)]++
		latency.Observe(took.Seconds())
	}
	for answer, n := range counts.Answers {
		in.metrics.answers[answer].Add(float64(n))
	}
	in.timeline.mu.Lock()
	defer in.timeline.mu.Unlock()
	in.timeline.own(now).add(counts)
}

// Live returns the last two minutes of whole seconds, oldest first.
func (b *Backlog) Live(now time.Time) wire.Live {
	in, others := b.in, b.in.peersAt(now)
	live := wire.Live{At: cart.Stamp(now), CountedSince: in.startedAt, APIInstances: 1 + len(others.arrivals), WorkerInstances: len(others.paces)}
	if in.isWorker {
		live.WorkerInstances++
	}
	for _, lane := range cart.Lanes {
		live.Lanes = append(live.Lanes, b.load(now, lane))
	}
	lately := in.timeline.sum(now.Unix()-latencySeconds, now.Unix())
	live.Latency.P50Ms, live.Latency.P90Ms, live.Latency.P99Ms = lately.percentileMS(0.5), lately.percentileMS(0.9), lately.percentileMS(0.99)
	for unix := now.Unix() - liveSeconds; unix < now.Unix(); unix++ {
		s := in.timeline.sum(unix, unix)
		n := func(answer Answer) int64 { return int64(s.Answers[answer]) }
		live.Seconds = append(live.Seconds, wire.LiveSecond{
			At:       time.Unix(unix, 0).UTC(),
			Accepted: n(Accepted), Succeeded: n(Succeeded), Rejected: n(Rejected), TimedOut: n(TimedOut),
			Door: n(Early), RateLimited: n(RateLimited), Blocked: n(Blocked), Overloaded: n(Overloaded),
			P50Ms: s.percentileMS(0.5), P99Ms: s.percentileMS(0.99),
		})
	}
	return live
}
