package sqlite

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"cartq/pkg/pause"
	"cartq/pkg/schema"
)

// A sweep holds up the writer, so it takes one bucket at a time: about two
// minutes for a whole table.
const sweepInterval = 250 * time.Millisecond

// Trim deletes up to a number of a table's oldest rows, if their timeColumn is before
// a time, and reports whether more may be left.
func (db *DB) Trim(ctx context.Context, t *Table, rows int, timeColumn string, before, now time.Time) (more bool, err error) {
	through, more, err := schema.ExpiredPrefix(ctx, db.Reader, t.name, timeColumn, before, now, rows)
	if err != nil || through == 0 {
		return false, err
	}
	return more, db.Write(ctx, func(tx *Tx) error { return t.DeleteThrough(tx, through) })
}

// Run trims old status items, and tends the tables' keys and filters, until ctx ends.
func (db *DB) Run(ctx context.Context, statuses *Statuses, log *slog.Logger) error {
	if statuses.lost != nil {
		log.Error("the store is damaged, and a request that was waiting is lost", "error", statuses.lost)
	}
	var checkpoints sync.WaitGroup
	defer checkpoints.Wait()
	checkpoints.Go(func() { db.checkpoint(ctx) })
	for pause.For(ctx, sweepInterval) == nil {
		if err := errors.Join(statuses.Trim(ctx), db.tendIndexes(ctx)); err != nil && ctx.Err() == nil {
			log.Warn("tidying the store failed, and will be tried again", "error", err)
		}
	}
	return nil
}

// checkpoint copies the log into the database beside a busy writer. The writer's
// own checkpoints, during which nothing commits, then have little left to copy.
func (db *DB) checkpoint(ctx context.Context) {
	const interval, busyCommits = 50 * time.Millisecond, 25
	for pause.For(ctx, interval) == nil {
		if db.commits.Load() >= busyCommits {
			db.commits.Store(0)
			// What fails here fails in the writer's checkpoint too, and is reported there.
			_, _ = db.pool.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
		}
	}
}

// tendIndexes sweeps one bucket of each table, and renews filters for a tenth of an interval.
func (db *DB) tendIndexes(ctx context.Context) error {
	db.mu.Lock()
	tables := db.tables
	db.mu.Unlock()
	errs := []error{db.Write(ctx, func(tx *Tx) (err error) {
		for _, t := range tables {
			err = errors.Join(err, t.Sweep(tx))
		}
		return err
	})}
	until := time.Now().Add(sweepInterval / 10)
	for _, t := range tables {
		var err error
		for more := true; more && time.Now().Before(until); {
			more, err = t.RenewFilter(ctx, db.Reader)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
