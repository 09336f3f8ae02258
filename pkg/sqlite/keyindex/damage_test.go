package keyindex_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
)

// damage spoils a leaf of a table, and opens the store again.
func (r *tableRig) damage(table string) {
	const pageBytes = 4096
	page, err := schema.Value[int64](r.Context(), r.db.Reader,
		"SELECT pageno FROM dbstat WHERE name = ? AND pagetype = 'leaf' ORDER BY path LIMIT 1 OFFSET 3", table)
	r.check(errors.Join(err, r.db.Close()))
	file, err := os.OpenFile(filepath.Join(r.dir, "cartq.db"), os.O_WRONLY, 0)
	r.check(err)
	_, err = file.WriteAt(bytes.Repeat([]byte{0xff}, pageBytes), (page-1)*pageBytes)
	r.check(errors.Join(err, file.Close()))
	r.db = nil
	r.reopen()
}

func TestDamageInAnEarlierReleasesKeysStopsNoStart(t *testing.T) {
	r := newRig(t)
	const rows = 2000
	r.check(r.insert(0, rows, nil))
	r.check(r.db.Write(t.Context(), func(tx *sqlite.Tx) error {
		return tx.Exec("CREATE TABLE cartq_requests_keys AS SELECT request_id, id FROM cartq_requests")
	}))
	r.damage("cartq_requests_keys")
	r.check(r.insert(rows, 2*rows, nil))
	r.expect("beside the damage", 0, 2*rows, 2*rows)
}

func TestADamagedPageOfKeysStopsNoWriteAndFailsOnlyItsOwnKeys(t *testing.T) {
	r := newRig(t)
	const rows = 8000
	r.check(r.insert(0, rows, nil))
	r.damage("cartq_requests_runs")
	for from := rows; from < 2*rows; from += 1000 {
		r.check(r.insert(from, from+1000, nil))
	}
	var err error
	failures := 0
	for more := true; more; {
		if more, err = r.table.RenewFilter(t.Context(), r.db.Reader); err != nil {
			if failures, more = failures+1, true; failures > 100 {
				t.Fatalf("renewing does not get past the damage: %v", err)
			}
		}
	}
	unreadable := 0
	for key := 0; key < 2*rows; key += 16 {
		if _, _, err := r.table.Match(t.Context(), r.db.Lookups, []string{strconv.Itoa(key)}); sqlite.IsDamage(err) {
			unreadable++
		} else {
			r.expect("beside the damage", key, key+1, 1)
		}
	}
	if unreadable == 0 || unreadable > 100 {
		t.Errorf("%d of 1,000 keys cannot be looked up, want only those of one page", unreadable)
	}
}
