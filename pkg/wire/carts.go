// Package wire is the HTTP API as Go: its structs and its routes, for the servers
// and the client alike. Amounts are exact decimal strings, such as "19.90".
//
// Package client exports these structs, so a field keeps its name and type once
// it is released. Products and orders are also stored as this JSON.
package wire

import (
	"time"

	"cartq/pkg/cart"
)

// Basket is what a shopper asks to add to their cart, all or nothing.
type Basket struct {
	UserID string      `json:"user_id"`
	Items  []cart.Item `json:"items"`
	// Replaces are held units to give up, only if the request succeeds.
	Replaces []cart.Item `json:"replaces,omitzero"`
	// Source is where the shopper came from, such as their address. Bots are
	// told apart and blocked by it. It defaults to the user ID.
	Source string `json:"source,omitzero"`
}

// Result is how far a cart request has come.
type Result struct {
	// ID is empty when the request was sure to lose and was not queued.
	ID     string      `json:"id,omitzero"`
	Status cart.Status `json:"status"`
	// Reason and SKU say why it was rejected, and over which item.
	Reason cart.Reason `json:"reason,omitzero"`
	SKU    string      `json:"sku,omitzero"`
	// DrawID comes with the reason draw_only.
	DrawID string `json:"draw_id,omitzero"`
	// MayReturn says that sold-out units are in other carts or unpaid orders.
	MayReturn  bool      `json:"may_return,omitzero"`
	Lane       cart.Lane `json:"lane,omitzero"`
	UserID     string    `json:"user_id,omitzero"`
	Source     string    `json:"source,omitzero"`
	AcceptedAt time.Time `json:"accepted_at,omitzero"`
	TimedOutAt time.Time `json:"timed_out_at,omitzero"`
	// EstimatedWaitMs is given while the status is not final.
	EstimatedWaitMs int64 `json:"estimated_wait_ms,omitzero"`
}

// Cart is what a user holds.
type Cart struct {
	UserID string `json:"user_id"`
	// Version grows when the cart or one of its prices changes. Pass it to CreateOrder.
	Version int64  `json:"version"`
	Total   string `json:"total"`
	Items   []Line `json:"items"`
	// Lost is what lapsed or was released in the last hour, oldest first.
	Lost []LostLine `json:"lost"`
	// Released is what a merge could not keep within the per-user limits.
	Released []cart.Item `json:"released,omitzero"`
	// CancelledOrders are the unpaid orders that a merge cancelled for passing a limit.
	CancelledOrders []string `json:"cancelled_orders,omitzero"`
	// OverLimitOrders are the paid orders that a merge found past a limit, and left alone.
	OverLimitOrders []string `json:"over_limit_orders,omitzero"`
}

// Line is one product in a cart.
type Line struct {
	SKU       string    `json:"sku"`
	Name      string    `json:"name"`
	Quantity  int64     `json:"quantity"`
	UnitPrice string    `json:"unit_price"`
	AddedAt   time.Time `json:"added_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

// LostLine is units that left a cart without the shopper asking.
type LostLine struct {
	SKU      string    `json:"sku"`
	Quantity int64     `json:"quantity"`
	At       time.Time `json:"at"`
	// Reason is hold_expired, or the reason of the hold_released event.
	Reason string `json:"reason"`
}

// QuantityChange asks for a cart line's new total.
type QuantityChange struct {
	UserID   string `json:"-"`
	SKU      string `json:"-"`
	Quantity int64  `json:"quantity"`
	// Source is as in [Basket].
	Source string `json:"source,omitzero"`
}

// Merge names the guest whose holds and orders move to a user.
type Merge struct {
	From string `json:"from"`
}
