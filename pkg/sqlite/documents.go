package sqlite

import (
	"context"
	"database/sql"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
)

// Documents is the embedded cart.Documents.
type Documents struct{ db *DB }

// NewDocuments returns the document store in db.
func NewDocuments(db *DB) *Documents { return &Documents{db} }

// Put implements cart.Documents. It also drops the kind's expired documents.
func (b *Documents) Put(ctx context.Context, doc cart.Document) error {
	var expiresAt int64
	if !doc.ExpiresAt.IsZero() {
		expiresAt = doc.ExpiresAt.UnixMilli()
	}
	return b.db.Write(ctx, func(tx *Tx) error {
		if err := tx.Exec("DELETE FROM cartq_board WHERE kind = ? AND expires_at BETWEEN 1 AND ?", doc.Kind, time.Now().UnixMilli()); err != nil {
			return err
		}
		return tx.Exec("INSERT OR REPLACE INTO cartq_board VALUES (?, ?, ?, ?)", doc.Kind, doc.Key, doc.Body, expiresAt)
	})
}

// Delete implements cart.Documents.
func (b *Documents) Delete(ctx context.Context, kind, key string) error {
	return b.db.Write(ctx, func(tx *Tx) error {
		return tx.Exec("DELETE FROM cartq_board WHERE kind = ? AND name = ?", kind, key)
	})
}

// List implements cart.Documents.
func (b *Documents) List(ctx context.Context, kind string) (docs []cart.Document, err error) {
	err = schema.Each(ctx, b.db.Reader, func(rows *sql.Rows) error {
		doc := cart.Document{Kind: kind}
		var expiresAt int64
		err := rows.Scan(&doc.Key, &doc.Body, &expiresAt)
		if expiresAt != 0 {
			doc.ExpiresAt = time.UnixMilli(expiresAt).UTC()
		}
		docs = append(docs, doc)
		return err
	}, "SELECT name, body, expires_at FROM cartq_board WHERE kind = ? AND expires_at NOT BETWEEN 1 AND ?", kind, time.Now().UnixMilli())
	return docs, err
}
