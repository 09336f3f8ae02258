package inventory

import (
	"context"
	"errors"
	"math/rand/v2"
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
func sleep(ctx context.Context, d time.Duration) bool { return pause.For(ctx, d/2+rand.N(d)) == nil }

// Trim deletes what is past its retention. The tables take turns, so that a long
// trim of one does not let the others grow.
func (b *Backend) Trim(ctx context.Context) error {
	type table struct {
		trim      func(ctx context.Context, before, now time.Time) (more bool, err error)
		retention time.Duration
	}
	keep, now := b.config.Retention, b.config.Now()
	// Outcomes are kept a little longer than their retention. Otherwise an instance
	// with a slow clock could decide a request again after its outcome was deleted.
	trimOutcomes := func(ctx context.Context, before, _ time.Time) (bool, error) {
		return b.reserver.TrimOutcomes(ctx, before)
	}
	turns := []table{{trimOutcomes, keep.Outcomes + min(keep.Outcomes/10, maxClockMargin)}}
	if b.inventory != nil {
		turns = append(turns, table{b.inventory.TrimEvents, keep.Events}, table{b.inventory.TrimOrders, keep.Orders})
	}
	var errs []error
	for ; len(turns) > 0; turns = turns[1:] {
		more, err := query(ctx, b, capacity.Upkeep, func(ctx context.Context) (bool, error) {
			return turns[0].trim(ctx, now.Add(-turns[0].retention), now)
		})
		if err != nil {
			errs = append(errs, err)
		} else if more && sleep(ctx, trimRest) {
			turns = append(turns, turns[0])
		}
	}
	return errors.Join(errs...)
}
