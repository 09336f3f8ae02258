// Package sqldocs keeps a cart.Documents in the table
// cartq_board(kind, name, body, expires_at), which the caller's migrations make.
// expires_at is in Unix milliseconds, and 0 means never.
package sqldocs

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"cartq/pkg/cart"
)

type documents struct {
	db      *sql.DB
	dialect Dialect
}

// New returns the document store in db.
func New(db *sql.DB, dialect Dialect) cart.Documents { return &documents{db: db, dialect: dialect} }

func (b *documents) Put(ctx context.Context, doc cart.Document) error {
	if len(doc.Body) > cart.MaxDocumentBytes {
		return fmt.Errorf("%s document is %d bytes long; the limit is %d", doc.Kind, len(doc.Body), cart.MaxDocumentBytes)
	}
	if doc.Body == nil {
		doc.Body = []byte{} // drivers send nil as NULL
	}
	var expiresAt int64
	if !doc.ExpiresAt.IsZero() {
		expiresAt = doc.ExpiresAt.UnixMilli()
	}
	if _, err := b.db.ExecContext(ctx, b.dialect.put, doc.Kind, doc.Key, doc.Body, expiresAt); err != nil {
		return fmt.Errorf("store a %s document: %w", doc.Kind, err)
	}
	return nil
}

func (b *documents) Delete(ctx context.Context, kind, key string) error {
	if _, err := b.db.ExecContext(ctx, b.dialect.delete, kind, key); err != nil {
		return fmt.Errorf("delete a %s document: %w", kind, err)
	}
	return nil
}

// List also deletes the expired documents that it meets. It does so one by
// one, as a statement that locks a single row cannot deadlock.
func (b *documents) List(ctx context.Context, kind string) ([]cart.Document, error) {
	stored, err := b.read(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("list %s documents: %w", kind, err)
	}
	now := time.Now()
	live := stored[:0]
	for _, doc := range stored {
		if doc.ExpiresAt.IsZero() || doc.ExpiresAt.After(now) {
			live = append(live, doc)
		} else if _, err := b.db.ExecContext(ctx, b.dialect.expire, kind, doc.Key, doc.ExpiresAt.UnixMilli()); err != nil {
			return nil, fmt.Errorf("delete an expired %s document: %w", kind, err)
		}
	}
	return live, nil
}

func (b *documents) read(ctx context.Context, kind string) ([]cart.Document, error) {
	rows, err := b.db.QueryContext(ctx, b.dialect.list, kind)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var docs []cart.Document
	for rows.Next() {
		doc := cart.Document{Kind: kind}
		var expiresAt int64
		if err := rows.Scan(&doc.Key, &doc.Body, &expiresAt); err != nil {
			return nil, err
		}
		if expiresAt != 0 {
			doc.ExpiresAt = time.UnixMilli(expiresAt).UTC()
		}
		docs = append(docs, doc)
	}
	return docs, rows.Err()
}
