package sqlstore

import (
	"context"
	"database/sql"
	"strconv"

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

// Scanner is the current row of a query.
type Scanner interface{ Scan(into ...any) error }

// ReadCarts runs a query whose columns are a cart's Row, its user and its record.
func ReadCarts(ctx context.Context, q schema.Querier, sink Sink[rules.Cart], query string, args ...any) error {
	return schema.Each(ctx, q, func(rows *sql.Rows) error { return ScanCart(rows, sink) }, query, args...)
}

// ScanCart reads one row of such a query.
func ScanCart(from Scanner, sink Sink[rules.Cart]) error {
	var row int64
	var userID, stored string
	if err := from.Scan(&row, &userID, &stored); err != nil {
		return err
	}
	c, err := store.DecodeCart(userID, stored)
	if err == nil {
		c.Row = row
	}
	return sink(c, err)
}

// ReadCall reads the stored answer that a condition picks, or nil.
func ReadCall(ctx context.Context, q schema.Querier, id, condition string, args ...any) (call *rules.Call, err error) {
	err = schema.Each(ctx, q, func(rows *sql.Rows) error {
		call = &rules.Call{ID: id}
		return rows.Scan(&call.Fingerprint, &call.Answer)
	}, "SELECT fingerprint, answer FROM cartq_calls WHERE "+condition, args...)
	return call, err
}

// arguments numbers a query's arguments as it is built.
type arguments []any

func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}
