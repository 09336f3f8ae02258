package client

import (
	"context"
	"iter"
	"net/url"

	"cartq/pkg/wire"
)

// Set gives a field a value.
func Set[T any](value T) Field[T] { return wire.Set(value) }

// Clear takes a field's value away.
func Clear[T any]() Field[T] { return Field[T]{Given: true, Null: true} }

// Product reads a product from the database. Product pages should use [Client.Availability].
func (c *Client) Product(ctx context.Context, sku string) (Product, error) {
	return fetch[Product](ctx, c, to(wire.GetProduct, sku))
}

// Availability reads the server's cache, which is at most a second stale. It
// leaves out unknown SKUs.
func (c *Client) Availability(ctx context.Context, skus ...string) ([]Availability, error) {
	if len(skus) == 0 {
		return nil, nil
	}
	call := to(wire.GetAvailability)
	call.query = url.Values{"sku": skus}
	page, err := fetch[Page[Availability]](ctx, c, call)
	return page.Items, err
}

// Products lists the products whose SKU starts with prefix, by SKU. It needs an admin key.
func (c *Client) Products(ctx context.Context, prefix string) iter.Seq2[Product, error] {
	return list[Product](ctx, c, to(wire.ListProducts).where("prefix", prefix))
}

// SearchProducts lists by SKU the products that have text in their name or SKU,
// in any case or width. It needs an admin key.
func (c *Client) SearchProducts(ctx context.Context, text string) iter.Seq2[Product, error] {
	return list[Product](ctx, c, to(wire.ListProducts).where("q", text))
}

// PutProduct creates or changes a product. It needs an admin key.
func (c *Client) PutProduct(ctx context.Context, sku string, update ProductUpdate) (Product, error) {
	return fetch[Product](ctx, c, to(wire.PutProduct, sku).with(update))
}

// DeleteProduct is refused with product_in_use while units are in carts or in
// orders that are not shipped. It needs an admin key.
func (c *Client) DeleteProduct(ctx context.Context, sku string) error {
	return c.do(ctx, to(wire.DeleteProduct, sku), nil)
}

// SetStock records a count. It is never retried, because a repeat after a lost
// answer could undo a shipment made in between. It needs an admin key.
func (c *Client) SetStock(ctx context.Context, sku string, count StockCount) (Product, error) {
	return fetch[Product](ctx, c, to(wire.CountStock, sku).with(count).noRetry())
}

// AdjustStock changes the units on hand by a difference. It needs an admin key.
func (c *Client) AdjustStock(ctx context.Context, sku string, adjustment StockAdjustment, options ...Option) (Product, error) {
	return fetch[Product](ctx, c, to(wire.AdjustStock, sku).with(adjustment).keyed(options))
}

// SetStocks records up to 10,000 counts. Those that cannot be applied are in the
// result, and stop no other. It needs an admin key.
func (c *Client) SetStocks(ctx context.Context, counts StockCounts, options ...Option) (CountsResult, error) {
	return fetch[CountsResult](ctx, c, to(wire.CountStocks).with(counts).keyed(options))
}

// DeleteLocation takes a location off a product's list. It is refused with
// location_in_use while units are there. It needs an admin key.
func (c *Client) DeleteLocation(ctx context.Context, sku, location string) (Product, error) {
	return fetch[Product](ctx, c, to(wire.DeleteLocation, sku, location))
}
