package rules

import (
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// MaxPaymentWindow is how far ahead pay_by may be.
const MaxPaymentWindow = 30 * 24 * time.Hour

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

// unitsAt is the counter in which an order of this status keeps its units.
// Shipped ones have left the shelf.
func unitsAt(status OrderStatus, units int64) Stock {
	switch status {
	case Unpaid:
		return Stock{Locked: units}
	case Paid:
		return Stock{Paid: units}
	case Shipped, Delivered:
		return Stock{OnHand: -units}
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
}

// OrderFilter picks orders. With UpdatedSince they come by last change, oldest first.
// Otherwise the newest come first: a user's by creation, and others by last change.
type OrderFilter struct {
	UserID       string
	Status       OrderStatus
	Reference    string
	UpdatedSince time.Time
	After        OrderPosition
	Limit        int
}

// OrderPosition is an order's place in a list.
type OrderPosition struct {
	Micros int64  `json:"t"`
	ID     string `json:"id"`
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

// Checkout turns a user's holds into an unpaid order with the given ID.
func (s *State) Checkout(id string, checkout wire.Checkout) (*Order, error) {
	payBy := Stored(checkout.PayBy)
	if payBy.IsZero() {
		payBy = s.Now.Add(s.PaymentWindow)
	} else if !payBy.After(s.Now) || payBy.After(s.Now.Add(MaxPaymentWindow)) {
		return nil, cart.Invalid("pay_by must be in the future, and at most 30 days ahead")
	}
	c := s.liveCart(checkout.UserID)
	if checkout.CartVersion != nil && *checkout.CartVersion != c.Version {
		return nil, cart.Conflict("cart_changed", "cart_version is %d, but the cart is at version %d", *checkout.CartVersion, c.Version)
	}
	if len(c.Lines) == 0 {
		return nil, cart.Conflict("cart_empty", "the cart of user_id %q is empty", c.UserID)
	}
	o := &Order{Order: wire.Order{
		ID: id, UserID: c.UserID, Status: Unpaid, Reference: checkout.Reference, PayBy: payBy,
		CreatedAt: s.Now, History: []wire.OrderStep{{Status: Unpaid, At: s.Now}},
	}}
	for _, line := range c.Lines {
		if err := s.checkStillHeld(line.SKU, line.Quantity); err != nil {
			return nil, err
		}
		o.Items = append(o.Items, s.itemOf(line))
		s.move(line.SKU, Stock{Held: -line.Quantity, Locked: line.Quantity},
			Event{Type: OrderCreated, UserID: o.UserID, OrderID: id, Quantity: line.Quantity})
	}
	var err error
	if o.Total, err = total(o.Items); err != nil {
		return nil, err
	}
	s.cartChanged(c)
	s.setLines(c, nil)
	s.countOrder(o, +1)
	s.orderChanged(o)
	return o, nil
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
