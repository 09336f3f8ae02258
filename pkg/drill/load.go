package drill

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/pause"
)

// grace is how long after its Duration a Load still makes the calls that are overdue. The
// rest count as NotSent. It is a request's default deadline: a shopper would not have waited longer.
const grace = 10 * time.Second

// Load says how many calls to make, and when. It ends at Count or at Duration,
// whichever comes first.
type Load struct {
	// Connections bounds the calls in flight.
	Connections int
	// Rate is arrivals a second. Each call's latency then runs from when it was
	// due, so a stall is charged to every call that it held up. Zero is a closed
	// loop: each connection makes its next call when the last one ends.
	Rate float64
	// Count is zero for as many calls as fit in Duration.
	Count int
	// Duration is required. No call is due after it, and those in flight finish.
	Duration time.Duration
}

// Run makes the calls, numbered from zero, and records them in tally. It returns
// how long they took, and stops early when ctx ends.
func (l Load) Run(ctx context.Context, tally *Tally, call func(ctx context.Context, n int) Outcome) time.Duration {
	if l.Count == 0 {
		l.Count = math.MaxInt
	}
	var (
		next    atomic.Int64
		callers sync.WaitGroup
		start   = time.Now()
	)
	for range min(l.Connections, l.Count) {
		callers.Go(func() {
			for ctx.Err() == nil {
				n := int(next.Add(1) - 1)
				now := time.Since(start)
				due := now
				if l.Rate > 0 {
					due = time.Duration(min(float64(n)/l.Rate*float64(time.Second), float64(l.Duration)))
				}
				if n >= l.Count || due >= l.Duration || pause.For(ctx, due-now) != nil {
					return
				}
				outcome := NotSent
				if now < l.Duration+grace {
					outcome = call(ctx, n)
				}
				tally.Record(outcome, time.Since(start)-due)
			}
		})
	}
	callers.Wait()
	return time.Since(start)
}
