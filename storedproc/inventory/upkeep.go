package inventory

import (
	"context"
	"errors"
	"sync"
	"time"

	"cartq/pkg/pause"
	"cartq/pkg/schema"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
)

const (
	// A lapsed hold is back on sale within two seconds. lapseInterval leaves most
	// of that time for the work itself.
	lapseInterval = 250 * time.Millisecond
	trimInterval  = time.Second
	// trimRest lets other work have the database between the steps of a long trim.
	trimRest       = 10 * time.Millisecond
	migrateRetry   = 500 * time.Millisecond
	warningEvery   = 10 * time.Second
	maxClockMargin = time.Minute
)

// Run does the backend's own work until ctx ends. It waits for a database that
// is not up yet, and fails only for one that trying again cannot make usable.
func (b *Backend) Run(ctx context.Context) error {
	context.AfterFunc(ctx, func() { close(b.stopping) })
	if err := b.migrate(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	var chores sync.WaitGroup
	sharing, stopSharing := context.WithCancel(context.WithoutCancel(ctx))
	chores.Go(func() { b.capacity.Run(sharing) })
	chores.Go(func() {
		defer stopSharing()
		if <-ctx.Done(); b.config.AwaitDrain != nil {
			b.config.AwaitDrain()
		}
	})
	chores.Go(func() { b.repeat(ctx, "lapsing holds and orders", lapseInterval, b.Lapse) })
	chores.Go(func() { b.repeat(ctx, "trimming", trimInterval, b.Trim) })
	if b.inventory != nil {
		chores.Go(func() { b.Webhooks.Run(ctx) })
		chores.Go(func() { b.runDraws(ctx) })
		chores.Go(func() { b.repeat(ctx, "summarizing events", trimInterval, b.summarizeEvents) })
		chores.Go(func() { b.repeat(ctx, "looking for a restore", trimInterval, b.pauseIfRestored) })
		chores.Go(func() {
			b.repeat(ctx, "releasing surplus holds", trimInterval, func(ctx context.Context) error {
				return b.releaseDueHolds(ctx, capacity.Upkeep, b.config.Now())
			})
		})
	}
	chores.Wait()
	return nil
}

func (b *Backend) migrate(ctx context.Context) error {
	var warnedAt time.Time
	for {
		attempt, cancel := context.WithTimeout(ctx, wire.LongTimeout)
		err := b.prepare(attempt)
		cancel()
		if err == nil || errors.Is(err, schema.ErrNewer) || errors.Is(err, schema.ErrRefused) {
			return err
		}
		if time.Since(warnedAt) > warningEvery && ctx.Err() == nil {
			warnedAt = time.Now()
			b.config.Log.Warn("waiting for the database", "error", err)
		}
		if !sleep(ctx, migrateRetry) {
			return nil
		}
	}
}

// prepare is what must be done before the first request is decided.
func (b *Backend) prepare(ctx context.Context) (err error) {
	if b.config.Migrate != nil {
		err = b.config.Migrate(ctx)
	}
	if err != nil || b.inventory == nil {
		return err
	}
	return errors.Join(b.pauseIfRestored(ctx), b.registerWebhooks(ctx))
}

// repeat runs a chore until ctx ends. Every instance runs every chore, because
// it does no harm when two run the same one at once.
func (b *Backend) repeat(ctx context.Context, name string, interval time.Duration, chore func(context.Context) error) {
	for sleep(ctx, interval) {
		if b.Ready(ctx) != nil {
			continue
		}
		if err := chore(ctx); err != nil && ctx.Err() == nil {
			b.config.Log.Warn(name+" failed, and will be tried again", "error", err)
		}
	}
}

// sleep waits for about d, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool { return pause.For(ctx, pause.Jitter(d)) == nil }

// upkeepStep does a bounded part of some work, and reports whether more may be left.
type upkeepStep func(context.Context) (more bool, err error)

// takeTurns runs the steps under the caps, one after another and round again, until
// each has finished or failed. A step that has more to do is followed by rest, if any.
func (b *Backend) takeTurns(ctx context.Context, rest time.Duration, steps ...upkeepStep) error {
	var errs []error
	for ; len(steps) > 0 && ctx.Err() == nil; steps = steps[1:] {
		more, err := query(ctx, b, capacity.Upkeep, steps[0])
		if err != nil {
			errs = append(errs, err)
		} else if more && (rest == 0 || sleep(ctx, rest)) {
			steps = append(steps, steps[0])
		}
	}
	return errors.Join(errs...)
}

// Trim deletes what is past its retention. The tables take turns, so that a long
// trim of one does not let the others grow.
func (b *Backend) Trim(ctx context.Context) error {
	keep, now := b.config.Retention, b.config.Now()
	// Outcomes are kept a little longer than their retention. Otherwise an instance
	// with a slow clock could decide a request again after its outcome was deleted.
	keep.Outcomes += min(keep.Outcomes/10, maxClockMargin)
	outcomes := func(ctx context.Context) (bool, error) { return b.reserver.TrimOutcomes(ctx, now.Add(-keep.Outcomes)) }
	if b.inventory == nil {
		return b.takeTurns(ctx, trimRest, outcomes)
	}
	return b.takeTurns(ctx, trimRest, outcomes,
		func(ctx context.Context) (bool, error) {
			return b.inventory.TrimEvents(ctx, now.Add(-keep.Events), now)
		},
		func(ctx context.Context) (bool, error) {
			return b.inventory.TrimOrders(ctx, now.Add(-keep.Orders), now)
		},
	)
}
