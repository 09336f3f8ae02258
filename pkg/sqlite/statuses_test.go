package sqlite_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
)

var oneUnit = cart.Item{SKU: "A", Quantity: 1}

type inventory struct{ decided []cart.StatusItem }

func (v *inventory) StatusItems(context.Context, []string) ([]cart.StatusItem, error) {
	return v.decided, nil
}

func (v *inventory) MayHaveDecided(id string) bool {
	return slices.ContainsFunc(v.decided, func(t cart.StatusItem) bool { return t.ID == id })
}

func TestARequestMayExistWhereverItsStatusItemIs(t *testing.T) {
	ctx, dir, outcomes := t.Context(), t.TempDir(), new(inventory)
	live, late, decided := carttest.Request("live"), carttest.Request("late"), carttest.Request("decided")
	db := open(t, dir)
	statuses := must(sqlite.NewStatuses(ctx, db, time.Hour, outcomes))
	must(statuses.Create(ctx, []cart.Request{live, late, decided}))
	must(statuses.UpdateIfQueuing(ctx, []cart.StatusItem{late.Expired(time.Now()), decided.Claimed()}))
	outcomes.decided = []cart.StatusItem{decided.Decided(cart.Outcome{})}
	if err := statuses.Finish(ctx, outcomes.decided); err != nil {
		t.Fatal(err)
	}
	for _, request := range []cart.Request{live, late, decided} {
		if !statuses.MayExist(request.ID) {
			t.Errorf("the %s request is said not to exist", request.UserID)
		}
	}
	if statuses.MayExist(cart.RequestID("ann", "new")) {
		t.Error("a new request may exist")
	}
}

func TestARestartKeepsWhatWasToldAndFindsWhatWasDecided(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	untold, waiting, decided := carttest.Request("untold", oneUnit), carttest.Request("waiting", oneUnit), carttest.Request("decided", oneUnit)
	outcomes := new(inventory)

	db := open(t, dir)
	statuses := must(sqlite.NewStatuses(ctx, db, time.Hour, outcomes))
	must(statuses.Create(ctx, []cart.Request{untold, waiting, decided}))
	must(statuses.Get(ctx, []string{waiting.ID, decided.ID}))
	// The claim stays in memory, the inventory commits, and the process dies.
	must(statuses.UpdateIfQueuing(ctx, []cart.StatusItem{decided.Claimed()}))
	outcomes.decided = append(outcomes.decided, decided.Decided(cart.Outcome{}))
	_ = db.Close()

	statuses = must(sqlite.NewStatuses(ctx, open(t, dir), time.Hour, outcomes))
	if pending := statuses.Pending(); len(pending) != 1 || pending[0].ID != waiting.ID || pending[0].Items[0] != oneUnit {
		t.Errorf("pending = %+v, want only the request that waits, with its basket", pending)
	}
	if got := must(statuses.UpdateIfQueuing(ctx, []cart.StatusItem{decided.Expired(time.Now())})); got[0].Status != cart.Succeeded {
		t.Errorf("a reserved request became %s", got[0].Status)
	}
}

func TestAClaimIsOnDiskBeforeAnotherDatabaseActsOnIt(t *testing.T) {
	ctx, dir, request := t.Context(), t.TempDir(), carttest.Request("u", oneUnit)
	db := open(t, dir)
	statuses := must(sqlite.NewStatuses(ctx, db, time.Hour, nil))
	must(statuses.Create(ctx, []cart.Request{request}))
	must(statuses.UpdateIfQueuing(ctx, []cart.StatusItem{request.Claimed()}))
	_ = db.Close()

	statuses = must(sqlite.NewStatuses(ctx, open(t, dir), time.Hour, nil))
	if got := must(statuses.UpdateIfQueuing(ctx, []cart.StatusItem{request.Expired(time.Now())})); got[0].Status != cart.IsRequested {
		t.Errorf("after a restart a claimed request is %q", got[0].Status)
	}
}

func TestOldStatusItemsAreForgottenAndTrimmed(t *testing.T) {
	ctx, db := t.Context(), open(t, t.TempDir())
	statuses := must(sqlite.NewStatuses(ctx, db, time.Hour, nil))
	old, fresh := carttest.Request("old", oneUnit), carttest.Request("fresh", oneUnit)
	old.AcceptedAt = old.AcceptedAt.Add(-2 * time.Hour)
	must(statuses.Create(ctx, []cart.Request{old, fresh}))
	err := errors.Join(statuses.Finish(ctx, []cart.StatusItem{old.Decided(cart.Outcome{}), fresh.Decided(cart.Outcome{})}), statuses.Trim(ctx))
	got := must(statuses.Get(ctx, []string{old.ID, fresh.ID}))
	rows := must(schema.Value[int](ctx, db.Reader, "SELECT count(*) FROM cartq_requests"))
	if err != nil || got[0].Exists() || got[1].Status != cart.Succeeded || rows != 1 {
		t.Errorf("old is %q, fresh is %q, %d rows, %v", got[0].Status, got[1].Status, rows, err)
	}
}

func TestATrimKeepsUpWithAnyRate(t *testing.T) {
	ctx, db := t.Context(), open(t, t.TempDir())
	err := db.Write(ctx, func(tx *sqlite.Tx) error {
		return tx.Insert("INSERT INTO cartq_requests", 10_001, func(values []any, i int) []any {
			return append(values, int64(i+1), "", int64(0), false, "{}")
		})
	})
	err = errors.Join(err, must(sqlite.NewStatuses(ctx, db, time.Hour, nil)).Trim(ctx))
	if rows := must(schema.Value[int](ctx, db.Reader, "SELECT count(*) FROM cartq_requests")); err != nil || rows != 0 {
		t.Errorf("%d old rows are left, %v", rows, err)
	}
}

func TestPendingRequestsAreBounded(t *testing.T) {
	statuses := must(sqlite.NewStatuses(t.Context(), open(t, t.TempDir()), time.Hour, nil))
	basket := make([]cart.Item, cart.MaxItems)
	for range 2000 {
		if got, err := statuses.Create(t.Context(), []cart.Request{carttest.Request("u", basket...)}); err != nil {
			if !errors.Is(err, batch.ErrFull) || got[0].Exists() {
				t.Errorf("the refusal is %v with status item %q", err, got[0].Status)
			}
			other := carttest.Request("u", oneUnit)
			other.Lane = cart.Hot
			if _, err := statuses.Create(t.Context(), []cart.Request{other}); err != nil {
				t.Errorf("the other lane was refused too: %v", err)
			}
			return
		}
	}
	t.Error("two million items were let in")
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	err := db.Write(t.Context(), func(tx *sqlite.Tx) error {
		return tx.Exec("INSERT INTO cartq_store_version (version_id, is_applied) VALUES (9999, 1)")
	})
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	digest := func() [32]byte { return sha256.Sum256(must(os.ReadFile(filepath.Join(dir, "cartq.db")))) }
	before := digest()
	if _, err := sqlite.Open(t.Context(), dir); !errors.Is(err, schema.ErrNewer) {
		t.Errorf("Open: %v, want ErrNewer", err)
	}
	if digest() != before {
		t.Error("the refused store was changed")
	}
}
