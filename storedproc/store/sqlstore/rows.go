package sqlstore

import (
	"context"
	"database/sql"
	"strconv"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// Sink takes each record that a query reads, or the error that says why it is
// unreadable. If it returns an error the query stops.
type Sink[Record any] func(*Record, error) error

// Strictly is a Sink that stops at an unreadable record.
func Strictly[Record any](use func(*Record)) Sink[Record] {
	return func(record *Record, err error) error {
		if err == nil {
			use(record)
		}
		return err
	}
}

// Leniently is a Sink that tells unreadable of such a record, and goes on.
func Leniently[Record any](use func(*Record), unreadable func(error)) Sink[Record] {
	return func(record *Record, err error) error {
		if err == nil {
			use(record)
		} else {
			unreadable(err)
		}
		return nil
	}
}

func appendTo[Record any](list *[]*Record) Sink[Record] {
	return Strictly(func(record *Record) { *list = append(*list, record) })
}

// readRecords runs a query whose columns are a key and a record.
func readRecords[Record any](ctx context.Context, q schema.Querier, decode func(key, stored string) (*Record, error),
	sink Sink[Record], query string, args ...any,
) error {
	return schema.Each(ctx, q, func(rows *sql.Rows) error {
		var key, stored string
		if err := rows.Scan(&key, &stored); err != nil {
			return err
		}
		return sink(decode(key, stored))
	}, query, args...)
}

func readProducts(ctx context.Context, s Session, sink Sink[rules.Product], clauses string, args ...any) error {
	latest, err := s.LatestProducts(ctx)
	if err != nil {
		return err
	}
	decode := func(sku, stored string) (*rules.Product, error) { return store.DecodeProduct(sku, latest(sku, stored)) }
	return readRecords(ctx, s, decode, sink, "SELECT sku, record FROM cartq_products "+clauses, args...)
}

func readOrders(ctx context.Context, q schema.Querier, sink Sink[rules.Order], clauses string, args ...any) error {
	return readRecords(ctx, q, store.DecodeOrder, sink, "SELECT id, record FROM cartq_orders "+clauses, args...)
}

// ReadCarts runs a query whose columns are a cart's Row, its user and its record.
func ReadCarts(ctx context.Context, q schema.Querier, sink Sink[rules.Cart], query string, args ...any) error {
	return schema.Each(ctx, q, func(rows *sql.Rows) error {
		var row int64
		var userID, stored string
		if err := rows.Scan(&row, &userID, &stored); err != nil {
			return err
		}
		c, err := store.DecodeCart(userID, stored)
		if err == nil {
			c.Row = row
		}
		return sink(c, err)
	}, query, args...)
}

// ReadOutcomes reads the outcomes that a condition picks.
func ReadOutcomes(ctx context.Context, q schema.Querier, into map[rules.RequestKey]cart.Outcome, condition string, args ...any) error {
	return schema.Each(ctx, q, func(rows *sql.Rows) error {
		var key rules.RequestKey
		var outcome cart.Outcome
		err := rows.Scan(&key.ID, &key.Nonce, &outcome.Reason, &outcome.SKU, &outcome.MayReturn, &outcome.DrawID)
		into[key] = outcome
		return err
	}, "SELECT request_id, nonce, reason, sku, may_return, draw_id FROM cartq_outcomes WHERE "+condition, args...)
}

// arguments numbers a query's arguments as it is built.
type arguments []any

func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}
