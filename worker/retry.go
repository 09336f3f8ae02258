package worker

import (
	"context"
	"time"

	"cartq/pkg/pause"
)

var (
	retryBackoff = pause.Backoff{First: 2 * time.Millisecond, Longest: 750 * time.Millisecond}
	// roomBackoff is short, as room that goes unused under a cap is lost.
	roomBackoff = pause.Backoff{First: 2 * time.Millisecond, Longest: 40 * time.Millisecond}
)

// call makes one outside call under a deadline, and notes a failure.
func (j *job) call(ctx context.Context, step string, do func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := do(bounded)
	if err != nil && ctx.Err() == nil {
		j.failures.WithLabelValues(step).Inc()
		j.complain.Do(func() {
			j.cfg.Cluster.Log.Warn("a step failed and will be tried again", "step", step, "lane", j.lane, "shard", j.shard, "error", err)
		})
	}
	return err
}

// persist repeats a call until it succeeds or ctx ends.
func (j *job) persist(ctx context.Context, step string, do func(context.Context) error) error {
	for failures := 1; ; failures++ {
		if err := j.call(ctx, step, do); err == nil || ctx.Err() != nil {
			return err
		}
		_ = pause.For(ctx, retryBackoff.After(failures)) // the next call reports a stop
	}
}
