package sqlite_test

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/sqlite"
)

// damagedPage returns SQLite's own error for a page that is wiped.
func damagedPage(t *testing.T) error {
	path := filepath.Join(t.TempDir(), "wiped.db")
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	db.SetMaxIdleConns(0) // so that no page stays cached
	must(db.ExecContext(t.Context(), "PRAGMA page_size = 4096; CREATE TABLE wiped (id)"))
	file := must(os.ReadFile(path))
	clear(file[4096:])
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := db.ExecContext(t.Context(), "SELECT * FROM wiped")
	return err
}

// damagedOutcomes fails every search that includes one ID.
type damagedOutcomes struct {
	id  string
	err error
}

func (damagedOutcomes) MayHaveDecided(string) bool { return true }

func (o damagedOutcomes) StatusItems(_ context.Context, ids []string) ([]cart.StatusItem, error) {
	if slices.Contains(ids, o.id) {
		return nil, o.err
	}
	return nil, nil
}

func TestADamagedPageFailsNoOtherRequestOfItsBatch(t *testing.T) {
	var requests []cart.Request
	var ids []string
	for _, user := range []string{"ann", "bob", "cat", "dan", "eve"} {
		request := carttest.Request(user, cart.Item{SKU: "tee", Quantity: 1})
		requests, ids = append(requests, request), append(ids, request.ID)
	}
	statuses := must(sqlite.NewStatuses(t.Context(), open(t, t.TempDir()), time.Hour, damagedOutcomes{ids[3], damagedPage(t)}))
	wantTheOthers := func(items []cart.StatusItem, err error) {
		t.Helper()
		var got []string
		for _, item := range items {
			got = append(got, item.UserID)
		}
		if !sqlite.IsDamage(err) || !slices.Equal(got, []string{"ann", "bob", "cat", "", "eve"}) {
			t.Errorf("got the status items of %q, and the error %v", got, err)
		}
	}
	wantTheOthers(statuses.Create(t.Context(), requests))
	wantTheOthers(statuses.Get(t.Context(), ids))
}

func TestAnUnreadableStatusDoesNotStopTheStart(t *testing.T) {
	ctx, db := t.Context(), open(t, t.TempDir())
	torn, whole := carttest.Request("ann"), carttest.Request("bob")
	statuses := must(sqlite.NewStatuses(ctx, db, time.Hour, nil))
	must(statuses.Create(ctx, []cart.Request{torn, whole}))
	must(statuses.Get(ctx, []string{torn.ID, whole.ID}))
	err := db.Write(ctx, func(tx *sqlite.Tx) error {
		return tx.Exec("UPDATE cartq_requests SET ticket = '{' WHERE request_id = ?", torn.ID)
	})
	if pending := must(sqlite.NewStatuses(ctx, db, time.Hour, nil)).Pending(); err != nil || len(pending) != 1 || pending[0].ID != whole.ID {
		t.Errorf("after the start %+v are pending (%v)", pending, err)
	}
}
