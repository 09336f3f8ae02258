package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"sync"

	"cartq/pkg/schema"
)

// Table finds rows by a random key without paying for an ordinary index.
//
// Request IDs and user IDs are random, so with an index each new row would
// dirty a page of its own, and a commit would write 4 KB per request per index.
// Here rows are appended in ID order, and a key first goes into memory. Once
// maxUnflushed are there, they go to the table NAME_keys one narrow range of
// hashes at a time, so that each page written takes many. The rows are the
// truth: OpenTable reads the unflushed keys back from them after any stop.
type Table struct {
	name, keys   string
	insert       string
	condition    string
	maxUnflushed int
	filterSize   FilterSize

	// mu guards the buckets. Their filters aside, only the writer changes anything,
	// so it reads the rest without it.
	mu        sync.RWMutex
	buckets   [bucketCount]bucket
	lastID    int64
	trimmed   int64 // rows up to this ID are deleted
	unflushed int
	nextFlush int // the bucket to flush next
	flushing  int // how many buckets the open transaction has flushed
	nextSweep int
	added     []entry // kept for its memory
}

// maxUnflushed trades memory (16 bytes a key) and start-up time against page
// writes: at ten million rows, a flushed page takes about thirty keys.
const maxUnflushed = 768 << 10

// OpenTable opens the table name, which has an INTEGER PRIMARY KEY id and a text
// keyColumn, and its companion name_keys(hash, row).
func (db *DB) OpenTable(ctx context.Context, name, keyColumn string, size FilterSize) (*Table, error) {
	t := &Table{name: name, keys: name + "_keys", insert: "INSERT OR FAIL INTO " + name, maxUnflushed: maxUnflushed, filterSize: size}
	t.condition = "id IN (SELECT value FROM json_each($1) UNION ALL SELECT row FROM " + t.keys +
		" WHERE hash IN (SELECT value FROM json_each($2)))"
	return t, db.Write(ctx, func(tx *Tx) error {
		var indexed int64
		var anyFlushed bool
		err := tx.Exec("INSERT OR IGNORE INTO cartq_tables (name) VALUES (?)", name)
		if err == nil {
			err = schema.Each(ctx, tx, func(rows *sql.Rows) error { return rows.Scan(&indexed, &t.trimmed, &t.lastID, &anyFlushed) },
				fmt.Sprintf(`SELECT indexed_through, trimmed_through,
					max(indexed_through, trimmed_through, (SELECT coalesce(max(id), 0) FROM %s)), EXISTS (SELECT 1 FROM %s)
					FROM cartq_tables WHERE name = ?`, name, t.keys), name)
		}
		if err != nil {
			return err
		}
		for i := range t.buckets {
			t.buckets[i] = newBucket(!anyFlushed)
		}
		db.tables = append(db.tables, t)
		// Not in tx, which could not commit once it had met a damaged page.
		return ScanPastDamage(ctx, db.Reader, fmt.Sprintf("SELECT id, %s FROM %s", keyColumn, name), indexed, t.lastID, func(rows *sql.Rows) (id int64, err error) {
			var key string
			err = rows.Scan(&id, &key)
			t.remember(id, 1, func(int) string { return key })
			return id, err
		})
	})
}

// NewID returns the ID for a row that the caller inserts in tx. IDs only grow.
// A row with the empty key cannot be matched.
func (t *Table) NewID(_ *Tx, key string) int64 {
	return t.newIDs(1, func(int) string { return key })
}

// SkipTo makes the next ID at least the given one.
func (t *Table) SkipTo(_ *Tx, id int64) { t.lastID = max(t.lastID, id-1) }

func (t *Table) newIDs(n int, key func(i int) string) (first int64) {
	first = t.lastID + 1
	t.lastID += int64(n)
	t.remember(first, n, key)
	return first
}

// Append inserts n rows under new IDs. row appends the values after the ID.
//
// It says OR FAIL because any error rolls the whole transaction back anyway.
// SQLite then keeps no journal to undo half a statement.
func (t *Table) Append(tx *Tx, n int, key func(i int) string, row Row) error {
	first := t.newIDs(n, key)
	return tx.insert(insertShape{insert: t.insert, appends: true}, n, func(values []any, i int) []any {
		return row(append(values, first+int64(i)), i)
	})
}

// remember notes the keys of n rows with consecutive IDs. That needs no undoing
// on a rollback: the entries then point at no row.
func (t *Table) remember(firstID int64, n int, key func(i int) string) {
	t.added = t.added[:0]
	for i := range n {
		if key := key(i); key != "" {
			t.added = append(t.added, entry{hashOf(key), firstID + int64(i)})
		}
	}
	// A loop this tight lets the processor wait for many cache misses at once.
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.added {
		t.bucketOf(e.hash).add(e)
	}
	t.unflushed += len(t.added)
}

// MayHave reports, from memory, whether a row could have the key.
func (t *Table) MayHave(key string) bool {
	hash := hashOf(key)
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.bucketOf(hash).mayHave(hash)
}

// Match returns a condition, using $1 and $2, that picks the rows with the given
// keys and, when hashes collide, a few others. It is empty if no row can match.
// Run it outside any read transaction that began earlier.
func (t *Table) Match(keys []string) (condition string, args []any) {
	var ids, hashes []byte
	wanted := make([]int64, len(keys))
	for i, key := range keys {
		wanted[i] = hashOf(key)
	}
	t.mu.RLock()
	for _, hash := range wanted {
		b := t.bucketOf(hash)
		if !b.mayHave(hash) {
			continue
		}
		hashes = strconv.AppendInt(append(hashes, ','), hash, 10)
		for _, e := range b.unflushed {
			if e.hash == hash {
				ids = strconv.AppendInt(append(ids, ','), e.row, 10)
			}
		}
	}
	t.mu.RUnlock()
	if hashes == nil {
		return "", nil
	}
	return t.condition, []any{jsonArray(ids), jsonArray(hashes)}
}

// jsonArray brackets numbers that each have a comma before them.
func jsonArray(numbers []byte) string {
	return "[" + string(numbers[min(1, len(numbers)):]) + "]"
}

// Delete removes one row.
func (t *Table) Delete(tx *Tx, key string, id int64) error {
	if err := tx.Exec("DELETE FROM "+t.keys+" WHERE hash = ? AND row = ?", hashOf(key), id); err != nil {
		return err
	}
	return tx.Exec("DELETE FROM "+t.name+" WHERE id = ?", id)
}

// DeleteThrough removes the rows up to an ID. Their keys go later, in bulk.
func (t *Table) DeleteThrough(tx *Tx, id int64) error {
	if err := tx.Exec("DELETE FROM "+t.name+" WHERE id <= ?", id); err != nil {
		return err
	}
	return tx.Exec("UPDATE cartq_tables SET trimmed_through = max(trimmed_through, ?) WHERE name = ?", id, t.name)
}
