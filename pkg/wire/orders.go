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
	Total     string      `json:"total"`
	CreatedAt time.Time   `json:"created_at"`
	UpdatedAt time.Time   `json:"updated_at"`
	Items     []OrderLine `json:"items"`
	// History is newest first.
	History []OrderStep `json:"history"`
}

// OrderLine is one product in an order.
type OrderLine struct {
	SKU       string `json:"sku"`
	Name      string `json:"name"`
	Quantity  int64  `json:"quantity"`
	UnitPrice string `json:"unit_price"`
}

// OrderStep is a status that an order reached.
type OrderStep struct {
	Status  OrderStatus `json:"status"`
	At      time.Time   `json:"at"`
	Details string      `json:"details,omitzero"`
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
}

// StatusChange moves an order on.
type StatusChange struct {
	Status OrderStatus `json:"status"`
	// ExpectedStatus, if set, refuses with status_changed unless the order has
	// it. Cancelling a paid order requires it.
	ExpectedStatus OrderStatus `json:"expected_status,omitzero"`
	Details        string      `json:"details,omitzero"`
}
