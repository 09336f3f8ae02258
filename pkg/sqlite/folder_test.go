package sqlite_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cartq/pkg/sqlite"
)

func TestALostStoreDoesNotStartAsAnEmptyShop(t *testing.T) {
	for name, lose := range map[string]func(string) error{
		"cut to nothing":  func(path string) error { return os.Truncate(path, 0) },
		"cut to one byte": func(path string) error { return os.Truncate(path, 1) },
		"deleted":         os.Remove,
	} {
		served, copied := t.TempDir(), t.TempDir()
		_ = open(t, served).Close()
		if err := sqlite.Inspect(served, func(db *sql.DB) error { return sqlite.Backup(t.Context(), db, copied) }); err != nil {
			t.Fatal(err)
		}
		for _, dir := range []string{served, copied} {
			if err := lose(filepath.Join(dir, "cartq.db")); err != nil {
				t.Fatal(err)
			}
			for range 2 { // a refusal must not make the next start look like the first
				if _, err := sqlite.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "missing or empty") {
					t.Errorf("%s: %v, want a refusal", name, err)
				}
			}
		}
	}
}

func TestAFirstStartThatCrashedGoesOn(t *testing.T) {
	made := []string{"cartq.log", "cartq.first-start", "cartq.lock", "cartq.db", "cartq.db-wal"}
	for steps := range len(made) {
		dir := t.TempDir()
		for _, name := range made[:steps+1] {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		open(t, dir)
		if _, err := os.Stat(filepath.Join(dir, "cartq.first-start")); err == nil {
			t.Errorf("after a crash with %v, the first start is still marked", made[:steps+1])
		}
	}
}
