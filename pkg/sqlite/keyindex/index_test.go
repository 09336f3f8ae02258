package keyindex_test

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"testing"

	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
	"cartq/pkg/sqlite/keyindex"
)

type tableRig struct {
	*testing.T
	dir   string
	db    *sqlite.DB
	table *sqlite.Table
}

func (r *tableRig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func newRig(t *testing.T) *tableRig {
	r := &tableRig{T: t, dir: t.TempDir()}
	r.reopen()
	t.Cleanup(func() { r.check(r.db.Close()) })
	return r
}

// reopen loses all that was only in memory, as a crash does.
func (r *tableRig) reopen() {
	var err error
	if r.db != nil {
		r.check(r.db.Close())
	}
	r.db, err = sqlite.Open(r.Context(), r.dir)
	r.check(err)
	r.table, err = r.db.OpenTable(r.Context(), "cartq_requests", "request_id", keyindex.SmallFilter)
	r.check(err)
	r.table.MaxUnflushed = 500
}

func (r *tableRig) insert(from, to int, fail error) error {
	return r.db.Write(r.Context(), func(tx *sqlite.Tx) error {
		key := func(i int) string { return strconv.Itoa(from + i) }
		return errors.Join(fail, r.table.Append(tx, to-from, key, func(values []any, i int) []any {
			return append(values, key(i), int64(0), false, "")
		}))
	})
}

func (r *tableRig) match(keys ...string) (string, []any) {
	r.Helper()
	condition, args, err := r.table.Match(r.Context(), r.db.Lookups, keys)
	r.check(err)
	return condition, args
}

func (r *tableRig) expect(when string, from, to, want int) {
	r.Helper()
	var keys []string
	for n := from; n < to; n++ {
		keys = append(keys, strconv.Itoa(n))
	}
	found := 0
	if condition, args := r.match(keys...); condition != "" {
		r.check(schema.Each(r.Context(), r.db.Reader, func(*sql.Rows) error { found++; return nil }, "SELECT 1 FROM cartq_requests WHERE "+condition, args...))
	}
	if found != want {
		r.Fatalf("%s: found %d rows of keys %d to %d, want %d", when, found, from, to, want)
	}
}

func (r *tableRig) flushedKeys() int {
	n, err := r.table.FlushedKeys(r.Context(), r.db.Reader)
	r.check(err)
	return n
}

func (r *tableRig) sweepAll() {
	for range keyindex.BucketCount {
		r.check(r.db.Write(r.Context(), func(tx *sqlite.Tx) error { return r.table.Sweep(tx) }))
	}
}

func TestTableFindsEveryRowThroughFlushesRollbacksRestartsAndTrims(t *testing.T) {
	r := newRig(t)
	const rows = 6000
	for n := 0; n < rows; n += 100 {
		r.check(r.insert(n, n+100, nil))
		if refused := errors.New("refused"); !errors.Is(r.insert(rows, rows+20, refused), refused) {
			t.Fatal("a failed write was not reported")
		}
		if n%1700 == 0 {
			r.reopen()
		}
		r.expect("while writing", max(0, n-900), n+100, min(n+100, 1000))
	}
	if flushed := r.flushedKeys(); flushed < rows-500 {
		t.Fatalf("only %d keys are on disk, so memory is not bounded", flushed)
	}
	r.expect("rolled back", rows, rows+20, 0)
	r.reopen()
	r.expect("after a restart", 0, rows, rows)
	r.renewFilters()
	r.expect("with rebuilt filters", 0, rows, rows)
	if r.table.MayHave("never stored") {
		t.Error("a new key costs a query even after the filters were rebuilt")
	}

	last := r.table.LastID()
	r.check(r.db.Write(t.Context(), func(tx *sqlite.Tx) error { return r.table.DeleteThrough(tx, last) }))
	r.sweepAll()
	if flushed := r.flushedKeys(); flushed != 0 {
		t.Errorf("%d keys outlived their trimmed rows", flushed)
	}
	r.reopen()
	r.check(r.insert(0, 10, nil))
	r.expect("after a trim", 0, rows, 10)
	if r.table.LastID() != last+10 {
		t.Errorf("IDs went on from %d, want %d", r.table.LastID()-10, last)
	}
}

func TestNoKeyIsWrittenTwiceOrOutlivesItsRow(t *testing.T) {
	r := &tableRig{T: t, dir: t.TempDir()}
	defer func() { r.check(r.db.Close()) }()
	const rows = 3000
	for n := 0; n < rows; n += 300 {
		r.reopen()
		r.check(r.insert(n, n+300, nil))
	}
	deleteAll := func(fail error) error {
		return r.db.Write(t.Context(), func(tx *sqlite.Tx) error {
			for n := range rows {
				r.check(r.table.Delete(tx, strconv.Itoa(n), int64(n+1)))
			}
			return fail
		})
	}
	if deleteAll(errors.New("refused")) == nil {
		t.Fatal("a failed write was not reported")
	}
	r.expect("after deletes that were rolled back", 0, rows, rows)
	if keys := r.flushedKeys() + r.table.UnflushedKeys(); keys != rows {
		t.Errorf("%d keys for %d rows", keys, rows)
	}
	r.table.MaxUnflushed = 0 // so that the deletes' own transaction flushes
	r.check(deleteAll(nil))
	if onDisk, inMemory := r.flushedKeys(), r.table.UnflushedKeys(); onDisk != 0 || inMemory != 0 {
		t.Errorf("with no row, %d keys are on disk and %d in memory", onDisk, inMemory)
	}
}

func TestATableWithNoIndexGetsOneInBoundedMemory(t *testing.T) {
	r := newRig(t)
	// A row may have many keys, which keeps this quick.
	const rows, keysEach = 2000, 1000
	r.check(r.db.Write(t.Context(), func(tx *sqlite.Tx) error {
		return tx.Insert("INSERT INTO cartq_requests", rows, func(values []any, row int) []any {
			var keys []byte
			for n := range keysEach {
				keys = append(strconv.AppendInt(keys, int64(row*keysEach+n), 10), '\n')
			}
			return append(values, int64(row+1), string(keys), int64(0), false, "")
		})
	}))
	r.reopen()
	if onDisk, inMemory := r.flushedKeys(), r.table.UnflushedKeys(); onDisk+inMemory != rows*keysEach || onDisk == 0 {
		t.Errorf("%d keys are on disk and %d in memory, of %d", onDisk, inMemory, rows*keysEach)
	}
	for row := 0; row < rows; row += 7 {
		r.expect("after the index was made", row*keysEach, row*keysEach+1, 1)
	}
}

// meddler lets something happen between a query's start and the use of its rows.
type meddler struct {
	*sql.DB
	meanwhile func()
}

func (m meddler) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	defer m.meanwhile()
	return m.DB.QueryContext(ctx, query, args...)
}

