package rules

import (
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// OrderStatus is how far an order has come.
type OrderStatus = wire.OrderStatus

// The order statuses.
const (
	Unpaid    = wire.Created
	Paid      = wire.Paid
	Shipped   = wire.Shipped
	Delivered = wire.Delivered
	Cancelled = wire.Cancelled
)

var progress = []OrderStatus{Unpaid, Paid, Shipped, Delivered}

// CheckStatus names field unless the status is empty or known.
func CheckStatus(field string, o OrderStatus) error {
	if o == "" || o == Cancelled || slices.Contains(progress, o) {
		return nil
	}
	return cart.Invalid("%s must be created, paid, shipped, delivered or cancelled", field)
}

// inCart stands in for a status where units are in no order.
const inCart OrderStatus = ""

// unitsAt is the counter in which an order of this status keeps its unshipped units.
func unitsAt(status OrderStatus, units int64) Stock {
	switch status {
	case inCart:
		return Stock{Held: units}
	case Unpaid:
		return Stock{Locked: units}
	case Paid:
		return Stock{Paid: units}
	default:
		return Stock{}
	}
}

// Order is a cart that was checked out, with its prices frozen. Clients see only
// the embedded part.
type Order struct {
	wire.Order
	// RefusedPayments has the fingerprints of their details, to keep a repeated
	// notice off the refund list.
	RefusedPayments []int64 `json:"refused_payments,omitempty"`
	// FormerUsers are the guests that the order was merged from. It counts against
	// their limits too.
	FormerUsers []string `json:"former_users,omitzero"`
	// OverLimit says that a merge has listed the order as paid and over a limit.
	OverLimit bool `json:"over_limit,omitzero"`
	// IgnoresLimits says that staff made the order whatever the user's limits.
	IgnoresLimits bool `json:"ignores_limits,omitzero"`
	// CancelledBeforeLapse has, by line, the units that a revival must not take again.
	CancelledBeforeLapse []int64 `json:"cancelled_before_lapse,omitzero"`
}

// OrderFilter picks orders. With UpdatedSince they come by last change, oldest first.
// Otherwise the newest come first: a user's by creation, and others by last change.
type OrderFilter struct {
	UserID    string
	Status    OrderStatus
	Reference string
	// Search is an order's ID or the end of it, its reference, or the details of a payment.
	Search       string
	UpdatedSince time.Time
	// ByID puts the list in the order of the IDs instead.
	ByID  bool
	After OrderPosition
	Limit int
}

// OrderPosition is an order's place in a list.
type OrderPosition struct {
	Micros int64  `json:"t"`
	ID     string `json:"id"`
}

// OrderPage is a user's newest orders from before a position. A store cuts it at a
// few thousand items, so that its transaction does not keep shoppers waiting.
type OrderPage struct {
	UserID string
	// Before is zero for the first page.
	Before OrderPosition
}

// ByCreation reports whether the list is in the order of creation, and not of the last change.
func (f OrderFilter) ByCreation() bool { return f.UserID != "" && f.UpdatedSince.IsZero() }

// Position is where the filter's list has the order.
func (f OrderFilter) Position(o *wire.Order) OrderPosition {
	if f.ByCreation() {
		return OrderPosition{o.CreatedAt.UnixMicro(), o.ID}
	}
	return OrderPosition{o.UpdatedAt.UnixMicro(), o.ID}
}

func (s *State) orderChanged(o *Order) {
	o.UpdatedAt = s.Now
	s.storeOrder(o)
}

func (s *State) storeOrder(o *Order) {
	if !s.changedOrders[o] {
		s.changedOrders[o] = true
		s.changes.Orders = append(s.changes.Orders, o)
	}
}
