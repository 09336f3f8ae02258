package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
)

// Product is a catalogue entry and its exact stock. An optional field is unset when zero.
type Product struct {
	SKU          string    `json:"sku"`
	Name         string    `json:"name"`
	UnitPrice    string    `json:"unit_price"`
	PerUserLimit int64     `json:"per_user_limit,omitzero"`
	LimitGroup   string    `json:"limit_group,omitzero"`
	HoldSeconds  int64     `json:"hold_seconds,omitzero"`
	SaleStartsAt time.Time `json:"sale_starts_at,omitzero"`
	SaleEndsAt   time.Time `json:"sale_ends_at,omitzero"`
	Stock        Stock     `json:"stock"`
}

// Stock always satisfies OnHand + Shortfall = Available + Held + Locked + Paid.
type Stock struct {
	OnHand    int64 `json:"on_hand"`
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Locked    int64 `json:"locked"`
	Paid      int64 `json:"paid"`
	Shortfall int64 `json:"shortfall"`
}

// Availability is how many units of a product can be added to carts.
type Availability = cart.Availability

// Field is an optional field of an update. Its zero value leaves the field as it is.
type Field[T any] struct {
	value *T
	given bool
}

// Set gives a field a value.
func Set[T any](value T) Field[T] { return Field[T]{value: &value, given: true} }

// Clear takes a field's value away.
func Clear[T any]() Field[T] { return Field[T]{given: true} }

// IsZero reports whether the field is left as it is.
func (f Field[T]) IsZero() bool { return !f.given }

// MarshalJSONTo implements json.MarshalerTo.
func (f Field[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, f.value)
}

// ProductUpdate changes the fields that are not zero. A new product needs Name and UnitPrice.
type ProductUpdate struct {
	Name         string           `json:"name,omitzero"`
	UnitPrice    string           `json:"unit_price,omitzero"`
	PerUserLimit Field[int64]     `json:"per_user_limit,omitzero"`
	LimitGroup   Field[string]    `json:"limit_group,omitzero"`
	HoldSeconds  Field[int64]     `json:"hold_seconds,omitzero"`
	SaleStartsAt Field[time.Time] `json:"sale_starts_at,omitzero"`
	SaleEndsAt   Field[time.Time] `json:"sale_ends_at,omitzero"`
}

// StockCount is what a warehouse counted on the shelf.
type StockCount struct {
	OnHand int64 `json:"on_hand"`
	// ExpectedOnHand, if set, refuses with stock_changed unless it is still true.
	ExpectedOnHand *int64 `json:"expected_on_hand,omitzero"`
	Reason         string `json:"reason,omitzero"`
}

// StockAdjustment adds units to the shelf, or takes them off it.
type StockAdjustment struct {
	Delta  int64  `json:"delta"`
	Reason string `json:"reason,omitzero"`
}

// Product reads a product from the database. Product pages should use [Client.Availability].
func (c *Client) Product(ctx context.Context, sku string) (Product, error) {
	return fetch[Product](ctx, c, get("/v1/products/"+segment(sku)))
}

// Availability reads the server's cache, which is at most a second stale. It
// leaves out unknown SKUs.
func (c *Client) Availability(ctx context.Context, skus ...string) ([]Availability, error) {
	if len(skus) == 0 {
		return nil, nil
	}
	call := get("/v1/availability")
	call.query = url.Values{"sku": skus}
	page, err := fetch[Page[Availability]](ctx, c, call)
	return page.Items, err
}

// Products lists the products whose SKU starts with prefix, by SKU. It needs an admin key.
func (c *Client) Products(ctx context.Context, prefix string) iter.Seq2[Product, error] {
	return list[Product](ctx, c, "/v1/admin/products", "prefix", prefix)
}

// PutProduct creates or changes a product. It needs an admin key.
func (c *Client) PutProduct(ctx context.Context, sku string, update ProductUpdate) (Product, error) {
	return fetch[Product](ctx, c, put("/v1/admin/products/"+segment(sku), update))
}

// DeleteProduct is refused with product_in_use while units are in carts or in
// orders that are not shipped. It needs an admin key.
func (c *Client) DeleteProduct(ctx context.Context, sku string) error {
	return c.do(ctx, remove("/v1/admin/products/"+segment(sku)), nil)
}

// SetStock records a count. It is sent once: repeated after a lost answer, it
// could undo a shipment made in between. It needs an admin key.
func (c *Client) SetStock(ctx context.Context, sku string, count StockCount) (Product, error) {
	call := put("/v1/admin/stock/"+segment(sku), count)
	call.once = true
	return fetch[Product](ctx, c, call)
}

// AdjustStock changes the units on hand by a difference. It needs an admin key.
func (c *Client) AdjustStock(ctx context.Context, sku string, adjustment StockAdjustment, options ...Option) (Product, error) {
	return fetch[Product](ctx, c, keyed(http.MethodPost, "/v1/admin/stock/"+segment(sku)+"/adjustments", adjustment, options))
}
