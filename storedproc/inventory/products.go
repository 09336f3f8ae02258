package inventory

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

func productCall(sku string) call {
	return call{class: capacity.Admin, scope: rules.Scope{SKUs: []string{sku}}}.check(cart.CheckName("sku", sku))
}

// afterReleases is the answer to a change, which is sent once the surplus holds are released.
func afterReleases(p *rules.Product, err error) (*wire.Product, error) {
	if err != nil {
		return nil, err
	}
	return rules.AfterReleases(p), nil
}

// Product returns a product and its exact stock.
func (b *Backend) Product(ctx context.Context, sku string) (*wire.Product, error) {
	c := productCall(sku)
	c.class = capacity.Shopper
	return view(ctx, b, c, func(state *rules.State) (*wire.Product, error) { return state.Product(sku) })
}

// Products lists the products that a filter picks.
func (b *Backend) Products(ctx context.Context, filter rules.ProductFilter) ([]*wire.Product, error) {
	filter.Search = trimPasted(filter.Search)
	err := cmp.Or(cart.CheckText("prefix", filter.Prefix, cart.MaxNameBytes), cart.CheckText("q", filter.Search, rules.MaxProductNameBytes),
		cart.CheckText("after", filter.After, cart.MaxNameBytes))
	if err != nil {
		return nil, err
	}
	return query(ctx, b, capacity.Admin, func(ctx context.Context) ([]*wire.Product, error) { return b.inventory.Products(ctx, filter) })
}

// trimPasted drops the spaces and invisible characters that copying brings along.
func trimPasted(search string) string {
	return strings.TrimFunc(search, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// PutProduct creates or changes a product.
func (b *Backend) PutProduct(ctx context.Context, sku string, update rules.ProductUpdate) (*wire.Product, error) {
	update.SKU = sku
	c := productCall(sku).check(update.Check())
	if c.invalid == nil {
		c = c.check(new(oddGroups).allow(ctx, b, &update))
	}
	return change(ctx, b, c, func(state *rules.State) (*wire.Product, error) {
		product, _, err := state.PutProduct(&update, "")
		return afterReleases(product, err)
	})
}

// DeleteProduct removes a product that no cart or open order needs.
func (b *Backend) DeleteProduct(ctx context.Context, sku string) (struct{}, error) {
	return change(ctx, b, productCall(sku), func(state *rules.State) (struct{}, error) { return struct{}{}, state.DeleteProduct(sku) })
}

// checkLocation passes an empty one, which names no location.
func checkLocation(location string) error {
	return cart.CheckText("location", location, cart.MaxNameBytes)
}

func checkCount(location string, onHand int64) error {
	return cmp.Or(checkLocation(location), cart.CheckRange("on_hand", onHand, 0, rules.MaxOnHand))
}

// CountStock sets the units on hand.
func (b *Backend) CountStock(ctx context.Context, sku string, count wire.StockCount) (*wire.Product, error) {
	c := productCall(sku).check(checkCount(count.Location, count.OnHand), cart.CheckText("reason", count.Reason, maxNoteBytes))
	return change(ctx, b, c, func(state *rules.State) (*wire.Product, error) {
		return afterReleases(state.Count(sku, count))
	})
}

// AdjustStock changes the units on hand by a difference.
func (b *Backend) AdjustStock(ctx context.Context, sku, key string, by wire.StockAdjustment) (*wire.Product, error) {
	c := productCall(sku).
		check(cart.CheckRange("delta", by.Delta, -rules.MaxOnHand, rules.MaxOnHand), cart.CheckText("reason", by.Reason, maxNoteBytes)).
		check(checkLocation(by.Location)).
		once(key, "/v1/admin/stock/:sku/adjustments", sku, by)
	return change(ctx, b, c, func(state *rules.State) (*wire.Product, error) {
		return afterReleases(state.Adjust(sku, by))
	})
}

// DeleteLocation takes an empty location off a product's list.
func (b *Backend) DeleteLocation(ctx context.Context, sku, location string) (*wire.Product, error) {
	return change(ctx, b, productCall(sku).check(cart.CheckName("location", location)), func(state *rules.State) (*wire.Product, error) {
		return state.DeleteLocation(sku, location)
	})
}

// Audit recomputes the stock counters from the carts and orders.
func (b *Backend) Audit(ctx context.Context) (report wire.AuditReport, err error) {
	err = b.capacity.Do(ctx, capacity.Admin, wire.LongTimeout, func(ctx context.Context) (err error) {
		report, err = b.inventory.Audit(ctx)
		return err
	})
	return report, err
}
