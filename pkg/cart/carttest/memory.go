package carttest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/cart"
)

// MemoryDocuments is a cart.Documents for tests on a fake clock, where a real store
// cannot run. The zero value is ready.
type MemoryDocuments struct {
	// Down makes every call fail.
	Down atomic.Bool

	mu   sync.Mutex
	docs map[[2]string]cart.Document
}

func (m *MemoryDocuments) locked(do func()) error {
	if m.Down.Load() {
		return errors.New("the documents are out of reach")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.docs == nil {
		m.docs = map[[2]string]cart.Document{}
	}
	do()
	return nil
}

// Put implements cart.Documents.
func (m *MemoryDocuments) Put(_ context.Context, doc cart.Document) error {
	if len(doc.Body) > cart.MaxDocumentBytes {
		return fmt.Errorf("a document of %d bytes", len(doc.Body))
	}
	return m.locked(func() { m.docs[[2]string{doc.Kind, doc.Key}] = doc })
}

// Delete implements cart.Documents.
func (m *MemoryDocuments) Delete(_ context.Context, kind, key string) error {
	return m.locked(func() { delete(m.docs, [2]string{kind, key}) })
}

// List implements cart.Documents.
func (m *MemoryDocuments) List(_ context.Context, kind string) (docs []cart.Document, err error) {
	err = m.locked(func() {
		for _, doc := range m.docs {
			if doc.Kind == kind && (doc.ExpiresAt.IsZero() || time.Now().Before(doc.ExpiresAt)) {
				docs = append(docs, doc)
			}
		}
	})
	return docs, err
}
