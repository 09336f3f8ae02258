package sqlstore

import (
	"context"
	"slices"
	"strings"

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

var escapeLike = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// searchProducts takes a comparison such as "> $1", and its SKU.
func (s *Shared) searchProducts(ctx context.Context, filter rules.ProductFilter, from, sku string) (products []*rules.Product, err error) {
	found := "SELECT sku FROM cartq_product_search WHERE folded LIKE $3 ESCAPE '\\' AND " + s.SearchOrder + " " + from +
		" ORDER BY " + s.SearchOrder + " LIMIT $2"
	err = readProducts(ctx, s.Pool, appendTo(&products), "WHERE sku IN ("+found+") ORDER BY sku",
		sku, filter.Limit, "%"+escapeLike.Replace(store.Fold(filter.Search))+"%")
	return products, err
}

// foundOrders is the condition on the orders that a search finds. Each part has an index.
func foundOrders(search string, args *arguments) string {
	ending := store.IDEnding(search)
	short := []rune(ending)
	short = short[max(0, len(short)-store.ShortIDLength):]
	return `id IN (
		SELECT id FROM cartq_orders WHERE substr(id, length(id) - 5) = ` + args.add(string(short)) +
		` AND id LIKE ` + args.add("%"+escapeLike.Replace(ending)) + ` ESCAPE '\'
		UNION ALL SELECT id FROM cartq_orders WHERE reference <> '' AND reference = ` + args.add(search) + `
		UNION ALL SELECT order_id FROM cartq_payments WHERE payment = ` + args.add(store.PaymentKey(search)) + `)`
}
