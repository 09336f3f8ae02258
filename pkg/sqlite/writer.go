package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/sqlite/keyindex"
)

// Tx is the writer's transaction. It keeps each statement prepared, so a query's
// text must not vary with its values. It ignores contexts: interrupting one
// caller's statement would roll back its neighbours.
type Tx struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	inserts    map[insertShape]driver.Stmt
	onEnd      []func(committed bool)
	// Buffers that each insert uses again.
	values []any
	bound  []driver.NamedValue
}

func (db *DB) startWriter(ctx context.Context) error {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return err
	}
	db.tx = &Tx{conn: conn, statements: map[string]*sql.Stmt{}, inserts: map[insertShape]driver.Stmt{}}
	db.writes = batch.New(batch.Limits{Size: 256, Waiting: 16384, InFlight: 1, Timeout: time.Minute}, db.commitGroup)
	return nil
}

// Write runs write in the next transaction, which it shares with whatever else
// is waiting, and returns once that is on disk. If a write fails, the others are
// rolled back and run again without it, so write may be run more than once.
//
// write must not use Reader: all its connections may be held by calls that wait for this commit.
func (db *DB) Write(ctx context.Context, write func(*Tx) error) error {
	// Even if ctx ends, wait until write has run or been skipped. Otherwise the
	// caller would race with it on the variables that it captures.
	var skipped error
	failure, err := db.writes.Do(context.WithoutCancel(ctx), func(tx *Tx) error {
		if skipped = ctx.Err(); skipped != nil {
			return nil
		}
		return write(tx)
	})
	return errors.Join(failure, err, skipped)
}

// ErrRunAgain is how a write has the transaction rolled back and run again. It is for
// bookkeeping that has met a damaged page, and will pass over it the next time.
var ErrRunAgain = errors.New("the transaction must be run again")

// commitGroup returns each write's own error, and the commit's.
func (db *DB) commitGroup(_ context.Context, writes []func(*Tx) error) ([]error, error) {
	failures := make([]error, len(writes))
	runAll := func(tx *Tx) error {
		for i, write := range writes {
			if failures[i] != nil {
				continue
			}
			if err := write(tx); err != nil {
				if !errors.Is(err, ErrRunAgain) {
					failures[i] = err
				}
				return ErrRunAgain
			}
		}
		return nil
	}
	for slices.Contains(failures, nil) {
		if err := db.commit(runAll); !errors.Is(err, ErrRunAgain) {
			return failures, err
		}
	}
	return failures, nil
}

func (db *DB) commit(write func(*Tx) error) (err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if err := db.tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			// This fails only if SQLite has already rolled back by itself.
			_ = db.tx.Exec("ROLLBACK")
		}
		for _, f := range db.tx.onEnd {
			f(err == nil)
		}
		db.tx.onEnd = nil
	}()
	if err := write(db.tx); err != nil {
		return err
	}
	for _, table := range db.tables {
		if err := table.Flush(db.tx); errors.Is(err, keyindex.ErrDamaged) {
			return ErrRunAgain
		} else if err != nil {
			return err
		}
	}
	db.commits.Add(1)
	return db.tx.Exec("COMMIT")
}

func (tx *Tx) prepared(query string) (statement *sql.Stmt, err error) {
	if statement = tx.statements[query]; statement == nil {
		if statement, err = tx.conn.PrepareContext(context.Background(), query); err == nil {
			tx.statements[query] = statement
		}
	}
	return statement, err
}

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.ExecContext(context.Background(), query, args...)
	return err
}

// OnEnd has f called once the transaction is over, before any writer is told.
func (tx *Tx) OnEnd(f func(committed bool)) { tx.onEnd = append(tx.onEnd, f) }

// ExecContext is Exec with the signature of sql.Tx.
func (tx *Tx) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := tx.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(context.Background(), args...)
}

// QueryContext runs a query.
func (tx *Tx) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := tx.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(context.Background(), args...)
}

func (tx *Tx) close() error {
	errs := []error{tx.conn.Raw(func(any) error { return tx.closeInserts() })}
	for _, statement := range tx.statements {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, tx.conn.Close())...)
}
