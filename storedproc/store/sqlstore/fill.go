package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/pressly/goose/v3"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// fillRows is the records read, and the rows written, by one statement.
const fillRows = 200

// FillSearch is the migration that makes the stored products and orders findable.
// It is in Go, as SQL can neither fold a name nor digest a payment.
func FillSearch(version int64) goose.ProviderOption {
	return goose.WithGoMigrations(goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		err := fill(ctx, tx, "cartq_products", "sku", productSearch, func(sku string, p *rules.Product) [][]any {
			return [][]any{{sku, store.SearchText(sku, p.Name)}}
		})
		if err != nil {
			return err
		}
		return fill(ctx, tx, "cartq_orders", "id", payments, func(_ string, o *rules.Order) [][]any { return paymentRows(o) })
	}}, nil))
}

// fill passes over an unreadable record, which no list could show.
func fill[Record any](ctx context.Context, tx *sql.Tx, source, keyColumn string, target *Table, rowsOf func(string, *Record) [][]any) error {
	for after, read := "", fillRows; read == fillRows; {
		var rows [][]any
		read = 0
		err := readRecords(ctx, tx, func(key, stored string) (*Record, error) {
			after, read = key, read+1
			return store.Decode[Record](source, key, stored)
		}, Leniently(func(record *Record) { rows = append(rows, rowsOf(after, record)...) }, func(error) {}),
			"SELECT "+keyColumn+", record FROM "+source+" WHERE "+keyColumn+" > $1 ORDER BY "+keyColumn+" LIMIT $2", after, fillRows)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(rows, fillRows) {
			var args arguments
			var values []string
			for _, row := range some {
				values = append(values, "("+args.add(row[0])+", "+args.add(row[1])+")")
			}
			if _, err := tx.ExecContext(ctx, "INSERT INTO "+target.Into+" VALUES "+strings.Join(values, ", "), args...); err != nil {
				return err
			}
		}
	}
	return nil
}
