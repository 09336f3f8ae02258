package control

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
)

// The kinds of shared document.
const (
	markKind   = "mark"
	reportKind = "report"
	parkedKind = "parked"
)

// documentVersion is the format of every kind. Adding a field does not change it.
const documentVersion = 1

type envelope[T any] struct {
	Version int `json:"v"`
	Body    T   `json:"body"`
}

func put[T any](ctx context.Context, documents cart.Documents, kind, key string, body T, expiresAt time.Time) error {
	data, err := json.Marshal(envelope[T]{Version: documentVersion, Body: body})
	if err != nil {
		return fmt.Errorf("encode a %s document: %w", kind, err)
	}
	ctx, cancel := context.WithTimeout(ctx, documentsTimeout)
	defer cancel()
	if err := documents.Put(ctx, cart.Document{Kind: kind, Key: key, Body: data, ExpiresAt: expiresAt}); err != nil {
		return fmt.Errorf("store a %s document: %w", kind, err)
	}
	return nil
}

func remove(ctx context.Context, documents cart.Documents, kind, key string) error {
	ctx, cancel := context.WithTimeout(ctx, documentsTimeout)
	defer cancel()
	if err := documents.Delete(ctx, kind, key); err != nil {
		return fmt.Errorf("delete a %s document: %w", kind, err)
	}
	return nil
}

// list returns a kind's documents by key. It passes over those in another
// format, which a newer release may write during a rolling upgrade.
func list[T any](ctx context.Context, documents cart.Documents, kind string) (map[string]T, error) {
	ctx, cancel := context.WithTimeout(ctx, documentsTimeout)
	defer cancel()
	docs, err := documents.List(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("list %s documents: %w", kind, err)
	}
	bodies := make(map[string]T, len(docs))
	for _, doc := range docs {
		var read envelope[T]
		if json.Unmarshal(doc.Body, &read) == nil && read.Version == documentVersion {
			bodies[doc.Key] = read.Body
		}
	}
	return bodies, nil
}
