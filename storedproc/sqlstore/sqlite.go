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
}

// OpenSQLite opens the inventory in db, making or migrating its tables.
func OpenSQLite(ctx context.Context, db *sqlite.DB) (*SQLite, error) {
	if err := db.Migrate(ctx, migrations, "migrations/sqlite", versionTable); err != nil {
		return nil, err
	}
	carts, cartsErr := db.OpenTable(ctx, "cartq_carts", "user_id")
	outcomes, outcomesErr := db.OpenTable(ctx, "cartq_outcomes", "request_id")
	events, eventsErr := db.OpenTable(ctx, "cartq_events", "user_id")
	s := &SQLite{db: db, carts: carts, outcomes: outcomes, events: events}
	s.Store = Store{reader: db.Reader, dialect: s}
	return s, errors.Join(cartsErr, outcomesErr, eventsErr)
}

// Tickets is a sqlite.Outcomes: the final tickets of the requests decided here.
func (s *SQLite) Tickets(ctx context.Context, ids []string) ([]cart.Ticket, error) {
	condition, args := s.outcomes.Match(ids)
	if condition == "" {
		return nil, nil
	}
	return collect(ctx, s.reader, func(rows *sql.Rows) (cart.Ticket, error) {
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
	// Values are checked text, which always encodes.
	list, _ := json.Marshal(values)
	return column + " IN (SELECT value FROM json_each($1))", []any{string(list)}
}

func (s *SQLite) cartsOf(userIDs []string) (string, []any) { return s.carts.Match(userIDs) }
func (s *SQLite) eventsOf(userID string) (string, []any)   { return s.events.Match([]string{userID}) }

func (s *SQLite) outcomesOf(requests []cart.Request) (string, []any) {
	return s.outcomes.Match(column(requests, func(r *cart.Request) string { return r.ID }))
}

func (s *SQLite) apply(_ context.Context, q schema.Querier, changes *rules.Changes) error {
	tx := q.(*sqlite.Tx)
	var err error
	run := func(query string, args ...any) {
		if err == nil {
			err = tx.Exec(query, args...)
		}
	}
	for _, products := range [][]*rules.Product{changes.NewProducts, changes.Products} {
		for _, p := range products {
			run("INSERT OR REPLACE INTO cartq_products VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
				p.SKU, p.Name, int64(p.UnitPrice), p.PerUserLimit, p.LimitGroup, p.HoldSeconds,
				micros(p.SaleStartsAt), micros(p.SaleEndsAt), p.Stock.OnHand, p.Stock.Held, p.Stock.Locked, p.Stock.Paid)
		}
	}
	for _, c := range changes.Carts {
		lines, encodeErr := encodeLines(c)
		if encodeErr != nil {
			return encodeErr
		}
		if c.Row == 0 {
			run("INSERT INTO cartq_carts VALUES (?, ?, ?, ?, ?)", s.carts.NewID(tx, c.UserID), c.UserID, c.Version, micros(c.DueAt()), lines)
		} else {
			run("UPDATE cartq_carts SET version = ?, due_at = ?, lines = ? WHERE id = ?", c.Version, micros(c.DueAt()), lines, c.Row)
		}
	}
	for _, p := range changes.Purchases {
		run("INSERT INTO cartq_purchases VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET quantity = quantity + excluded.quantity", p.UserID, p.SKU, p.Delta)
		if p.Delta < 0 {
			run("DELETE FROM cartq_purchases WHERE user_id = ? AND sku = ? AND quantity = 0", p.UserID, p.SKU)
		}
	}
	for i := range changes.Outcomes {
		t := &changes.Outcomes[i]
		run("INSERT INTO cartq_outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			s.outcomes.NewID(tx, t.ID), t.ID, t.Nonce, micros(t.AcceptedAt), string(t.Outcome.Reason), t.Outcome.SKU, t.Outcome.MayReturn,
			t.Fingerprint, t.UserID, t.Source, string(t.Lane), micros(t.Deadline), t.LineRevision)
	}
	for i := range changes.Events {
		e := &changes.Events[i]
		run("INSERT INTO cartq_events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			s.events.NewID(tx, e.UserID), micros(e.At), string(e.Type), e.SKU, e.UserID, e.OrderID, e.RequestID, e.Quantity, e.Delta, e.Reason)
	}
	return err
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
