package inventory

import (
	"context"

	"cartq/pkg/cart"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

// oddGroups is the catalogue's limit groups whose names would be refused if they
// were new. The zero value has not read the catalogue yet.
type oddGroups map[string]bool

// allow lets an update use such a group if the catalogue has it. Nothing indexes
// groups, so the first update that names an odd one reads every product.
func (odd *oddGroups) allow(ctx context.Context, b *Backend, update *rules.ProductUpdate) error {
	isOdd := func(group string) bool { return group != "" && cart.CheckNewName("limit_group", group) != nil }
	if !isOdd(update.LimitGroup.Value) {
		return nil
	}
	for after, more := "", *odd == nil; more; {
		if after == "" {
			*odd = oddGroups{}
		}
		products, err := b.Products(ctx, rules.ProductFilter{After: after, Limit: productsPerPage})
		if err != nil {
			return err
		}
		for _, p := range products {
			if after = p.SKU; isOdd(p.LimitGroup) {
				(*odd)[p.LimitGroup] = true
			}
		}
		more = len(products) == productsPerPage
	}
	update.GroupExists = (*odd)[update.LimitGroup.Value]
	return nil
}

func (odd *oddGroups) allowRows(ctx context.Context, b *Backend, rows []catalog.Row) (err error) {
	for i := 0; i < len(rows) && err == nil; i++ {
		err = odd.allow(ctx, b, &rows[i].ProductUpdate)
	}
	return err
}
