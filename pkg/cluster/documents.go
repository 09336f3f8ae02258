package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
)

const (
	// documentVersion is the format of every kind. Adding a field does not change it.
	documentVersion  = 1
	documentsTimeout = 2 * time.Second
)

// Kind reads and writes the shared documents of one kind. Each is a JSON object
// with its version in "v".
type Kind[T any] struct {
	Documents cart.Documents
	Name      string
	// Field is the member that holds the T. With none, T's own fields stand beside "v".
	Field string
}

type envelope struct {
	Version int            `json:"v"`
	Fields  jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option of the JSON library
}

// Stored is a document as it was read.
type Stored[T any] struct {
	Key   string
	Value T
	// Err says why there is no Value. A later release may have written the document.
	Err  error
	body []byte
}

// Put stores a document. With a zero expiresAt it stays until it is deleted.
func (k Kind[T]) Put(ctx context.Context, key string, value T, expiresAt time.Time) error {
	var content any = value
	if k.Field != "" {
		content = map[string]T{k.Field: value}
	}
	fields, err := json.Marshal(content)
	if err != nil {
		return k.failed("encode", err)
	}
	body, err := json.Marshal(envelope{documentVersion, fields})
	if err != nil {
		return k.failed("encode", err)
	}
	ctx, cancel := context.WithTimeout(ctx, documentsTimeout)
	defer cancel()
	return k.failed("store", k.Documents.Put(ctx, cart.Document{Kind: k.Name, Key: key, Body: body, ExpiresAt: expiresAt}))
}

// Delete removes a document, if it is there.
func (k Kind[T]) Delete(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(ctx, documentsTimeout)
	defer cancel()
	return k.failed("delete", k.Documents.Delete(ctx, k.Name, key))
}

// List returns every document, readable or not.
func (k Kind[T]) List(ctx context.Context) ([]Stored[T], error) {
	ctx, cancel := context.WithTimeout(ctx, documentsTimeout)
	defer cancel()
	docs, err := k.Documents.List(ctx, k.Name)
	stored := make([]Stored[T], len(docs))
	for i, doc := range docs {
		stored[i] = Stored[T]{Key: doc.Key, body: doc.Body}
		stored[i].Err = k.decode(doc.Body, &stored[i].Value)
	}
	return stored, k.failed("list", err)
}

// Values returns the documents that this release can read.
func (k Kind[T]) Values(ctx context.Context) (values []T, err error) {
	stored, err := k.List(ctx)
	for _, doc := range stored {
		if doc.Err == nil {
			values = append(values, doc.Value)
		}
	}
	return values, err
}

func (k Kind[T]) decode(body []byte, value *T) error {
	var fields map[string]jsontext.Value
	if err := json.Unmarshal(body, &fields); err != nil {
		return err
	}
	if version := string(fields["v"]); version != fmt.Sprint(documentVersion) {
		return fmt.Errorf("it has version %s, and this release reads %d", version, documentVersion)
	}
	if k.Field != "" {
		body = fields[k.Field]
	}
	return json.Unmarshal(body, value)
}

func (k Kind[T]) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s documents: %w", doing, k.Name, err)
}
