package cassandra

import (
	"context"
	"fmt"
	"time"

	"cartq/pkg/cart"
	"cartq/storedproc/store"
)

// documents is a cart.Documents. They do not go through the log: the write with the latest time wins.
type documents struct{ db *database }

func (d documents) Put(ctx context.Context, doc cart.Document) error {
	if len(doc.Body) > cart.MaxDocumentBytes {
		return fmt.Errorf("%s document is %d bytes long; the limit is %d", doc.Kind, len(doc.Body), cart.MaxDocumentBytes)
	}
	seconds := 0
	if !doc.ExpiresAt.IsZero() {
		seconds = ttl(max(time.Second, time.Until(doc.ExpiresAt)))
	}
	return d.db.run(ctx, query("INSERT INTO cartq_documents (part, name, value) VALUES (?, ?, ?) USING TTL ?",
		doc.Kind, doc.Key, stamp(store.Micros(doc.ExpiresAt))+string(doc.Body), seconds), nil)
}

func (d documents) Delete(ctx context.Context, kind, key string) error {
	return d.db.run(ctx, query("DELETE FROM cartq_documents WHERE part = ? AND name = ?", kind, key), nil)
}

func (d documents) List(ctx context.Context, kind string) (live []cart.Document, err error) {
	found, err := d.db.where(ctx, shared, "WHERE part = ?", kind)
	for r, value := range found {
		if expiry, body := unstamp(value); expiry == 0 || expiry > time.Now().UnixMicro() {
			live = append(live, cart.Document{Kind: kind, Key: r.name, Body: []byte(body), ExpiresAt: store.FromMicros(expiry)})
		}
	}
	return live, err
}
