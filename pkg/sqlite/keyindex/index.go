// Package keyindex finds the rows of an SQLite table by a random key, without paying
// for an ordinary index. README.md explains how.
package keyindex

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"sync"

	"cartq/pkg/schema"
)

// Tx is the transaction of the database's one writer. Methods that take one must
// not run at the same time as each other.
type Tx interface {
	schema.Querier
	Exec(query string, args ...any) error
	Insert(insert string, n int, row func(values []any, i int) []any) error
	// OnEnd has f called once the transaction is over.
	OnEnd(f func(committed bool))
}

// Config describes an indexed table.
type Config struct {
	// Table has an INTEGER PRIMARY KEY id.
	Table      string
	FilterSize FilterSize
	// Scan shows scan the id and key of each row after one ID and up to another, in order.
	Scan func(after, through int64, scan func(*sql.Rows) (id int64, err error)) error
	// Write runs a transaction.
	Write    func(func(Tx) error) error
	IsDamage func(error) bool
}

// Index gives a table's rows their IDs, and finds those by key.
type Index struct {
	Config
	// MaxUnflushed trades memory (16 bytes a key) and start-up time against the
	// runs that a lookup reads. A prefix gets a new run every 2 × MaxUnflushed keys.
	MaxUnflushed int

	runs string // the name of its table

	// mu guards the buckets. Only the writer changes anything but their filters, so it
	// needs no lock to read the rest.
	mu        sync.RWMutex
	buckets   [bucketCount]bucket
	lastID    int64
	trimmed   int64 // rows up to this ID are deleted
	unflushed int
	nextFlush int            // the bucket to flush next
	flushing  int            // how many buckets the open transaction has flushed
	deleting  map[entry]bool // the unflushed keys whose rows it has deleted
	nextSweep int
	added     []entry // a buffer that remember uses again
}

// Open reads the keys that were only in memory at the last stop back from the rows.
func Open(ctx context.Context, config Config) (*Index, error) {
	ix := &Index{Config: config, MaxUnflushed: 768 << 10, runs: config.Table + "_runs", deleting: map[entry]bool{}}
	// Earlier releases had a row for each key. A migration could not drop those past a damaged page.
	err := ix.Write(func(tx Tx) error { return tx.Exec("DROP TABLE IF EXISTS " + ix.Table + "_keys") })
	if err != nil && !ix.IsDamage(err) {
		return nil, err
	}
	var lastID int64
	err = ix.Write(func(tx Tx) (err error) {
		lastID, err = ix.readProgress(ctx, tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	anyFlushed := slices.ContainsFunc(ix.buckets[:], func(b bucket) bool { return b.flushedThrough > 0 })
	for i := range ix.buckets {
		b := &ix.buckets[i]
		if b.makeFilter(!anyFlushed); b.flushedThrough < ix.buckets[ix.nextFlush].flushedThrough {
			ix.nextFlush = i
		}
		lastID = max(lastID, b.flushedThrough)
	}
	err = ix.readBack(max(ix.trimmed, ix.buckets[ix.nextFlush].flushedThrough), lastID)
	ix.lastID = lastID
	return ix, err
}

// readProgress makes what a new index lacks, notes how far trims and flushes have come,
// and returns the last ID that the table has had.
func (ix *Index) readProgress(ctx context.Context, tx Tx) (lastID int64, err error) {
	err = errors.Join(
		tx.Exec("CREATE TABLE IF NOT EXISTS "+ix.runs+" (prefix INTEGER, through INTEGER, keys BLOB NOT NULL, PRIMARY KEY (prefix, through)) STRICT, WITHOUT ROWID"),
		tx.Exec("INSERT OR IGNORE INTO cartq_tables (name) VALUES (?)", ix.Table),
		schema.Each(ctx, tx, func(rows *sql.Rows) error { return rows.Scan(&ix.trimmed, &lastID) },
			"SELECT trimmed_through, max(trimmed_through, (SELECT coalesce(max(id), 0) FROM "+ix.Table+")) FROM cartq_tables WHERE name = ?", ix.Table),
		schema.Each(ctx, tx, func(rows *sql.Rows) error {
			var number, through int64
			err := rows.Scan(&number, &through)
			ix.buckets[number].flushedThrough = through
			return err
		}, "SELECT bucket, through FROM cartq_flushes WHERE name = ?", ix.Table))
	return lastID, err
}

var errFlushDue = errors.New("too many keys are unflushed")

// readBack remembers the unflushed keys of some rows. After an upgrade that is all of a table,
// so it flushes on the way. It ends its query first, or SQLite's log could only grow.
func (ix *Index) readBack(after, through int64) error {
	for flushAt := 2 * ix.MaxUnflushed; ; flushAt = ix.unflushed + ix.MaxUnflushed {
		err := ix.Scan(after, through, func(rows *sql.Rows) (int64, error) {
			var key string
			err := rows.Scan(&ix.lastID, &key)
			if ix.remember(ix.lastID, 1, func(int) string { return key }); err == nil && ix.unflushed > flushAt {
				err = errFlushDue
			}
			return ix.lastID, err
		})
		if !errors.Is(err, errFlushDue) {
			return err
		}
		if err := ix.Write(ix.Flush); err != nil && !errors.Is(err, ErrDamaged) {
			return err
		}
		after = ix.lastID
	}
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
		if b := ix.bucketOf(e.hash); e.row > b.flushedThrough {
			b.add(e)
			ix.unflushed++
		}
	}
}
