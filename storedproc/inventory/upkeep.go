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
	"cartq/storedproc/rules"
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
	chores.Go(func() { b.capacity.Run(ctx) })
	chores.Go(func() { b.repeat(ctx, "lapsing holds and orders", lapseInterval, b.Lapse) })
	chores.Go(func() { b.repeat(ctx, "trimming", trimInterval, b.Trim) })
	chores.Wait()
	return nil
}

func (b *Backend) migrate(ctx context.Context) error {
	var warnedAt time.Time
	for b.config.Migrate != nil {
		attempt, cancel := context.WithTimeout(ctx, wire.LongTimeout)
		err := b.config.Migrate(attempt)
		cancel()
		if err == nil || errors.Is(err, schema.ErrNewer) || errors.Is(err, schema.ErrRefused) {
			return err
		}
		if time.Since(warnedAt) > warningEvery && ctx.Err() == nil {
			warnedAt = time.Now()
			b.config.Log.Warn("waiting for the database", "error", err)
		}
		if !sleep(ctx, migrateRetry) {
			break
		}
	}
	return nil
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

// Lapse releases the holds and cancels the unpaid orders that are overdue.
func (b *Backend) Lapse(ctx context.Context) error {
	for more := b.inventory != nil; more && ctx.Err() == nil; {
		var carts, orders []string
		err := b.capacity.Do(ctx, capacity.Upkeep, callTimeout, func(ctx context.Context) error {
			var cartsErr, ordersErr error
			carts, cartsErr = b.inventory.lapseCarts(ctx)
			orders, ordersErr = b.inventory.lapseOrders(ctx)
			return errors.Join(cartsErr, ordersErr)
		})
		if err != nil {
			return err
		}
		more = len(carts)+len(orders) > 0
	}
	return nil
}

func (v *inventory) lapseCarts(ctx context.Context) (userIDs []string, err error) {
	if userIDs, err = v.DueCarts(ctx, v.now()); err != nil || len(userIDs) == 0 {
		return nil, err
	}
	return userIDs, v.update(ctx, rules.Scope{Users: userIDs, WholeCarts: true}, func(state *rules.State) error {
		for _, userID := range userIDs {
			state.Lapse(userID)
		}
		return nil
	})
}

func (v *inventory) lapseOrders(ctx context.Context) (ids []string, err error) {
	if ids, err = v.DueOrders(ctx, v.now()); err != nil || len(ids) == 0 {
		return nil, err
	}
	return ids, v.update(ctx, rules.Scope{Orders: ids}, func(state *rules.State) error {
		for _, o := range state.Orders {
			state.LapseOrder(o)
		}
		return nil
	})
}

// Trim deletes what is past its retention. The tables take turns, so that a long
// trim of one does not let the others grow.
func (b *Backend) Trim(ctx context.Context) error {
	type table struct {
		trim      func(context.Context, time.Time) (more bool, err error)
		retention time.Duration
	}
	keep, now := b.config.Retention, b.config.Now()
	// Outcomes are kept a little longer than their retention. Otherwise an instance
	// with a slow clock could decide a request again after its outcome was deleted.
	turns := []table{{b.reserver.TrimOutcomes, keep.Outcomes + min(keep.Outcomes/10, maxClockMargin)}}
	if b.inventory != nil {
		turns = append(turns, table{b.inventory.TrimEvents, keep.Events}, table{b.inventory.TrimOrders, keep.Orders})
	}
	var errs []error
	for ; len(turns) > 0; turns = turns[1:] {
		more, err := query(ctx, b, capacity.Upkeep, func(ctx context.Context) (bool, error) {
			return turns[0].trim(ctx, now.Add(-turns[0].retention))
		})
		if err != nil {
			errs = append(errs, err)
		} else if more && sleep(ctx, trimRest) {
			turns = append(turns, turns[0])
		}
	}
	return errors.Join(errs...)
}
