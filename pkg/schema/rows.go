package schema

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Querier is a pool, a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Each calls scan on every row of a query.
func Each(ctx context.Context, q Querier, scan func(*sql.Rows) error, query string, args ...any) (err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Value returns the one column of a query's last row, or zero for no row or NULL.
func Value[T any](ctx context.Context, q Querier, query string, args ...any) (T, error) {
	var value sql.Null[T]
	err := Each(ctx, q, func(rows *sql.Rows) error { return rows.Scan(&value) }, query, args...)
	return value.V, err
}

// Values returns the one column of every row of a query.
func Values[T any](ctx context.Context, q Querier, query string, args ...any) (values []T, err error) {
	err = Each(ctx, q, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(&values[len(values)-1])
	}, query, args...)
	return values, err
}

// ExpiredPrefix looks at the first limit rows of a table that is appended to in
// time order, so that trimming it needs no index on the time. It returns the
// last ID of the leading rows whose timeColumn (Unix microseconds) is before the
// given time, or 0, and whether all that it looked at were.
//
// A row dated well after now was written under a wrong clock. It is as old as the
// rows that follow it, and goes with them.
func ExpiredPrefix(ctx context.Context, q Querier, table, timeColumn string, before, now time.Time, limit int) (through int64, more bool, err error) {
	const clockDifference = time.Hour
	expired, live := 0, errors.New("reached a row to keep")
	err = Each(ctx, q, func(rows *sql.Rows) error {
		var id, at int64
		if err := rows.Scan(&id, &at); err != nil {
			return err
		}
		if at >= before.UnixMicro() {
			return live
		}
		through = id
		expired++
		return nil
	}, "SELECT id, "+timeColumn+" FROM "+table+" WHERE "+timeColumn+" < $1 ORDER BY id LIMIT $2", now.Add(clockDifference).UnixMicro(), limit)
	if errors.Is(err, live) {
		err = nil
	}
	return through, expired == limit, err
}
