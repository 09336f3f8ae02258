package cluster

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDocumentsKeepTheirStoredShapes(t *testing.T) {
	for field, want := range map[string]string{"": `{"v":1,"name":"a","n":2}`, "body": `{"v":1,"body":{"name":"a","n":2}}`} {
		store := &carttest.MemoryDocuments{}
		kind := Kind[Count]{Documents: store, Name: "count", Field: field}
		must(t, kind.Put(t.Context(), "key", Count{"a", 2}, time.Time{}))
		if docs, _ := store.List(t.Context(), "count"); string(docs[0].Body) != want {
			t.Errorf("stored %s, want %s", docs[0].Body, want)
		}
		for _, unreadable := range []string{`{"v":2,"name":"b","body":{"name":"b"}}`, `{"name":"b"}`, `{`} {
			must(t, store.Put(t.Context(), cart.Document{Kind: "count", Key: unreadable, Body: []byte(unreadable)}))
		}
		if values, err := kind.Values(t.Context()); err != nil || len(values) != 1 || values[0] != (Count{"a", 2}) {
			t.Errorf("read %v, %v", values, err)
		}
	}
}

func TestAPeerIsGoneOnlyAfterSilenceThatWasItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &carttest.MemoryDocuments{}
		start := func(name string) *Heartbeat[Count] {
			return &Heartbeat[Count]{Kind: Kind[Count]{Documents: store, Name: "beat"}, Instance: name, Timeout: time.Second, Retention: time.Hour}
		}
		a, b := start("a"), start("b")
		want := func(when string, changed, gone bool) {
			t.Helper()
			peers, err := a.Peers(t.Context())
			if must(t, err); len(peers) != 1 || peers["b"].Changed != changed || peers["b"].Gone != gone {
				t.Errorf("%s: %+v", when, peers)
			}
		}
		must(t, errors.Join(a.Beat(t.Context(), Count{N: 1}), b.Beat(t.Context(), Count{N: 1})))
		want("at first sight", false, false)
		must(t, b.Beat(t.Context(), Count{N: 2}))
		want("after a change", true, false)

		store.Down.Store(true)
		if _, err := a.Peers(t.Context()); err == nil {
			t.Fatal("no error from a store that is down")
		}
		time.Sleep(time.Minute)
		store.Down.Store(false)
		want("after an outage", true, false)
		time.Sleep(time.Second)
		want("after silence", true, true)
	})
}

func TestParkingIsBounded(t *testing.T) {
	parking := NewParking(New(Config{Documents: &carttest.MemoryDocuments{}}))
	huge := Parked{Parked: wire.Parked{Kind: Unreadable, Sequence: "1"}, Data: make([]byte, 1<<20)}
	must(t, parking.Park(t.Context(), huge))
	must(t, parking.Park(t.Context(), huge))
	records, err := parking.List(t.Context())
	must(t, err)
	if len(records) != 1 || len(records[0].Data) != maxParkedBytes || records[0].SizeBytes != 1<<20 {
		t.Fatalf("a redelivered record of 1 MiB is parked as %d records", len(records))
	}
	for range maxParked {
		err = parking.Park(t.Context(), Parked{})
	}
	if !errors.Is(err, ErrParkingFull) {
		t.Errorf("parking past the bound: %v", err)
	}
}
