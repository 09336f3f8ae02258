package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"

	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
	"cartq/storedproc/rules"
)

// A generation ends at either limit. They trade memory (100 bytes a product) and
// start-up time against page writes: of 830,000 products, a page then takes six.
const generationProducts, generationEntries = 100_000, 250_000

// journal takes the stock changes of add-to-cart. Written to the products' rows,
// each would dirty a page of its own; appended, a batch's share one or two.
//
// A SKU's last entry is its stock. So while it has one, every change to it makes
// another. The entries are in memory too, in two generations: while the newer
// fills, the older is written to the rows in their order, and then dropped.
type journal struct {
	maxProducts, maxEntries int

	// The writer alone changes anything; it takes mu to change what readers see.
	mu           sync.RWMutex
	newer, older generation
	ended        chan struct{} // closed once the latest transaction's entries are in newer

	uncommitted  generation // nil between transactions
	entries      int        // of the newer generation
	olderThrough int64      // the older generation's last ID
	// unwritten is the older generation's SKUs. It is sorted aside, and comes through sorted.
	unwritten []string
	sorted    chan []string
}

type counters struct{ onHand, held, locked, paid int64 }

// generation is each SKU's last entry in a stretch of the journal.
type generation map[string]counters

// restore gives a product the stock from the first generation that has it.
func restore(p *rules.Product, generations ...generation) {
	for _, g := range generations {
		if c, ok := g[p.SKU]; ok {
			p.Stock = rules.Stock{OnHand: c.onHand, Held: c.held, Locked: c.locked, Paid: c.paid}.Balanced()
			return
		}
	}
}

// openJournal starts with an empty journal, by writing what a stop left in it.
func openJournal(ctx context.Context, db *sqlite.DB) (*journal, error) {
	j := &journal{maxProducts: generationProducts, maxEntries: generationEntries, newer: generation{}, sorted: make(chan []string, 1)}
	return j, db.Write(ctx, func(tx *sqlite.Tx) error {
		left, err := readJournal(ctx, tx)
		if err == nil {
			err = left.write(tx, slices.Sorted(maps.Keys(left)))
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
		var sku string
		var c counters
		err := rows.Scan(&sku, &c.onHand, &c.held, &c.locked, &c.paid)
		all[sku] = c
		return err
	}, "SELECT sku, on_hand, held, locked, paid FROM cartq_stock_journal ORDER BY id")
}

func (g generation) write(tx *sqlite.Tx, skus []string) error {
	for _, sku := range skus {
		c := g[sku]
		err := tx.Exec("UPDATE OR FAIL cartq_products SET on_hand = ?, held = ?, locked = ?, paid = ? WHERE sku = ?",
			c.onHand, c.held, c.locked, c.paid, sku)
		if err != nil {
			return err
		}
	}
	return nil
}

// restorer is dialect.stockRestorer.
func (j *journal) restorer(ctx context.Context, q schema.Querier) (func(*rules.Product), error) {
	switch q.(type) {
	case *sqlite.Tx:
		return func(p *rules.Product) { restore(p, j.uncommitted, j.newer, j.older) }, nil
	case *sql.Tx: // memory has moved on from a snapshot's moment
		all, err := readJournal(ctx, q)
		return func(p *rules.Product) { restore(p, all) }, err
	}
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
	return func(p *rules.Product) {
		catchUp()
		j.mu.RLock()
		defer j.mu.RUnlock()
		restore(p, j.newer, j.older, newer, older)
	}, nil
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

// add makes an entry for each product.
func (j *journal) add(ctx context.Context, tx *sqlite.Tx, products []*rules.Product) error {
	if len(products) == 0 {
		return nil
	}
	if j.uncommitted == nil {
		if err := j.begin(ctx, tx, len(products)); err != nil {
			return err
		}
	}
	j.entries += len(products)
	err := tx.Insert("INSERT OR FAIL INTO cartq_stock_journal (sku, on_hand, held, locked, paid)", len(products), func(values []any, i int) []any {
		sku, s := products[i].SKU, &products[i].Stock
		j.uncommitted[sku] = counters{s.OnHand, s.Held, s.Locked, s.Paid}
		return append(values, sku, s.OnHand, s.Held, s.Locked, s.Paid)
	})
	if err != nil {
		return err
	}
	return j.writeOlder(tx)
}

// begin prepares for a transaction's first entries. A full generation ends here,
// where the journal holds only what is committed.
func (j *journal) begin(ctx context.Context, tx *sqlite.Tx, size int) error {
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

// writeOlder writes as large a share of the older generation to the rows as the newer
// is full, which spreads the work evenly and ends it in time.
func (j *journal) writeOlder(tx *sqlite.Tx) error {
	full := max(float64(len(j.newer))/float64(j.maxProducts), float64(j.entries)/float64(j.maxEntries))
	n := len(j.unwritten) - int(max(0, 1-full)*float64(len(j.older)))
	if n <= 0 {
		return nil
	}
	err := j.older.write(tx, slices.DeleteFunc(slices.Clone(j.unwritten[:n]), j.superseded))
	if j.unwritten = j.unwritten[n:]; err != nil || len(j.unwritten) > 0 {
		return err
	}
	return tx.Exec("DELETE FROM cartq_stock_journal WHERE id <= ?", j.olderThrough)
}
