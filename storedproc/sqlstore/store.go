// Package sqlstore keeps the inventory in SQLite or PostgreSQL. It only locks,
// loads and applies; package rules decides.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"strconv"
	"strings"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

//go:embed migrations
var migrations embed.FS

const versionTable = "cartq_inventory_version"

// Store is the inventory on one database.
type Store struct {
	reader  *sql.DB
	dialect dialect
}

// dialect is what the two databases do differently. A condition that it returns
// numbers its arguments from $1, and is empty when no row can match.
type dialect interface {
	// transact runs work in a write transaction that has locked the scope's
	// users. It may run work more than once.
	transact(ctx context.Context, scope rules.Scope, work func(schema.Querier) error) error
	// snapshot starts a read transaction that may run long.
	snapshot(ctx context.Context) (*sql.Tx, error)
	// forUpdate is the clause that locks the rows of a SELECT.
	forUpdate() string
	// position is the function that finds one text in another.
	position() string
	// cartRow is the column that is Cart.Row.
	cartRow() string

	in(column string, values []string) (condition string, args []any)
	cartsOf(userIDs []string) (condition string, args []any)
	outcomesOf(requests []cart.Request) (condition string, args []any)
	// eventsOf may match other users' events too.
	eventsOf(userID string) (condition string, args []any)
	// stockRestorer returns what gives the products of q's next query their true
	// stock, where a row's can be behind.
	stockRestorer(ctx context.Context, q schema.Querier) (func(*rules.Product), error)

	// apply writes what comes in large batches: products, carts, purchases,
	// outcomes and events.
	apply(ctx context.Context, q schema.Querier, changes *rules.Changes) error
	deleteCart(ctx context.Context, q schema.Querier, c *rules.Cart) error
	deleteEvents(ctx context.Context, q schema.Querier, through int64) error
	trimOutcomes(ctx context.Context, before time.Time) (more bool, err error)
	// horizon is an event ID at or below which no event can appear any more.
	horizon(ctx context.Context) (int64, error)
}

// Update locks and loads a scope, runs rule on it, and commits its changes. If
// rule fails nothing changes. It may be run more than once.
func (s *Store) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	holders, err := s.findHolders(ctx, scope.HoldersOf)
	if err != nil {
		return err
	}
	var refusal error
	err = s.dialect.transact(ctx, scope, func(q schema.Querier) error {
		scope, err := holders.widen(ctx, s.dialect, q, scope)
		if err != nil {
			return err
		}
		state, err := loader{q, s.dialect, s.dialect.forUpdate()}.load(ctx, scope)
		if err != nil {
			return err
		}
		// A refusal must not roll back: on SQLite the transaction has neighbours.
		if refusal = rule(state); refusal != nil || state.Changes().Empty() {
			return nil
		}
		return s.apply(ctx, q, state.Changes())
	})
	if err != nil {
		return err
	}
	return refusal
}

// Read loads a scope without locking it.
func (s *Store) Read(ctx context.Context, scope rules.Scope) (*rules.State, error) {
	return loader{s.reader, s.dialect, ""}.load(ctx, scope)
}

func (s *Store) apply(ctx context.Context, q schema.Querier, changes *rules.Changes) error {
	for _, sku := range changes.DeletedProducts {
		if err := exec(ctx, q, "DELETE FROM cartq_products WHERE sku = $1", sku); err != nil {
			return err
		}
	}
	for _, c := range changes.DeletedCarts {
		if err := s.dialect.deleteCart(ctx, q, c); err != nil {
			return err
		}
	}
	if err := putOrders(ctx, q, changes.Orders); err != nil {
		return err
	}
	if call := changes.Call; call != nil {
		err := exec(ctx, q, "INSERT INTO cartq_calls VALUES ($1, $2, $3, $4)", call.ID, call.Fingerprint, micros(call.At), call.Answer)
		if err != nil {
			return err
		}
	}
	return s.dialect.apply(ctx, q, changes)
}

func exec(ctx context.Context, q schema.Querier, query string, args ...any) error {
	_, err := q.ExecContext(ctx, query, args...)
	return err
}

// collect returns what scan makes of each row.
func collect[T any](ctx context.Context, q schema.Querier, scan func(*sql.Rows) (T, error), query string, args ...any) (all []T, err error) {
	err = visit(ctx, q, scan, func(item T) { all = append(all, item) }, query, args...)
	return all, err
}

// visit hands use what scan makes of each row.
func visit[T any](ctx context.Context, q schema.Querier, scan func(*sql.Rows) (T, error), use func(T), query string, args ...any) error {
	return schema.Each(ctx, q, func(rows *sql.Rows) error {
		item, err := scan(rows)
		if err == nil {
			use(item)
		}
		return err
	}, query, args...)
}

// arguments numbers a query's arguments as it is built.
type arguments []any

func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}

func (a *arguments) addRow(values ...any) string {
	return "(" + strings.Join(column(values, func(value *any) string { return a.add(*value) }), ", ") + ")"
}
