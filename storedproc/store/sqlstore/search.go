package sqlstore

import (
	"context"
	"slices"
	"strings"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// A search reads all of cartq_product_search. That table is much smaller than the
// products, and a change of stock does not touch it.
var (
	productSearch = NewTable("cartq_product_search", "sku", "folded")
	payments      = &Table{Into: "cartq_payments (order_id, payment)", OnConflict: " ON CONFLICT DO NOTHING"}
)

func saveSearchTexts(tx Tx, changes *rules.Changes) error {
	if len(changes.DeletedProducts) > 0 {
		if err := tx.Exec("DELETE FROM cartq_product_search WHERE sku = ANY($1)", changes.DeletedProducts); err != nil {
			return err
		}
	}
	named := slices.Concat(changes.NewProducts, changes.RenamedProducts)
	return tx.Put(productSearch, len(named), func(values []any, i int) []any {
		return append(values, named[i].SKU, store.SearchText(named[i].SKU, named[i].Name))
	})
}

func savePayments(tx Tx, changes *rules.Changes) error {
	var rows [][]any
	for _, o := range changes.Orders {
		rows = append(rows, paymentRows(o)...)
	}
	return tx.Put(payments, len(rows), func(values []any, i int) []any { return append(values, rows[i]...) })
}

func paymentRows(o *rules.Order) (rows [][]any) {
	for _, key := range store.PaymentKeys(o) {
		rows = append(rows, []any{o.ID, key})
	}
	return rows
}

// searchProducts reads the SKUs first, as PostgreSQL may plan a join to go through every product.
func (s *Shared) searchProducts(ctx context.Context, from string, filter rules.ProductFilter, sink Sink[rules.Product]) error {
	skus, err := schema.Values[string](ctx, s.Pool, s.SearchQuery, store.Fold(filter.Search), from, filter.Limit)
	if err != nil || len(skus) == 0 {
		return err
	}
	return readProducts(ctx, s.Pool, sink, "WHERE sku = ANY($1) ORDER BY sku", skus)
}

var escapeLike = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// shortID is the end of an order's ID that the console shows, spelled as its index has it.
const shortID, shortIDLength = "substr(id, length(id) - 5)", 6

// foundOrders is the condition on the orders that a search finds. Each part has an index.
func foundOrders(search string, args *arguments) string {
	ending := store.IDEnding(search)
	short := []rune(ending)
	short = short[max(0, len(short)-shortIDLength):]
	return `id IN (
		SELECT id FROM cartq_orders WHERE ` + shortID + ` = ` + args.add(string(short)) +
		` AND id LIKE ` + args.add("%"+escapeLike.Replace(ending)) + ` ESCAPE '\'
		UNION ALL SELECT id FROM cartq_orders WHERE reference <> '' AND reference = ` + args.add(search) + `
		UNION ALL SELECT order_id FROM cartq_payments WHERE payment = ` + args.add(store.PaymentKey(search)) + `)`
}
