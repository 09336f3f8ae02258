// Package sqlite keeps the inventory in the embedded database of `cartq serve`.
// That has one writer, so nothing here takes a lock.
package sqlite

import (
	"context"
	"embed"
	"errors"
	"time"

	"cartq/pkg/schema"
	embedded "cartq/pkg/sqlite"
	"cartq/pkg/sqlite/keyindex"
	"cartq/storedproc/rules"
	"cartq/storedproc/store/sqlstore"
)

//go:embed migrations/*.sql
var migrations embed.FS

const searchQuery = "SELECT sku FROM cartq_product_search WHERE instr(folded, $1) AND sku >= $2 ORDER BY sku LIMIT $3"

// Store is a store.Store.
type Store struct {
	sqlstore.Shared
	db                                      *embedded.DB
	carts, outcomes, events, entries, calls *embedded.Table
	journal                                 *journal
}

// Open opens the inventory in db, making or migrating its tables.
func Open(ctx context.Context, db *embedded.DB) (*Store, error) {
	isNew := version(ctx, db.Reader) == 0
	if err := db.Migrate(ctx, migrations, "migrations", sqlstore.VersionTable, sqlstore.FillSearch(7)); err != nil {
		return nil, err
	}
	carts, cartsErr := db.OpenTable(ctx, "cartq_carts", "user_id", keyindex.LargeFilter)
	outcomes, outcomesErr := db.OpenTable(ctx, "cartq_outcomes", "request_ids", keyindex.LargeFilter)
	events, eventsErr := db.OpenTable(ctx, "cartq_events", "user_id", keyindex.SmallFilter)
	entries, entriesErr := db.OpenTable(ctx, "cartq_entries", "user_id", keyindex.LargeFilter)
	calls, callsErr := db.OpenTable(ctx, "cartq_calls", "call_id", keyindex.LargeFilter)
	journal, journalErr := openJournal(ctx, db)
	if err := errors.Join(cartsErr, outcomesErr, eventsErr, entriesErr, callsErr, journalErr); err != nil {
		return nil, err
	}
	s := &Store{db: db, carts: carts, outcomes: outcomes, events: events, entries: entries, calls: calls, journal: journal}
	s.Shared = sqlstore.Shared{Pool: session{db.Reader, s}, Transact: s.transact, SearchQuery: searchQuery}
	return s, s.noticeRestore(ctx, isNew)
}

// version is 0 in a database that holds no inventory, and so no table of its versions.
func version(ctx context.Context, q schema.Querier) int {
	latest, _ := schema.Value[int](ctx, q, "SELECT max(version_id) FROM "+sqlstore.VersionTable)
	return latest
}

// UpdatesPerCommit implements store.SharedCommits. More would make each commit, which
// add-to-cart waits for too, longer for little gain.
func (*Store) UpdatesPerCommit() int { return 16 }

func (s *Store) transact(ctx context.Context, _ []string, work func(sqlstore.Tx) error) error {
	return s.db.Write(ctx, func(tx *embedded.Tx) error { return work(transaction{session{tx, s}, tx}) })
}

// noticeRestore runs at every start, as the file may have been put back from a copy
// of any kind. It moves the next event ID to the clock's microseconds. IDs are drawn
// more slowly than those pass, so that is beyond every ID of a history that was undone.
func (s *Store) noticeRestore(ctx context.Context, isNew bool) error {
	return s.db.Write(ctx, func(tx *embedded.Tx) error {
		if !isNew {
			s.events.SkipTo(tx, time.Now().UnixMicro())
		}
		if restored, err := tx.TakeBackupMark(); err != nil || !restored {
			return err
		}
		return sqlstore.Save(ctx, transaction{session{tx, s}, tx}, &rules.Changes{Tasks: []rules.Task{{Kind: rules.PauseLanes, DueAt: time.UnixMicro(1)}}})
	})
}

// Events implements store.EventLog.
func (s *Store) Events(ctx context.Context, filter rules.EventFilter) ([]rules.Event, error) {
	if filter.UserID == "" {
		return sqlstore.ReadEvents(ctx, s.Pool, filter, "TRUE")
	}
	condition, args, err := s.events.Match(ctx, s.db.Lookups, []string{filter.UserID})
	if condition == "" {
		return nil, err
	}
	return sqlstore.ReadEvents(ctx, s.Pool, filter, condition, args...)
}

// EventHorizon is simply the newest event, as one writer commits them in order.
func (s *Store) EventHorizon(ctx context.Context) (int64, error) {
	return schema.Value[int64](ctx, s.db.Lookups, "SELECT max(id) FROM cartq_events")
}

// SummarizeEvents implements store.Upkeep.
func (s *Store) SummarizeEvents(ctx context.Context) (more bool, err error) {
	return s.SummarizeEventsWith(ctx, s.EventHorizon)
}

// TrimEvents implements store.Upkeep.
func (s *Store) TrimEvents(ctx context.Context, before, now time.Time) (more bool, err error) {
	return s.TrimEventsWith(ctx, before, now, func(tx sqlstore.Tx, through int64) error {
		return s.events.DeleteThrough(tx.(transaction).writer, through)
	})
}

// TrimOutcomes implements store.Upkeep.
func (s *Store) TrimOutcomes(ctx context.Context, before, now time.Time) (more bool, err error) {
	more, err = s.db.Trim(ctx, s.outcomes, trimmedOutcomeRows, "accepted_at", before, now)
	moreCalls, callsErr := s.db.Trim(ctx, s.calls, sqlstore.TrimRows, "at", before, now)
	return more || moreCalls, errors.Join(err, callsErr)
}
