package sqlite

import (
	"context"
	"slices"

	embedded "cartq/pkg/sqlite"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

// transaction is a sqlstore.Tx.
type transaction struct {
	session
	writer *embedded.Tx
}

func (tx transaction) Exec(query string, args ...any) error {
	query, args = translate(query, args)
	return tx.writer.Exec(query, args...)
}

func (tx transaction) Put(table *sqlstore.Table, n int, row sqlstore.Row) error {
	return tx.writer.Upsert("INSERT INTO "+table.Into, table.OnConflict, n, row)
}

func (tx transaction) SaveReservations(ctx context.Context, changes *rules.Changes) error {
	if err := tx.saveProducts(ctx, changes); err != nil {
		return err
	}
	if err := tx.saveCarts(changes); err != nil {
		return err
	}
	if err := tx.saveOutcomes(changes.Outcomes); err != nil {
		return err
	}
	user := func(i int) string { return changes.Events[i].UserID }
	return tx.store.events.Append(tx.writer, len(changes.Events), user, sqlstore.EventRow(changes.Events))
}

// saveProducts leaves add-to-cart's changes to the journal, and those that an older
// entry would hide. Other changes go to the rows.
func (tx transaction) saveProducts(ctx context.Context, changes *rules.Changes) error {
	products, journal := slices.Concat(changes.NewProducts, changes.Products), tx.store.journal
	records, err := sqlstore.EncodeAll(products, store.EncodeProduct)
	if err != nil {
		return err
	}
	var rows []entry
	entries := make([]entry, 0, len(products))
	for i, p := range products {
		journaled := changes.DecidesRequests() || journal.has(p.SKU)
		if journaled {
			entries = append(entries, entry{p.SKU, records[i]})
		}
		if !journaled || i < len(changes.NewProducts) {
			rows = append(rows, entry{p.SKU, records[i]})
		}
	}
	for _, sku := range changes.DeletedProducts {
		if journal.has(sku) {
			entries = append(entries, entry{sku: sku})
		}
	}
	if err := journal.add(ctx, tx.writer, entries); err != nil {
		return err
	}
	return tx.writer.Insert("INSERT OR REPLACE INTO cartq_products (sku, record)", len(rows), func(values []any, i int) []any {
		return append(values, rows[i].sku, rows[i].record)
	})
}

func (tx transaction) saveCarts(changes *rules.Changes) error {
	created, changed := changes.CartsByNovelty()
	for _, c := range changed {
		record, err := store.EncodeCart(c)
		if err == nil {
			err = tx.writer.Exec("UPDATE cartq_carts SET due_at = ?, record = ? WHERE id = ?", store.Micros(c.DueAt()), record, c.Row)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range changes.DeletedCarts {
		if err := tx.store.carts.Delete(tx.writer, c.UserID, c.Row); err != nil {
			return err
		}
	}
	records, err := sqlstore.EncodeAll(created, store.EncodeCart)
	if err != nil {
		return err
	}
	user := func(i int) string { return created[i].UserID }
	return tx.store.carts.Append(tx.writer, len(created), user, func(values []any, i int) []any {
		return append(values, created[i].UserID, store.Micros(created[i].DueAt()), records[i])
	})
}

func (tx transaction) SaveCall(call *rules.Call) error {
	return tx.store.calls.Append(tx.writer, 1, func(int) string { return call.ID }, func(values []any, _ int) []any {
		return append(values, call.ID, call.Fingerprint, store.Micros(call.At), string(call.Answer))
	})
}
