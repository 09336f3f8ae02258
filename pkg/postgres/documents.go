package postgres

import (
	"context"

	"cartq/pkg/cart"
	"cartq/pkg/sqldocs"
)

// Documents returns the shared documents, with each call under the cap.
func (s *Store) Documents() cart.Documents {
	return cappedDocuments{s, sqldocs.New(s.db.DB, sqldocs.Postgres)}
}

type cappedDocuments struct {
	store     *Store
	documents cart.Documents
}

func (d cappedDocuments) Put(ctx context.Context, doc cart.Document) error {
	return d.store.inSlot(ctx, func(ctx context.Context) error { return d.documents.Put(ctx, doc) })
}

func (d cappedDocuments) Delete(ctx context.Context, kind, key string) error {
	return d.store.inSlot(ctx, func(ctx context.Context) error { return d.documents.Delete(ctx, kind, key) })
}

func (d cappedDocuments) List(ctx context.Context, kind string) (docs []cart.Document, err error) {
	err = d.store.inSlot(ctx, func(ctx context.Context) (err error) {
		docs, err = d.documents.List(ctx, kind)
		return err
	})
	return docs, err
}
