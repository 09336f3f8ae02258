// Package postgres keeps the inventory in PostgreSQL, for any number of backends.
package postgres

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"cartq/pkg/postgres"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

//go:embed migrations/*.sql
var migrations embed.FS

// NoticeRestore must run on each new connection, before it writes an event, as a
// restore ends the old ones. Before the migration it does nothing.
const NoticeRestore = `DO $$ BEGIN
	IF to_regproc('cartq_notice_restore') IS NOT NULL THEN PERFORM cartq_notice_restore(); END IF;
END $$`

// searchQuery hides the SKU in an expression, so that the table is scanned. Going by
// the index would jump from page to page once products have come in several imports.
const searchQuery = `SELECT sku || '' AS found FROM cartq_product_search
	WHERE strpos(folded, $1) > 0 AND sku || '' >= $2 ORDER BY found LIMIT $3`

// Store is a store.Store.
type Store struct {
	sqlstore.Shared
	db           *postgres.DB
	knownHorizon atomic.Int64
}

// New returns the inventory in db, which was opened with NoticeRestore.
func New(db *postgres.DB) *Store {
	s := &Store{db: db}
	s.Shared = sqlstore.Shared{Pool: session{db}, Transact: s.transact, SearchQuery: searchQuery}
	return s
}

// Migrate makes or migrates the tables. Several instances may run it at once.
func (s *Store) Migrate(ctx context.Context) error {
	return s.db.Migrate(ctx, migrations, "migrations", sqlstore.VersionTable, sqlstore.FillSearch(7))
}

// IsDamage implements store.Store.
func (*Store) IsDamage(err error) bool {
	return errors.Is(err, store.ErrUnreadable) || hasCode(err, pgerrcode.DataCorrupted, pgerrcode.IndexCorrupted)
}

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, failure.Code)
}

// Holders implements store.Lists.
func (s *Store) Holders(ctx context.Context, skus []string, use func(*rules.Cart)) error {
	text, err := store.HolderText(skus)
	if err != nil {
		return err
	}
	return s.inSnapshot(ctx, func(snapshot session) error {
		return sqlstore.ReadCarts(ctx, snapshot, sqlstore.Leniently(use, func(error) {}), selectCarts+"WHERE strpos(record, $1) > 0", text)
	})
}

// Audit implements store.Lists.
func (s *Store) Audit(ctx context.Context) (rules.AuditReport, error) {
	audit := rules.NewAudit()
	err := s.inSnapshot(ctx, func(snapshot session) error { return sqlstore.Audit(ctx, snapshot, audit) })
	if s.IsDamage(err) {
		return audit.Abandon(err), nil
	}
	return audit.Report(), err
}

// inSnapshot runs read in a transaction that sees one moment, and may take long.
func (s *Store) inSnapshot(ctx context.Context, read func(session) error) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	// If this fails the pool drops the connection, which ends the transaction too.
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, "SET LOCAL statement_timeout = '10min'"); err != nil {
		return err
	}
	return read(session{tx})
}

// Events implements store.EventLog.
func (s *Store) Events(ctx context.Context, filter rules.EventFilter) ([]rules.Event, error) {
	if filter.UserID != "" {
		return sqlstore.ReadEvents(ctx, s.db, filter, "user_id <> ''") // the condition of its index
	}
	return sqlstore.ReadEvents(ctx, s.db, filter, "TRUE")
}

// EventHorizon implements store.EventLog.
func (s *Store) EventHorizon(ctx context.Context) (int64, error) {
	known := s.knownHorizon.Load()
	horizon, err := schema.Value[int64](ctx, s.db, "SELECT cartq_event_horizon($1)", known)
	if err == nil {
		s.knownHorizon.CompareAndSwap(known, horizon)
	}
	return horizon, err
}

// DueCarts implements store.Upkeep.
func (s *Store) DueCarts(ctx context.Context, after, now time.Time) ([]store.Due, error) {
	return sqlstore.DueCarts.Read(ctx, s.db, after, now)
}

// DueOrders implements store.Upkeep.
func (s *Store) DueOrders(ctx context.Context, after, now time.Time) ([]store.Due, error) {
	return sqlstore.DueOrders.Read(ctx, s.db, after, now)
}

// SummarizeEvents implements store.Upkeep.
func (s *Store) SummarizeEvents(ctx context.Context) (more bool, err error) {
	return s.SummarizeEventsWith(ctx, s.EventHorizon)
}

// TrimEvents implements store.Upkeep.
func (s *Store) TrimEvents(ctx context.Context, before, now time.Time) (more bool, err error) {
	return s.TrimEventsWith(ctx, before, now, func(tx sqlstore.Tx, through int64) error {
		return tx.Exec("DELETE FROM cartq_events WHERE id <= $1", through)
	})
}

// TrimOutcomes implements store.Upkeep.
func (s *Store) TrimOutcomes(ctx context.Context, before, _ time.Time) (more bool, err error) {
	more, err = s.trim(ctx, "cartq_outcomes", "accepted_at", before)
	moreCalls, callsErr := s.trim(ctx, "cartq_calls", "at", before)
	return more || moreCalls, errors.Join(err, callsErr)
}

func (s *Store) trim(ctx context.Context, table, timeColumn string, before time.Time) (more bool, err error) {
	deleted, err := schema.Value[int](ctx, s.db, `WITH deleted AS (
		DELETE FROM `+table+` WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM `+table+` WHERE `+timeColumn+` < $1 LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1
		) SELECT count(*) FROM deleted`, store.Micros(before), sqlstore.TrimRows)
	return deleted == sqlstore.TrimRows, err
}
