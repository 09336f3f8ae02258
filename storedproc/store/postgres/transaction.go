package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"cartq/storedproc/rules"
	"cartq/storedproc/store/sqlstore"
)

// maxAttempts covers two transactions that create the same product.
const maxAttempts = 4

// Users may have no row yet, so they get advisory locks, in one order.
const lockUsers = `SELECT count(pg_advisory_xact_lock(key))
	FROM (SELECT hashtextextended(user_id, 0) AS key FROM unnest($1::text[]) AS user_id ORDER BY key) AS sorted`

// transaction is a sqlstore.Tx. It sends all its writes with the commit, in one
// round trip, because a hot product stays locked until then.
type transaction struct {
	session
	conn   *sql.Conn
	queued *pgx.Batch
}

func (s *Store) transact(ctx context.Context, userIDs []string, work func(sqlstore.Tx) error) (err error) {
	for range maxAttempts {
		if err = s.transactOnce(ctx, userIDs, work); !hasCode(err, pgerrcode.UniqueViolation, pgerrcode.DeadlockDetected) {
			break
		}
	}
	return err
}

const rollbackTimeout = 5 * time.Second

func (s *Store) transactOnce(ctx context.Context, userIDs []string, work func(sqlstore.Tx) error) (err error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			// Even if the caller has gone, or the locks would stay with an idle connection.
			// If this fails the connection is closed, which frees them too.
			ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
			defer cancel()
			_, _ = conn.ExecContext(ending, "ROLLBACK")
		}
		_ = conn.Close()
	}()
	tx := &transaction{session{conn}, conn, &pgx.Batch{}}
	tx.queued.Queue("BEGIN")
	tx.queued.Queue(lockUsers, userIDs)
	if err := work(tx); err != nil {
		return err
	}
	tx.queued.Queue("COMMIT")
	return tx.send(ctx)
}

// send runs what is queued, in one round trip.
func (tx *transaction) send(ctx context.Context) error {
	batch := tx.queued
	if batch.Len() == 0 {
		return nil
	}
	tx.queued = &pgx.Batch{}
	return tx.conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, batch).Close() })
}

// QueryContext first sends what is queued, which may be the BEGIN.
func (tx *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := tx.send(ctx); err != nil {
		return nil, err
	}
	return tx.conn.QueryContext(ctx, query, args...)
}

// CartsAndOutcomes reads them in the round trip that locks the users.
func (tx *transaction) CartsAndOutcomes(ctx context.Context, scope rules.Scope, state *rules.State) error {
	_ = cartsAndOutcomes(scope, state, func(scan func(sqlstore.Scanner) error, query string, args ...any) error {
		tx.queued.Queue(query, args...).Query(func(rows pgx.Rows) error {
			_, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, scan(row) })
			return err
		})
		return nil // only sending can fail
	})
	return tx.send(ctx)
}

func (tx *transaction) Exec(query string, args ...any) error {
	tx.queued.Queue(query, args...)
	return nil
}

func (tx *transaction) Put(table *sqlstore.Table, n int, row sqlstore.Row) error {
	tx.queueRows("INSERT INTO "+table.Into+" SELECT * FROM ", table.OnConflict, n, row)
	return nil
}

// queueRows queues a statement that reads n rows from an unnest between its two halves.
// Each column is sent as an array, so the statement runs once however many rows there are.
func (tx *transaction) queueRows(before, after string, n int, row sqlstore.Row) {
	if n == 0 {
		return
	}
	first := row(nil, 0)
	values := make([]any, 0, n*len(first))
	for i := range n {
		values = row(values, i)
	}
	arrays, placeholders := make([]any, len(first)), make([]string, len(first))
	for i, value := range first {
		var kind string
		switch value.(type) {
		case string:
			kind, arrays[i] = "text", column[string](values[i:], n, len(first))
		case bool:
			kind, arrays[i] = "boolean", column[bool](values[i:], n, len(first))
		default:
			kind, arrays[i] = "bigint", column[int64](values[i:], n, len(first))
		}
		placeholders[i] = fmt.Sprintf("$%d::%s[]", i+1, kind)
	}
	tx.queued.Queue(before+"unnest("+strings.Join(placeholders, ", ")+")"+after, arrays...)
}

func column[T any](values []any, n, stride int) []T {
	typed := make([]T, n)
	for i := range typed {
		typed[i] = values[i*stride].(T)
	}
	return typed
}