func TestARenewedFilterHasTheKeysThatWereFlushedMeanwhile(t *testing.T) {
	r := newRig(t)
	const rows = 4000
	r.check(r.insert(0, rows, nil))
	r.reopen()
	_, err := r.table.RenewFilter(t.Context(), meddler{r.db.Reader, func() {
		r.table.MaxUnflushed = 0
		r.check(r.insert(rows, 2*rows, nil))
	}})
	r.check(err)
	r.expect("after a renewal that a flush overtook", 0, 2*rows, 2*rows)
}

func TestFiltersGrowWithTheTable(t *testing.T) {
	r := newRig(t)
	r.table.FilterSize = keyindex.LargeFilter
	// All in the first bucket, as if the table had two million keys.
	var keys []string
	for n := 0; len(keys) < 5000; n++ {
		if key := strconv.Itoa(n); keyindex.BucketOf(key) == 0 {
			keys = append(keys, key)
		}
	}
	stored, unknown := keys[:4000], keys[4000:]
	r.check(r.db.Write(t.Context(), func(tx *sqlite.Tx) error {
		return r.table.Append(tx, len(stored), func(i int) string { return stored[i] },
			func(values []any, i int) []any { return append(values, stored[i], int64(0), false, "") })
	}))
	queried := func(keys []string) (n int) {
		for _, key := range keys {
			if r.table.MayHave(key) {
				n++
			}
		}
		return n
	}
	before := queried(unknown)
	r.renewFilters()
	if after := queried(unknown); before < 100 || after > 5 || queried(stored) != len(stored) {
		t.Errorf("new keys cost %d queries and then %d; %d stored ones are known", before, after, queried(stored))
	}
}

func (r *tableRig) renewFilters() {
	for more := true; more; {
		var err error
		more, err = r.table.RenewFilter(r.Context(), r.db.Reader)
		r.check(err)
	}
}

func TestStoredHashNeverChanges(t *testing.T) {
	// XXH64 of "a" is 0xd24ec4f1a98c6e5b.
	if got := keyindex.HashOf("a"); got != 0xd24ec4f1a98c6e5b>>17 {
		t.Errorf("hashOf = %x", got)
	}
}
