package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
	"cartq/storedproc/rules"
)

// SQLite is the inventory in the embedded store. With one writer it needs no locks.
type SQLite struct {
	Store
	db                      *sqlite.DB
	carts, outcomes, events *sqlite.Table
	journal                 *journal
}

// OpenSQLite opens the inventory in db, making or migrating its tables.
func OpenSQLite(ctx context.Context, db *sqlite.DB) (*SQLite, error) {
	if err := db.Migrate(ctx, migrations, "migrations/sqlite", versionTable); err != nil {
		return nil, err
	}
	carts, cartsErr := db.OpenTable(ctx, "cartq_carts", "user_id", sqlite.LargeFilter)
	outcomes, outcomesErr := db.OpenTable(ctx, "cartq_outcomes", "request_id", sqlite.LargeFilter)
	events, eventsErr := db.OpenTable(ctx, "cartq_events", "user_id", sqlite.SmallFilter)
	journal, journalErr := openJournal(ctx, db)
	s := &SQLite{db: db, carts: carts, outcomes: outcomes, events: events, journal: journal}
	s.Store = Store{reader: db.Reader, dialect: s}
	return s, errors.Join(cartsErr, outcomesErr, eventsErr, journalErr)
}

// MayHaveDecided implements sqlite.Outcomes.
func (s *SQLite) MayHaveDecided(id string) bool { return s.outcomes.MayHave(id) }

// StatusItems implements sqlite.Outcomes.
func (s *SQLite) StatusItems(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	condition, args := s.outcomes.Match(ids)
	if condition == "" {
		return nil, nil
	}
	return collect(ctx, s.db.Lookups, func(rows *sql.Rows) (cart.StatusItem, error) {
		var a cart.Acceptance
		var outcome cart.Outcome
		var accepted, deadline int64
		err := rows.Scan(&a.ID, &a.Nonce, &accepted, &outcome.Reason, &outcome.SKU, &outcome.MayReturn,
			&a.Fingerprint, &a.UserID, &a.Source, &a.Lane, &deadline, &a.LineRevision)
		a.AcceptedAt, a.Deadline = fromMicros(accepted), fromMicros(deadline)
		return a.Decided(outcome), err
	}, `SELECT request_id, nonce, accepted_at, reason, sku, may_return, fingerprint, user_id, source, lane, deadline, line_revision
		FROM cartq_outcomes WHERE `+condition, args...)
}

func (s *SQLite) transact(ctx context.Context, _ rules.Scope, work func(schema.Querier) error) error {
	return s.db.Write(ctx, func(tx *sqlite.Tx) error { return work(tx) })
}

func (s *SQLite) snapshot(ctx context.Context) (*sql.Tx, error) { return s.reader.BeginTx(ctx, nil) }

func (*SQLite) forUpdate() string { return "" }
func (*SQLite) position() string  { return "instr" }
func (*SQLite) cartRow() string   { return "id" }

func (*SQLite) in(column string, values []string) (string, []any) {
	if len(values) == 1 { // a hot product: a list would cost a temporary table
		return column + " = $1", []any{values[0]}
	}
	// Values are checked text, which always encodes.
	list, _ := json.Marshal(values)
	return column + " IN (SELECT value FROM json_each($1))", []any{string(list)}
}

func (s *SQLite) cartsOf(userIDs []string) (string, []any) { return s.carts.Match(userIDs) }
func (s *SQLite) eventsOf(userID string) (string, []any)   { return s.events.Match([]string{userID}) }

func (s *SQLite) outcomesOf(requests []cart.Request) (string, []any) {
	return s.outcomes.Match(column(requests, func(r *cart.Request) string { return r.ID }))
}

func (s *SQLite) stockRestorer(ctx context.Context, q schema.Querier) (func(*rules.Product), error) {
	return s.journal.restorer(ctx, q)
}

func (s *SQLite) deleteCart(_ context.Context, q schema.Querier, c *rules.Cart) error {
	return s.carts.Delete(q.(*sqlite.Tx), c.UserID, c.Row)
}

func (s *SQLite) deleteEvents(_ context.Context, q schema.Querier, through int64) error {
	return s.events.DeleteThrough(q.(*sqlite.Tx), through)
}

func (s *SQLite) trimOutcomes(ctx context.Context, before time.Time) (more bool, err error) {
	return s.db.Trim(ctx, s.outcomes, "accepted_at", before)
}

// horizon is simply the newest event, as one writer commits them in order.
func (s *SQLite) horizon(ctx context.Context) (int64, error) {
	return schema.Value[int64](ctx, s.reader, "SELECT max(id) FROM cartq_events")
}
