package sqlite

import (
	"context"
	"database/sql"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/pkg/sqldocs"
)

// NewDocuments returns the shared documents in db.
func NewDocuments(db *DB) cart.Documents {
	return sqldocs.New(autocommit{db.Lookups, db}, sqldocs.SQLite)
}

// autocommit runs queries on the readers, and each statement as one Write.
type autocommit struct {
	schema.Querier
	db *DB
}

func (a autocommit) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = a.db.Write(ctx, func(tx *Tx) (err error) {
		result, err = tx.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}
