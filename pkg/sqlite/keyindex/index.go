// Package keyindex finds the rows of an SQLite table by a random key, without paying
// for an ordinary index. README.md explains how.
package keyindex

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"cartq/pkg/schema"
)

// Tx is the transaction of the database's one writer. Methods that take one must
// not run at the same time as each other.
type Tx interface {
	Exec(query string, args ...any) error
	Insert(insert string, n int, row func(values []any, i int) []any) error
	// OnEnd has f called once the transaction is over.
	OnEnd(f func(committed bool))
}

// Config describes an indexed table.
type Config struct {
	// Table has an INTEGER PRIMARY KEY id, a row in cartq_tables, and a companion TABLE_keys.
	Table      string
	FilterSize FilterSize
	// Scan shows scan the id and key of each row after one ID and up to another, in order.
	Scan     func(after, through int64, scan func(*sql.Rows) (id int64, err error)) error
	IsDamage func(error) bool
}

// Index gives a table's rows their IDs, and finds those by key.
type Index struct {
	Config
	// MaxUnflushed trades memory (16 bytes a key) and start-up time against page
	// writes: at ten million rows, a flushed page takes about thirty keys.
	MaxUnflushed int

	keys, anyOf, oneOf string // the name of its table, and the conditions of Match

	// mu guards the buckets. Only the writer changes anything but their filters, so it
	// needs no lock to read the rest.
	mu        sync.RWMutex
	buckets   [bucketCount]bucket
	lastID    int64
	trimmed   int64 // rows up to this ID are deleted
	unflushed int
	nextFlush int // the bucket to flush next
	flushing  int // how many buckets the open transaction has flushed
	nextSweep int
	added     []entry // a buffer that remember uses again
}

// Open reads the keys that were only in memory at the last stop back from the rows.
func Open(ctx context.Context, committed schema.Querier, config Config) (*Index, error) {
	ix := &Index{Config: config, MaxUnflushed: 768 << 10, keys: config.Table + "_keys"}
	ix.oneOf = "id IN (SELECT $1 UNION ALL SELECT row FROM " + ix.keys + " WHERE hash = $2)"
	ix.anyOf = "id IN (SELECT value FROM json_each($1) UNION ALL SELECT row FROM " + ix.keys +
		" WHERE hash IN (SELECT value FROM json_each($2)))"
	var indexed int64
	var anyFlushed bool
	err := schema.Each(ctx, committed, func(rows *sql.Rows) error { return rows.Scan(&indexed, &ix.trimmed, &ix.lastID, &anyFlushed) },
		fmt.Sprintf(`SELECT indexed_through, trimmed_through,
			max(indexed_through, trimmed_through, (SELECT coalesce(max(id), 0) FROM %s)), EXISTS (SELECT 1 FROM %s)
			FROM cartq_tables WHERE name = ?`, ix.Table, ix.keys), ix.Table)
	if err != nil {
		return nil, err
	}
	for i := range ix.buckets {
		ix.buckets[i] = newBucket(!anyFlushed)
	}
	return ix, ix.Scan(indexed, ix.lastID, func(rows *sql.Rows) (id int64, err error) {
		var key string
		err = rows.Scan(&id, &key)
		ix.remember(id, 1, func(int) string { return key })
		return id, err
	})
}

// SkipTo makes the next ID at least the given one.
func (ix *Index) SkipTo(_ Tx, id int64) { ix.lastID = max(ix.lastID, id-1) }

// NewIDs numbers n rows that the caller inserts in the transaction. IDs only grow.
// A row has a key for each line of its key that is not empty.
func (ix *Index) NewIDs(_ Tx, n int, key func(i int) string) (first int64) {
	first = ix.lastID + 1
	ix.lastID += int64(n)
	ix.remember(first, n, key)
	return first
}

// remember notes the keys of n rows with consecutive IDs. That needs no undoing
// on a rollback: the entries then point at no row.
func (ix *Index) remember(firstID int64, n int, key func(i int) string) {
	ix.added = ix.added[:0]
	for i := range n {
		for key := range strings.SplitSeq(key(i), "\n") {
			if key != "" {
				ix.added = append(ix.added, entry{hashOf(key), firstID + int64(i)})
			}
		}
	}
	// Hashing first keeps this loop short, so that its cache misses overlap.
	ix.mu.Lock()
	defer ix.mu.Unlock()
	for _, e := range ix.added {
		ix.bucketOf(e.hash).add(e)
	}
	ix.unflushed += len(ix.added)
}

// MayHave reports, from memory, whether a row could have the key.
func (ix *Index) MayHave(key string) bool {
	hash := hashOf(key)
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.bucketOf(hash).mayHave(hash)
}

// Match returns a condition, using $1 and $2, that picks the rows with the given
// keys and, when hashes collide, a few others. It is empty if no row can match.
// Run it outside any read transaction that began earlier.
func (ix *Index) Match(keys []string) (condition string, args []any) {
	var ids, hashes []int64
	wanted := make([]int64, len(keys))
	for i, key := range keys {
		wanted[i] = hashOf(key)
	}
	ix.mu.RLock()
	for _, hash := range wanted {
		b := ix.bucketOf(hash)
		if !b.mayHave(hash) {
			continue
		}
		hashes = append(hashes, hash)
		for _, e := range b.unflushed {
			if e.hash == hash {
				ids = append(ids, e.row)
			}
		}
	}
	ix.mu.RUnlock()
	switch {
	case len(hashes) == 0:
		return "", nil
	case len(hashes) == 1 && len(ids) <= 1: // each list would cost a temporary table
		return ix.oneOf, []any{cmp.Or(ids...), hashes[0]}
	}
	return ix.anyOf, []any{jsonArray(ids), jsonArray(hashes)}
}

func jsonArray(numbers []int64) string {
	text, _ := json.Marshal(numbers) // numbers always encode
	return string(text)
}

// Delete removes one row.
func (ix *Index) Delete(tx Tx, key string, id int64) error {
	if err := tx.Exec("DELETE FROM "+ix.keys+" WHERE hash = ? AND row = ?", hashOf(key), id); err != nil {
		return err
	}
	return tx.Exec("DELETE FROM "+ix.Table+" WHERE id = ?", id)
}

// DeleteThrough removes the rows up to an ID. Their keys go later, in bulk.
func (ix *Index) DeleteThrough(tx Tx, id int64) error {
	tx.OnEnd(func(committed bool) {
		if committed {
			ix.trimmed = max(ix.trimmed, id)
		}
	})
	if err := tx.Exec("DELETE FROM "+ix.Table+" WHERE id <= ?", id); err != nil {
		return err
	}
	return tx.Exec("UPDATE cartq_tables SET trimmed_through = max(trimmed_through, ?) WHERE name = ?", id, ix.Table)
}
