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

func (d documents) lifecycle() {
	d.list("hot")
	d.put(cart.Document{Kind: "hot", Key: "a", Body: []byte("first"), ExpiresAt: now().Add(time.Hour)})
	replaced := d.put(cart.Document{Kind: "hot", Key: "a", Body: []byte{0, 0xff, '\''}})
	empty := d.put(cart.Document{Kind: "hot", Key: "b"})
	d.list("hot", replaced, empty)
	for range 2 {
		check(d, d.store.Delete(d.Context(), "hot", "a"))
		d.list("hot", empty)
	}
}

func (d documents) exactNames() {
	var docs []cart.Document
	for _, key := range []string{"tee", "TEE", "tee ", "tée", "靴/👟 '%", strings.Repeat("k", cart.MaxNameBytes)} {
		docs = append(docs, d.put(cart.Document{Kind: "hot", Key: key, Body: []byte(key)}))
	}
	other := d.put(cart.Document{Kind: "hotter", Key: "tee", Body: []byte("other")})
	d.list("hot", docs...)
	check(d, d.store.Delete(d.Context(), "hot", "tee"))
	d.list("hot", docs[1:]...)
	d.list("hotter", other)
}

func (d documents) expiry() {
	lasting := d.put(cart.Document{Kind: "block", Key: "later", Body: []byte("x"), ExpiresAt: now().Add(time.Hour)})
	d.put(cart.Document{Kind: "block", Key: "past", Body: []byte("x"), ExpiresAt: now().Add(-time.Millisecond)})
	d.list("block", lasting)
	renewed := d.put(cart.Document{Kind: "block", Key: "past", Body: []byte("y")})
	d.list("block", lasting, renewed)
}

// largest fills more than the 1 MB of one DynamoDB page.
func (d documents) largest() {
	var docs []cart.Document
	for i := range byte(4) {
		body := bytes.Repeat([]byte{i}, cart.MaxDocumentBytes)
		docs = append(docs, d.put(cart.Document{Kind: "parked", Key: fmt.Sprint(i), Body: body}))
	}
	d.list("parked", docs...)
}

func (d documents) put(doc cart.Document) cart.Document {
	d.Helper()
	check(d, d.store.Put(d.Context(), doc))
	return doc
}

func (d documents) list(kind string, want ...cart.Document) {
	d.Helper()
	got, err := d.store.List(d.Context(), kind)
	check(d, err)
	if len(got) != len(want) {
		d.Fatalf("%s has %d documents, want %d", kind, len(got), len(want))
	}
	for _, doc := range want {
		if !slices.ContainsFunc(got, func(listed cart.Document) bool {
			return listed.Kind == doc.Kind && listed.Key == doc.Key && bytes.Equal(listed.Body, doc.Body) && listed.ExpiresAt.Equal(doc.ExpiresAt)
		}) {
			d.Fatalf("%s/%q is missing or was changed", doc.Kind, doc.Key)
		}
	}
}

// ReleasedWorkerReport is a document of the kind "report" that a worker of the first release wrote.
const ReleasedWorkerReport = `{"v":1,"body":{"sequence":1,"seconds":{},"worker":{"hot":{},"normal":{}}}}`
