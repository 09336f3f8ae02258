package rules

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"cartq/pkg/cart"
)

// MaxPaymentWindow is how far ahead pay_by may be.
const MaxPaymentWindow = 30 * 24 * time.Hour

// OrderStatus is how far an order has come.
type OrderStatus string

// The order statuses.
const (
	Unpaid    OrderStatus = "created"
	Paid      OrderStatus = "paid"
	Shipped   OrderStatus = "shipped"
	Delivered OrderStatus = "delivered"
	Cancelled OrderStatus = "cancelled"
)

var progress = []OrderStatus{Unpaid, Paid, Shipped, Delivered}

// Check names field unless the status is empty or known.
func (o OrderStatus) Check(field string) error {
	if o == "" || o == Cancelled || slices.Contains(progress, o) {
		return nil
	}
	return cart.Invalid("%s must be created, paid, shipped, delivered or cancelled", field)
}

// claim is where an order in this status keeps its units. Shipped ones have
// left the shelf.
func (o OrderStatus) claim(units int64) Stock {
	switch o {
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

// Order is a cart that was checked out, with its prices frozen.
type Order struct {
	ID        string      `json:"id"`
	UserID    string      `json:"user_id"`
	Status    OrderStatus `json:"status"`
	Reference string      `json:"reference,omitzero"`
	PayBy     time.Time   `json:"pay_by"`
	Total     string      `json:"total"`
	CreatedAt time.Time   `json:"created_at"`
	UpdatedAt time.Time   `json:"updated_at"`
	Items     []OrderItem `json:"items"`
	// History is newest first.
	History []StatusChange `json:"history"`
	// RefusedPayments has the fingerprints of their details, to keep a repeated
	// notice off the refund list.
	RefusedPayments []int64 `json:"-"`
}

// OrderItem is one line of an order.
type OrderItem struct {
	SKU       string `json:"sku"`
	Name      string `json:"name"`
	Quantity  int64  `json:"quantity"`
	UnitPrice Price  `json:"unit_price"`
}

// StatusChange is one entry in an order's history.
type StatusChange struct {
	Status  OrderStatus `json:"status"`
	At      time.Time   `json:"at"`
	Details string      `json:"details,omitzero"`
}

// OrderFilter picks orders. With UserID they come by creation, newest first;
// otherwise by last change, oldest first only with UpdatedSince.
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

// Position is where the filter's list has the order.
func (f OrderFilter) Position(o *Order) OrderPosition {
	if f.UserID != "" {
		return OrderPosition{o.CreatedAt.UnixMicro(), o.ID}
	}
	return OrderPosition{o.UpdatedAt.UnixMicro(), o.ID}
}

// Checkout is a request for an order.
type Checkout struct {
	UserID      string    `json:"user_id"`
	CartVersion *int64    `json:"cart_version"`
	Reference   string    `json:"reference"`
	PayBy       time.Time `json:"pay_by"`
}

// Checkout turns a user's holds into an unpaid order with the given ID.
func (s *State) Checkout(id string, checkout Checkout) (*Order, error) {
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
	o := &Order{
		ID: id, UserID: c.UserID, Status: Unpaid, Reference: checkout.Reference, PayBy: payBy,
		CreatedAt: s.Now, History: []StatusChange{{Status: Unpaid, At: s.Now}},
	}
	total := decimal.Zero
	for _, line := range c.Lines {
		o.Items = append(o.Items, s.itemOf(line))
		total = total.Add(line.UnitPrice.Times(line.Quantity))
		s.move(line.SKU, Stock{Held: -line.Quantity, Locked: line.Quantity},
			Event{Type: OrderCreated, UserID: o.UserID, OrderID: id, Quantity: line.Quantity})
	}
	o.Total = formatAmount(total)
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
