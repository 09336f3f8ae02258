package wire

import "time"

// Page is one page of a list. Next is the cursor of the next page, if there is one.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitzero"`
}

// Event is one entry in the log of what happened to carts, orders and stock.
type Event struct {
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	// Type is such as cart_added, hold_expired, order_paid or payment_refused.
	Type      string `json:"type"`
	SKU       string `json:"sku,omitzero"`
	UserID    string `json:"user_id,omitzero"`
	OrderID   string `json:"order_id,omitzero"`
	RequestID string `json:"request_id,omitzero"`
	DrawID    string `json:"draw_id,omitzero"`
	// Quantity is the units that the event is about. Delta is the change to
	// available minus shortfall, so the deltas of a SKU sum to that.
	Quantity int64  `json:"quantity,omitzero"`
	Delta    int64  `json:"delta"`
	Reason   string `json:"reason,omitzero"`
	// Changes is nil unless a product's fields or its count changed. A pointer keeps events comparable.
	Changes *Changes `json:"changes,omitzero"`
}

// Changes lists what an event changed.
type Changes []Change

// Change is a field's old and new value, as text. An empty one is no value.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
	// Location is where a count changed, if the product has locations.
	Location string `json:"location,omitzero"`
}
