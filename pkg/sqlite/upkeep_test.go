package sqlite

import (
	"context"
	"testing"
	"time"
)

// A reader may wait for the writer while it holds a connection, so the writer must never need one.
func TestASweepNeedsNoReadersConnection(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	db, err := Open(ctx, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := NewStatuses(ctx, db, time.Hour, nil); err != nil {
		t.Fatal(err)
	}
	for range maxReaders {
		conn, err := db.Reader.Conn(ctx)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
	}
	if err := db.tendIndexes(ctx); err != nil {
		t.Fatal(err)
	}
}
