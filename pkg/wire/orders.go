package wire

import "time"

// OrderStatus is how far an order has come.
type OrderStatus string

// An order goes through the first four in turn, and can be cancelled until it is shipped.
const (
	Created   OrderStatus = "created"
	Paid      OrderStatus = "paid"
	Shipped   OrderStatus = "shipped"
	Delivered OrderStatus = "delivered"
	Cancelled OrderStatus = "cancelled"
)

// Order is a cart that was checked out, at the prices of that moment.
type Order struct {
	ID        string      `json:"id"`
	UserID    string      `json:"user_id"`
	Status    OrderStatus `json:"status"`
	Reference string      `json:"reference,omitzero"`
	PayBy     time.Time   `json:"pay_by"`
	// Total leaves out the units of cancellations. The status cancelled leaves it as it was.
	Total     string      `json:"total"`
	Currency  string      `json:"currency,omitzero"`
	CreatedAt time.Time   `json:"created_at"`
	UpdatedAt time.Time   `json:"updated_at"`
	Items     []OrderLine `json:"items"`
	// History is newest first.
	History []OrderStep `json:"history"`
}

// OrderLine is one product at one price in an order. Quantity stays what was ordered.
type OrderLine struct {
	SKU       string `json:"sku"`
	Name      string `json:"name"`
	Quantity  int64  `json:"quantity"`
	UnitPrice string `json:"unit_price"`
	Cancelled int64  `json:"cancelled"`
	Shipped   int64  `json:"shipped"`
	// Returned units are among the shipped.
	Returned int64 `json:"returned"`
}

// OrderItem is units at a price. In a call, an empty price means the catalogue's.
type OrderItem struct {
	SKU       string `json:"sku"`
	Quantity  int64  `json:"quantity"`
	UnitPrice string `json:"unit_price,omitzero"`
}

// OrderStep is one entry in an order's history, with the status that the order then had.
type OrderStep struct {
	Status  OrderStatus `json:"status"`
	At      time.Time   `json:"at"`
	Details string      `json:"details,omitzero"`
	// Change is nil for a plain change of status.
	Change *OrderChange `json:"change,omitzero"`
}

// Checkout asks for a user's cart to become an order.
type Checkout struct {
	UserID string `json:"user_id"`
	// CartVersion, if set, refuses with cart_changed unless the cart is still
	// the one that the shopper saw.
	CartVersion *int64 `json:"cart_version,omitzero"`
	// Reference is the shop's own name for the order.
	Reference string `json:"reference,omitzero"`
	// PayBy replaces the server's payment window.
	PayBy time.Time `json:"pay_by,omitzero"`
	// Items, unless nil, are the only held units to order. The others stay held.
	Items []OrderItem `json:"items,omitzero"`
	// Currency is a label for the order's prices. Nothing is converted.
	Currency string `json:"currency,omitzero"`
}

// StatusChange moves an order on.
type StatusChange struct {
	Status OrderStatus `json:"status"`
	// ExpectedStatus, if set, refuses with status_changed unless the order has
	// it. Cancelling a paid order requires it.
	ExpectedStatus OrderStatus `json:"expected_status,omitzero"`
	Details        string      `json:"details,omitzero"`
	// ReturnToCart, with Cancelled, makes an unpaid order's units holds again.
	ReturnToCart bool `json:"return_to_cart,omitzero"`
	// Revive, with Paid, takes the units again for an order that lapsed.
	Revive bool `json:"revive,omitzero"`
}
