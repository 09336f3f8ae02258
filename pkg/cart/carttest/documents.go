package carttest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
)

// Documents tests the contract of cart.Documents. open returns an empty one.
func Documents(t *testing.T, open func(*testing.T) cart.Documents) {
	for name, test := range map[string]func(documents){
		"a document is replaced and deleted":   documents.lifecycle,
		"kinds and keys are exact text":        documents.exactNames,
		"an expired document is not listed":    documents.expiry,
		"the largest documents are all listed": documents.largest,
	} {
		t.Run(name, func(t *testing.T) { test(documents{t, open(t)}) })
	}
}

type documents struct {
	*testing.T
	store cart.Documents
}

func (b documents) lifecycle() {
	b.list("hot")
	b.put(cart.Document{Kind: "hot", Key: "a", Body: []byte("first"), ExpiresAt: now().Add(time.Hour)})
	replaced := b.put(cart.Document{Kind: "hot", Key: "a", Body: []byte{0, 0xff, '\''}})
	empty := b.put(cart.Document{Kind: "hot", Key: "b"})
	b.list("hot", replaced, empty)
	for range 2 {
		check(b, b.store.Delete(b.Context(), "hot", "a"))
		b.list("hot", empty)
	}
}

func (b documents) exactNames() {
	var docs []cart.Document
	for _, key := range []string{"tee", "TEE", "tee ", "tée", "靴/👟 '%", strings.Repeat("k", cart.MaxNameBytes)} {
		docs = append(docs, b.put(cart.Document{Kind: "hot", Key: key, Body: []byte(key)}))
	}
	other := b.put(cart.Document{Kind: "hotter", Key: "tee", Body: []byte("other")})
	b.list("hot", docs...)
	check(b, b.store.Delete(b.Context(), "hot", "tee"))
	b.list("hot", docs[1:]...)
	b.list("hotter", other)
}

func (b documents) expiry() {
	lasting := b.put(cart.Document{Kind: "block", Key: "later", Body: []byte("x"), ExpiresAt: now().Add(time.Hour)})
	b.put(cart.Document{Kind: "block", Key: "past", Body: []byte("x"), ExpiresAt: now().Add(-time.Millisecond)})
	b.list("block", lasting)
	renewed := b.put(cart.Document{Kind: "block", Key: "past", Body: []byte("y")})
	b.list("block", lasting, renewed)
}

// largest fills more than the 1 MB of one DynamoDB page.
func (b documents) largest() {
	var docs []cart.Document
	for i := range byte(4) {
		body := bytes.Repeat([]byte{i}, cart.MaxDocumentBytes)
		docs = append(docs, b.put(cart.Document{Kind: "parked", Key: fmt.Sprint(i), Body: body}))
	}
	b.list("parked", docs...)
}

func (b documents) put(doc cart.Document) cart.Document {
	b.Helper()
	check(b, b.store.Put(b.Context(), doc))
	return doc
}

func (b documents) list(kind string, want ...cart.Document) {
	b.Helper()
	got, err := b.store.List(b.Context(), kind)
	check(b, err)
	if len(got) != len(want) {
		b.Fatalf("%s has %d documents, want %d", kind, len(got), len(want))
	}
	for _, doc := range want {
		if !slices.ContainsFunc(got, func(listed cart.Document) bool {
			return listed.Kind == doc.Kind && listed.Key == doc.Key && bytes.Equal(listed.Body, doc.Body) && listed.ExpiresAt.Equal(doc.ExpiresAt)
		}) {
			b.Fatalf("%s/%q is missing or was changed", doc.Kind, doc.Key)
		}
	}
}
