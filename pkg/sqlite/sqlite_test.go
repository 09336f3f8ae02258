package sqlite_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/sqlite"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) *sqlite.DB {
	t.Helper()
	db := must(sqlite.Open(t.Context(), dir))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestStatusesContract(t *testing.T) {
	carttest.Statuses(t, func(t *testing.T) cart.Statuses {
		return must(sqlite.NewStatuses(t.Context(), open(t, t.TempDir()), 24*time.Hour, nil))
	})
}

func TestDocumentsContract(t *testing.T) {
	carttest.Documents(t, func(t *testing.T) cart.Documents { return sqlite.NewDocuments(open(t, t.TempDir())) })
}

func TestQueueContract(t *testing.T) {
	carttest.Queue(t, func(*testing.T) (cart.Publisher, cart.Consumer) {
		queue := sqlite.NewQueue(nil)
		return queue, queue
	})
}

func TestFolderIsPrivateAndHasOneUser(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd name?#%")
	open(t, dir)
	if _, err := sqlite.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("second Open: %v, want a refusal", err)
	}
	for _, file := range must(os.ReadDir(dir)) {
		if mode := must(file.Info()).Mode().Perm(); mode&0o077 != 0 {
			t.Errorf("%s has mode %o", file.Name(), mode)
		}
	}
}
