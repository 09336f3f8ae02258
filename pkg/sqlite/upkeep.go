package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"cartq/pkg/pause"
	"cartq/pkg/schema"
)

// A sweep holds up the writer, so it takes one bucket at a time: about two
// minutes for a whole table.
const sweepInterval = 250 * time.Millisecond

// flush writes whole buckets until no more than maxUnflushed keys are in memory only.
func (t *Table) flush(tx *Tx) error {
	if t.unflushed <= t.maxUnflushed {
		return nil
	}
	tx.OnEnd(t.endFlush)
	for left := t.unflushed; left > t.maxUnflushed && t.flushing < bucketCount; t.flushing++ {
		b := &t.buckets[(t.nextFlush+t.flushing)%bucketCount]
		if b.damaged {
			continue
		}
		entries := slices.Clone(b.unflushed)
		left -= len(entries)
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.row <= t.trimmed })
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.hash, b.hash) })
		err := tx.Insert("INSERT OR IGNORE INTO "+t.keys, len(entries), func(values []any, i int) []any {
			return append(values, entries[i].hash, entries[i].row)
		})
		if b.damaged = IsDamage(err); b.damaged {
			return ErrRunAgain
		} else if err != nil {
			return err
		}
	}
	indexed := t.lastID
	for i := range t.buckets {
		if entries := t.buckets[i].unflushed; len(entries) > 0 {
			indexed = min(indexed, entries[0].row-1)
		}
	}
	return tx.Exec("UPDATE cartq_tables SET indexed_through = ? WHERE name = ?", indexed, t.name)
}

// endFlush drops the flushed keys from memory, but only once readers can see them on disk.
func (t *Table) endFlush(committed bool) {
	if committed {
		t.mu.Lock()
		for range t.flushing {
			if b := &t.buckets[t.nextFlush]; !b.damaged {
				t.unflushed -= len(b.unflushed)
				b.unflushed = nil
				b.flushes++
			}
			t.nextFlush = (t.nextFlush + 1) % bucketCount
		}
		t.mu.Unlock()
	}
	t.flushing = 0
}

// Trim deletes some of a table's oldest rows, if their timeColumn is before a
// time, and reports whether more may be left.
func (db *DB) Trim(ctx context.Context, t *Table, timeColumn string, before, now time.Time) (more bool, err error) {
	const rows = 2000 // a few milliseconds of the writer's time
	through, more, err := schema.ExpiredPrefix(ctx, db.Reader, t.name, timeColumn, before, now, rows)
	if err != nil || through == 0 {
		return false, err
	}
	return more, db.Write(ctx, func(tx *Tx) error { return t.DeleteThrough(tx, through) })
}

// Run trims old status items, and tends the tables' keys and filters, until ctx ends.
func (db *DB) Run(ctx context.Context, statuses *Statuses, log *slog.Logger) error {
	var checkpoints sync.WaitGroup
	defer checkpoints.Wait()
	checkpoints.Go(func() { db.checkpoint(ctx) })
	for pause.For(ctx, sweepInterval) == nil {
		if err := errors.Join(statuses.Trim(ctx), db.sweep(ctx), db.renewFilters(ctx)); err != nil && ctx.Err() == nil {
			log.Warn("tidying the store failed, and will be tried again", "error", err)
		}
	}
	return nil
}

// checkpoint copies the log into the database beside a busy writer. The writer's
// own checkpoints, during which nothing commits, then have little left to copy.
func (db *DB) checkpoint(ctx context.Context) {
	const interval, busyCommits = 50 * time.Millisecond, 10
	for pause.For(ctx, interval) == nil {
		if db.commits.Load() >= busyCommits {
			db.commits.Store(0)
			// What fails here fails in the writer's checkpoint too, and is reported there.
			_, _ = db.pool.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
		}
	}
}

// renewFilters works for at most a tenth of each interval.
func (db *DB) renewFilters(ctx context.Context) (err error) {
	db.mu.Lock()
	tables := db.tables
	db.mu.Unlock()
	until := time.Now().Add(sweepInterval / 10)
	for _, t := range tables {
		for more := true; more && err == nil && time.Now().Before(until); {
			more, err = t.renewFilter(ctx, db.Reader)
		}
	}
	return err
}

func (db *DB) sweep(ctx context.Context) error {
	// Read outside the writer, so that a trim counts only once it is committed.
	trimmed := map[string]int64{}
	err := schema.Each(ctx, db.Reader, func(rows *sql.Rows) error {
		var name string
		var through int64
		err := rows.Scan(&name, &through)
		trimmed[name] = through
		return err
	}, "SELECT name, trimmed_through FROM cartq_tables")
	if err != nil {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		for _, t := range db.tables {
			t.trimmed = max(t.trimmed, trimmed[t.name])
			if err := t.sweepNext(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// sweepNext deletes a bucket's keys of trimmed rows, if a fifth are dead.
func (t *Table) sweepNext(tx *Tx) error {
	b := &t.buckets[t.nextSweep]
	first, last := hashRange(t.nextSweep)
	t.nextSweep = (t.nextSweep + 1) % bucketCount
	if 4*(t.trimmed-b.sweptThrough) <= t.lastID-t.trimmed {
		return nil
	}
	if err := tx.Exec("DELETE FROM "+t.keys+" WHERE hash BETWEEN ? AND ? AND row <= ?", first, last, t.trimmed); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	b.sweptThrough, b.filterRoom = t.trimmed, 0
	return nil
}
