// Package sqlite keeps the inventory in the embedded database of `cartq serve`.
// That has one writer, so nothing here takes a lock.
package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	embedded "cartq/pkg/sqlite"
	"cartq/pkg/sqlite/keyindex"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

//go:embed migrations/*.sql
var migrations embed.FS

const searchQuery = "SELECT sku FROM cartq_product_search WHERE instr(folded, $1) AND sku >= $2 ORDER BY sku LIMIT $3"

// Store is a store.Store.
type Store struct {
	sqlstore.Shared
	db                               *embedded.DB
	carts, outcomes, events, entries *embedded.Table
	journal                          *journal
}

// Open opens the inventory in db, making or migrating its tables.
func Open(ctx context.Context, db *embedded.DB) (*Store, error) {
	isNew := version(ctx, db.Reader) == 0
	if err := db.Migrate(ctx, migrations, "migrations", sqlstore.VersionTable, sqlstore.FillSearch(7)); err != nil {
		return nil, err
	}
	carts, cartsErr := db.OpenTable(ctx, "cartq_carts", "user_id", keyindex.LargeFilter)
	outcomes, outcomesErr := db.OpenTable(ctx, "cartq_outcomes", "request_id", keyindex.LargeFilter)
	events, eventsErr := db.OpenTable(ctx, "cartq_events", "user_id", keyindex.SmallFilter)
	entries, entriesErr := db.OpenTable(ctx, "cartq_entries", "user_id", keyindex.LargeFilter)
	journal, journalErr := openJournal(ctx, db)
	if err := errors.Join(cartsErr, outcomesErr, eventsErr, entriesErr, journalErr); err != nil {
		return nil, err
	}
	s := &Store{db: db, carts: carts, outcomes: outcomes, events: events, entries: entries, journal: journal}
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
func (*Store) UpdatesPerCommit() int { return 8 }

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

// MayHaveDecided implements the embedded database's Outcomes.
func (s *Store) MayHaveDecided(id string) bool { return s.outcomes.MayHave(id) }

// StatusItems implements the embedded database's Outcomes.
func (s *Store) StatusItems(ctx context.Context, ids []string) (decided []cart.StatusItem, err error) {
	condition, args := s.outcomes.Match(ids)
	if condition == "" {
		return nil, nil
	}
	err = schema.Each(ctx, s.db.Lookups, func(rows *sql.Rows) error {
		var a cart.Acceptance
		var outcome cart.Outcome
		var accepted, deadline int64
		err := rows.Scan(&a.ID, &a.Nonce, &accepted, &outcome.Reason, &outcome.SKU, &outcome.MayReturn,
			&a.Fingerprint, &a.UserID, &a.Source, &a.Lane, &deadline, &a.LineRevision, &outcome.DrawID)
		a.AcceptedAt, a.Deadline = store.FromMicros(accepted), store.FromMicros(deadline)
		decided = append(decided, a.Decided(outcome))
		return err
	}, `SELECT request_id, nonce, accepted_at, reason, sku, may_return, fingerprint, user_id, source, lane, deadline, line_revision, draw_id
		FROM cartq_outcomes WHERE `+condition, args...)
	return decided, err
}

// Events implements store.EventLog.
func (s *Store) Events(ctx context.Context, filter rules.EventFilter) ([]rules.Event, error) {
	if filter.UserID == "" {
		return sqlstore.ReadEvents(ctx, s.Pool, filter, "TRUE")
	}
	condition, args := s.events.Match([]string{filter.UserID})
	if condition == "" {
		return nil, nil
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
	more, err = s.db.Trim(ctx, s.outcomes, "accepted_at", before, now)
	moreCalls, callsErr := s.TrimCalls(ctx, before)
	return more || moreCalls, errors.Join(err, callsErr)
}
