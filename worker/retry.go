package worker

import (
	"context"
	"math/rand/v2"
	"time"

	"cartq/pkg/pause"
)

const (
	firstPause = 2 * time.Millisecond
	// longestRoomPause is short, as room that goes unused under a cap is lost.
	longestRoomPause  = 50 * time.Millisecond
	longestRetryPause = time.Second
)

// backoff is a pause that doubles. The zero value is ready.
type backoff struct{ last time.Duration }

// sleep pauses, with jitter so that shards and workers do not retry in step.
func (b *backoff) sleep(ctx context.Context, longest time.Duration) {
	b.last = min(max(firstPause, 2*b.last), longest)
	_ = pause.For(ctx, b.last/2+rand.N(b.last/2)) // callers look at ctx themselves
}

// call makes one outside call under a deadline, and notes a failure.
func (j *job) call(ctx context.Context, step string, do func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := do(bounded)
	if err != nil && ctx.Err() == nil {
		j.failures.WithLabelValues(step).Inc()
		j.complain.Do(func() {
			j.log.Warn("a step failed and will be tried again", "step", step, "lane", j.lane, "shard", j.shard, "error", err)
		})
	}
	return err
}

// persist repeats a call until it succeeds or ctx ends.
func (j *job) persist(ctx context.Context, step string, do func(context.Context) error) error {
	for retry := (backoff{}); ; retry.sleep(ctx, longestRetryPause) {
		if err := j.call(ctx, step, do); err == nil || ctx.Err() != nil {
			return err
		}
	}
}
