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
	"cartq/pkg/schema"
)

// maxExpiries keeps a List quick when many documents expire at once.
const maxExpiries = 16

type documents struct {
	db      schema.Querier
	dialect Dialect
}

// New returns the document store in db.
func New(db schema.Querier, dialect Dialect) cart.Documents { return &documents{db, dialect} }

func (d *documents) Put(ctx context.Context, doc cart.Document) error {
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
	if _, err := d.db.ExecContext(ctx, d.dialect.put, doc.Kind, doc.Key, doc.Body, expiresAt); err != nil {
		return fmt.Errorf("store a %s document: %w", doc.Kind, err)
	}
	return nil
}

func (d *documents) Delete(ctx context.Context, kind, key string) error {
	if _, err := d.db.ExecContext(ctx, d.dialect.delete, kind, key); err != nil {
		return fmt.Errorf("delete a %s document: %w", kind, err)
	}
	return nil
}

// List also deletes some of the expired documents that it meets. It does so one
// by one, as a statement that locks a single row cannot deadlock.
func (d *documents) List(ctx context.Context, kind string) ([]cart.Document, error) {
	var live, expired []cart.Document
	now := time.Now()
	err := schema.Each(ctx, d.db, func(rows *sql.Rows) error {
		doc := cart.Document{Kind: kind}
		var expiresAt int64
		err := rows.Scan(&doc.Key, &doc.Body, &expiresAt)
		if expiresAt != 0 {
			doc.ExpiresAt = time.UnixMilli(expiresAt).UTC()
		}
		if expiresAt == 0 || doc.ExpiresAt.After(now) {
			live = append(live, doc)
		} else {
			expired = append(expired, doc)
		}
		return err
	}, d.dialect.list, kind)
	if err != nil {
		return nil, fmt.Errorf("list %s documents: %w", kind, err)
	}
	for _, doc := range expired[:min(len(expired), maxExpiries)] {
		// The list is right even if this fails, and the next one tries again.
		_, _ = d.db.ExecContext(ctx, d.dialect.expire, kind, doc.Key, doc.ExpiresAt.UnixMilli())
	}
	return live, nil
}
