package wire

import (
	"time"

	"cartq/pkg/cart"
)

// Cancellation takes units that have not shipped out of an order.
type Cancellation struct {
	Items   []cart.Item `json:"items"`
	Details string      `json:"details,omitzero"`
}

// Shipment sends some units of a paid order.
type Shipment struct {
	Items []cart.Item `json:"items"`
	// Location is where they leave from.
	Location string `json:"location,omitzero"`
	Details  string `json:"details,omitzero"`
}

// Return takes shipped units back.
type Return struct {
	Items []cart.Item `json:"items"`
	// Restock is required, and says whether they go on sale again.
	Restock *bool `json:"restock"`
	// Location is where they are put.
	Location string `json:"location,omitzero"`
	Details  string `json:"details,omitzero"`
}

// Exchange swaps unshipped units of SKU for as many of ForSKU, at the same price.
type Exchange struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	ForSKU   string `json:"for_sku"`
	Details  string `json:"details,omitzero"`
}

// OrderUpdate changes the fields that are not zero.
type OrderUpdate struct {
	// PayBy can change while the order is unpaid.
	PayBy     time.Time     `json:"pay_by,omitzero"`
	Reference Field[string] `json:"reference,omitzero"`
	Details   string        `json:"details,omitzero"`
}

// StaffOrder makes an order for a user from available units, not from their cart.
type StaffOrder struct {
	UserID string      `json:"user_id"`
	Items  []OrderItem `json:"items"`
	// Ignore may have IgnoreSaleWindow and IgnoreLimit.
	Ignore []string `json:"ignore,omitzero"`
	// Reference, PayBy and Currency are as in [Checkout].
	Reference string    `json:"reference,omitzero"`
	PayBy     time.Time `json:"pay_by,omitzero"`
	Currency  string    `json:"currency,omitzero"`
	Details   string    `json:"details,omitzero"`
}

// The rules that a [StaffOrder] can ignore.
const (
	IgnoreSaleWindow = "sale_window"
	IgnoreLimit      = "limit"
)

// OrderChange is what a step in an order's history did, beyond setting its status.
type OrderChange struct {
	Kind string `json:"kind"`
	// Items were cancelled, shipped, returned, or exchanged for ForSKU.
	Items    []OrderItem `json:"items,omitzero"`
	ForSKU   string      `json:"for_sku,omitzero"`
	Location string      `json:"location,omitzero"`
	Restock  bool        `json:"restock,omitzero"`
	// PayBy and Reference are the new values of an update.
	PayBy     time.Time `json:"pay_by,omitzero"`
	Reference *string   `json:"reference,omitzero"`
}

// The kinds of [OrderChange].
const (
	ChangeCancellation = "cancellation"
	ChangeShipment     = "shipment"
	ChangeReturn       = "return"
	ChangeExchange     = "exchange"
	ChangeUpdate       = "update"
	ChangeReturnToCart = "return_to_cart"
	ChangeRevival      = "revival"
	ChangeStaffOrder   = "staff_order"
)
