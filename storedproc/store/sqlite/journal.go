package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"sync"

	"cartq/pkg/schema"
	embedded "cartq/pkg/sqlite"
)

// A generation ends at either limit. They trade memory (300 bytes a product) and
// start-up time against page writes: the larger a generation, the more of
// its products share a page.
const generationProducts, generationEntries = 100_000, 250_000

// journal takes the products that add-to-cart changes. Written to its row, each would
// dirty a page of its own. Appended here, a whole batch shares a few.
//
// A SKU's last entry is its record, so while it has one, every change to it makes
// another. The entries are in memory too, in two generations. While the newer fills,
// the older is written to the rows in SKU order, and is then dropped.
type journal struct {
	maxProducts, maxEntries int

	// The writer alone changes anything; it takes mu to change what readers see.
	mu           sync.RWMutex
	newer, older generation
	ended        chan struct{} // closed once the latest transaction's entries are in newer

	uncommitted  generation // nil between transactions
	entries      int        // of the newer generation
	olderThrough int64      // the older generation's last ID
	// unwritten is the older generation's SKUs that are still to be written. Another
	// goroutine sorts them, so that the writer need not wait, and sends them on sorted.
	unwritten []string
	sorted    chan []string
	damaged   map[string]bool
}

type entry struct{ sku, record string }

// generation is each SKU's last record in a stretch of the journal.
type generation map[string]string

// add takes a row of the journal. Its entries stay in that one string, as the
// collector would otherwise have hundreds of thousands to go through.
func (g generation) add(lines string) {
	for line := range strings.Lines(lines) {
		sku, record, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		g[sku] = record
	}
}

// latest returns a product's record from the first generation that has it, or else its
// row's. A deleted product's entry is empty.
func latest(sku, row string, generations ...generation) string {
	for _, g := range generations {
		if record, ok := g[sku]; ok {
			return cmp.Or(record, row)
		}
	}
	return row
}

// openJournal starts with an empty journal, by writing what a stop left in it.
func openJournal(ctx context.Context, db *embedded.DB) (*journal, error) {
	j := &journal{maxProducts: generationProducts, maxEntries: generationEntries, newer: generation{}, damaged: map[string]bool{}, sorted: make(chan []string, 1)}
	return j, db.Write(ctx, func(tx *embedded.Tx) error {
		left, err := readJournal(ctx, tx)
		if err == nil {
			err = j.write(tx, left, slices.Sorted(maps.Keys(left)))
		}
		if err != nil {
			return err
		}
		return tx.Exec("DELETE FROM cartq_stock_journal")
	})
}

func readJournal(ctx context.Context, q schema.Querier) (generation, error) {
	all := generation{}
	return all, schema.Each(ctx, q, func(rows *sql.Rows) error {
		var lines string
		err := rows.Scan(&lines)
		all.add(lines)
		return err
	}, "SELECT entries FROM cartq_stock_journal ORDER BY id")
}

// write passes over a product whose row is on a damaged page, as nothing can read it.
func (j *journal) write(tx *embedded.Tx, g generation, skus []string) error {
	for _, sku := range skus {
		if j.damaged[sku] {
			continue
		}
		if err := tx.Exec("UPDATE OR FAIL cartq_products SET record = ? WHERE sku = ?", g[sku], sku); embedded.IsDamage(err) {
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

func (j *journal) has(sku string) bool {
	_, inOlder := j.older[sku]
	return inOlder || j.superseded(sku)
}

func (j *journal) superseded(sku string) bool {
	_, inNewer := j.newer[sku]
	_, inUncommitted := j.uncommitted[sku]
	return inNewer || inUncommitted
}

func (j *journal) add(ctx context.Context, tx *embedded.Tx, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	if j.uncommitted == nil {
		if err := j.begin(ctx, tx, len(entries)); err != nil {
			return err
		}
	}
	j.entries += len(entries)
	parts := make([]string, 0, 4*len(entries))
	for _, e := range entries {
		parts = append(parts, e.sku, "\t", e.record, "\n")
	}
	lines := strings.Join(parts, "")
	j.uncommitted.add(lines)
	if err := tx.Exec("INSERT OR FAIL INTO cartq_stock_journal (entries) VALUES (?)", lines); err != nil {
		return err
	}
	return j.writeOlder(tx)
}

// begin prepares for a transaction's first entries. A full generation ends here,
// where the journal holds only what is committed.
func (j *journal) begin(ctx context.Context, tx *embedded.Tx, size int) error {
	if j.older == nil && (len(j.newer) >= j.maxProducts || j.entries >= j.maxEntries) {
		through, err := schema.Value[int64](ctx, tx, "SELECT max(id) FROM cartq_stock_journal")
		if err != nil {
			return err
		}
		j.mu.Lock()
		j.newer, j.older = generation{}, j.newer
		j.mu.Unlock()
		j.entries, j.olderThrough = 0, through
		go func(older generation) { j.sorted <- slices.Sorted(maps.Keys(older)) }(j.older)
	}
	select {
	case j.unwritten = <-j.sorted:
	default:
	}
	j.mu.Lock()
	j.uncommitted, j.ended = make(generation, size), make(chan struct{})
	j.mu.Unlock()
	unwritten, entries := j.unwritten, j.entries
	tx.OnEnd(func(committed bool) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if committed {
			maps.Copy(j.newer, j.uncommitted)
		} else {
			j.unwritten, j.entries = unwritten, entries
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
	full := max(float64(len(j.newer))/float64(j.maxProducts), float64(j.entries)/float64(j.maxEntries))
	n := len(j.unwritten) - int(max(0, 1-full)*float64(len(j.older)))
	if n <= 0 {
		return nil
	}
	err := j.write(tx, j.older, slices.DeleteFunc(slices.Clone(j.unwritten[:n]), j.superseded))
	if j.unwritten = j.unwritten[n:]; err != nil || len(j.unwritten) > 0 {
		return err
	}
	return tx.Exec("DELETE FROM cartq_stock_journal WHERE id <= ?", j.olderThrough)
}
