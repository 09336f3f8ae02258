package sqlite

import (
	"context"
	"database/sql"
	"strings"
	"sync"

	"cartq/pkg/schema"
	embedded "cartq/pkg/sqlite"
)

// A generation ends at either limit. They trade memory and start-up time against
// page writes: the larger a generation, the more of its products share a page.
const generationProducts, generationBytes = 200_000, 48 << 20

// journal takes the products that add-to-cart changes. Written to its row, each would
// dirty a page of its own. Appended here, a whole batch shares a few.
//
// A SKU's last entry is its record, so while it has one, every change to it makes
// another. The entries are in memory too, in two generations. While the newer fills,
// the older is written to the rows in SKU order, and is then dropped.
type journal struct {
	maxProducts, maxBytes int

	// The writer alone changes anything; it takes mu to change what readers see.
	mu           sync.RWMutex
	newer, older *generation
	ended        chan struct{} // closed once the latest transaction's entries are in newer

	uncommitted  *generation // nil between transactions
	bytes        int         // of the newer generation
	olderThrough int64       // the older generation's last ID
	// unwritten is the older generation's entries that are still to be written. Another
	// goroutine sorts them, so that the writer need not wait, and sends them on sorted.
	unwritten []place
	sorted    chan []place
	damaged   map[string]bool
}

type entry struct{ sku, record string }

// openJournal starts with an empty journal, by writing what a stop left in it.
func openJournal(ctx context.Context, db *embedded.DB) (*journal, error) {
	j := &journal{maxProducts: generationProducts, maxBytes: generationBytes, newer: newGeneration(0), damaged: map[string]bool{}, sorted: make(chan []place, 1)}
	return j, db.Write(ctx, func(tx *embedded.Tx) error {
		left, err := readJournal(ctx, tx)
		if err == nil {
			err = j.write(tx, left, left.sorted())
		}
		if err != nil {
			return err
		}
		return tx.Exec("DELETE FROM cartq_stock_journal")
	})
}

func readJournal(ctx context.Context, q schema.Querier) (*generation, error) {
	all := newGeneration(0)
	return all, schema.Each(ctx, q, func(rows *sql.Rows) error {
		var lines string
		err := rows.Scan(&lines)
		all.add(lines)
		return err
	}, "SELECT entries FROM cartq_stock_journal ORDER BY id")
}

// write puts entries in their rows. It passes over those that have a newer one, and a
// product whose row is on a damaged page, as nothing can read it.
func (j *journal) write(tx *embedded.Tx, g *generation, places []place) error {
	for _, at := range places {
		sku, record := g.entryAt(at)
		if j.damaged[sku] || j.superseded(sku) {
			continue
		}
		if err := tx.Exec("UPDATE OR FAIL cartq_products SET record = ? WHERE sku = ?", record, sku); embedded.IsDamage(err) {
			j.damaged[sku] = true
			return embedded.ErrRunAgain
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (j *journal) forWriter(sku, row string) string {
	return latest(sku, row, j.uncommitted, j.newer, j.older)
}

// forReader corrects the rows of one query that runs beside the writer.
func (j *journal) forReader() func(sku, row string) string {
	// Taken before the query, as the older generation may be dropped after it has read a row.
	j.mu.RLock()
	defer j.mu.RUnlock()
	newer, older := j.newer, j.older
	// A commit shows in the database before it does here, so the query may have seen one.
	catchUp := sync.OnceFunc(func() {
		j.mu.RLock()
		ended := j.ended
		j.mu.RUnlock()
		if ended != nil {
			<-ended
		}
	})
	return func(sku, row string) string {
		catchUp()
		j.mu.RLock()
		defer j.mu.RUnlock()
		return latest(sku, row, j.newer, j.older, newer, older)
	}
}

func (j *journal) has(sku string) bool { return j.older.has(sku) || j.superseded(sku) }

func (j *journal) superseded(sku string) bool { return j.newer.has(sku) || j.uncommitted.has(sku) }

func (j *journal) add(ctx context.Context, tx *embedded.Tx, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	if j.uncommitted == nil {
		if err := j.begin(ctx, tx, len(entries)); err != nil {
			return err
		}
	}
	parts := make([]string, 0, 4*len(entries))
	for _, e := range entries {
		parts = append(parts, e.sku, "\t", e.record, "\n")
	}
	lines := strings.Join(parts, "")
	j.uncommitted.add(lines)
	j.bytes += len(lines)
	if err := tx.Exec("INSERT OR FAIL INTO cartq_stock_journal (entries) VALUES (?)", lines); err != nil {
		return err
	}
	return j.writeOlder(tx)
}

// begin prepares for a transaction's first entries. A full generation ends here,
// where the journal holds only what is committed.
func (j *journal) begin(ctx context.Context, tx *embedded.Tx, size int) error {
	if j.older == nil && (len(j.newer.last) >= j.maxProducts || j.bytes >= j.maxBytes) {
		through, err := schema.Value[int64](ctx, tx, "SELECT max(id) FROM cartq_stock_journal")
		if err != nil {
			return err
		}
		j.mu.Lock()
		j.newer, j.older = newGeneration(len(j.newer.last)), j.newer
		j.mu.Unlock()
		j.bytes, j.olderThrough = 0, through
		go func(older *generation) { j.sorted <- older.sorted() }(j.older)
	}
	select {
	case j.unwritten = <-j.sorted:
	default:
	}
	j.mu.Lock()
	j.uncommitted, j.ended = newGeneration(size), make(chan struct{})
	j.mu.Unlock()
	unwritten, bytes := j.unwritten, j.bytes
	tx.OnEnd(func(committed bool) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if committed {
			for _, lines := range j.uncommitted.rows {
				j.newer.add(lines)
			}
		} else {
			j.unwritten, j.bytes = unwritten, bytes
		}
		if len(unwritten) > 0 && len(j.unwritten) == 0 {
			j.older, j.unwritten = nil, nil
		}
		j.uncommitted = nil
		close(j.ended)
	})
	return nil
}

// writeOlder writes some of the older generation to the rows. It keeps pace with the newer:
// when that is half full, half of the older is written. So the work is even, and ends in time.
func (j *journal) writeOlder(tx *embedded.Tx) error {
	if len(j.unwritten) == 0 {
		return nil
	}
	full := max(float64(len(j.newer.last))/float64(j.maxProducts), float64(j.bytes)/float64(j.maxBytes))
	n := len(j.unwritten) - int(max(0, 1-full)*float64(len(j.older.last)))
	if n <= 0 {
		return nil
	}
	err := j.write(tx, j.older, j.unwritten[:n])
	if j.unwritten = j.unwritten[n:]; err != nil || len(j.unwritten) > 0 {
		return err
	}
	return tx.Exec("DELETE FROM cartq_stock_journal WHERE id <= ?", j.olderThrough)
}
