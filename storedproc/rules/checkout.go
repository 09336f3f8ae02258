package rules

import (
	"cmp"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// MaxPaymentWindow is how far ahead pay_by may be.
const MaxPaymentWindow = 30 * 24 * time.Hour

// Checkout turns a user's holds, or those that it names, into an unpaid order with
// the given ID. It needs Scope.WholeCarts and Scope.Limits.
func (s *State) Checkout(id string, checkout wire.Checkout) (*Order, error) {
	payBy, err := s.payBy(checkout.PayBy)
	if err != nil {
		return nil, err
	}
	c := s.liveCart(checkout.UserID)
	if version := s.version(c); checkout.CartVersion != nil && *checkout.CartVersion != version {
		return nil, cart.Conflict("cart_changed", "cart_version is %d, but the cart is at version %d", *checkout.CartVersion, version)
	}
	if len(c.Lines) == 0 {
		return nil, cart.Conflict("cart_empty", "the cart of user_id %q is empty", c.UserID)
	}
	if checkout.Items == nil {
		for _, line := range c.Lines {
			checkout.Items = append(checkout.Items, wire.OrderItem{SKU: line.SKU, Quantity: line.Quantity})
		}
	}
	o := s.draft(wire.Order{ID: id, UserID: c.UserID, Reference: checkout.Reference, Currency: checkout.Currency, PayBy: payBy}, checkout.Items)
	items := o.counted()
	if item, missing := c.lacks(items); missing {
		return nil, cart.Conflict("cart_changed", "items has %d units of sku %q, but the cart holds %d", item.Quantity, item.SKU, c.held(item.SKU))
	}
	// The limit may have been set, or lowered, after the units were held.
	if over := s.pastLimits(o, s.ordered(o.UserID, items...)); len(over) > 0 {
		return nil, s.problemOf(cart.Outcome{Reason: cart.LimitExceeded, SKU: over[0]})
	}
	s.cartChanged(c)
	for _, item := range items {
		if err := s.checkStillHeld(item.SKU, item.Quantity); err != nil {
			return nil, err
		}
		s.shrink(c, item.SKU, item.Quantity)
		s.move(item.SKU, Stock{Held: -item.Quantity, Locked: item.Quantity}, o.event(OrderCreated, item.Quantity, ""))
	}
	return o, s.place(o)
}

// StaffOrder makes an unpaid order of available units, and leaves the user's cart
// alone. It needs the user, the SKUs and Scope.Limits.
func (s *State) StaffOrder(id string, order wire.StaffOrder) (*Order, error) {
	payBy, err := s.payBy(order.PayBy)
	if err != nil {
		return nil, err
	}
	o := s.draft(wire.Order{ID: id, UserID: order.UserID, Reference: order.Reference, Currency: order.Currency, PayBy: payBy}, order.Items)
	o.IgnoresLimits = slices.Contains(order.Ignore, wire.IgnoreLimit)
	refusal := s.take(taking{
		cart: s.cart(o.UserID), items: o.counted(), at: s.Now, into: Unpaid, event: o.event(OrderCreated, 0, order.Details),
		ignoreWindow: slices.Contains(order.Ignore, wire.IgnoreSaleWindow), ignoreLimit: o.IgnoresLimits,
	})
	if refusal.Reason != "" {
		return nil, s.problemOf(refusal)
	}
	o.History[0].Details, o.History[0].Change = order.Details, &wire.OrderChange{Kind: wire.ChangeStaffOrder}
	return o, s.place(o)
}

// payBy checks a time to pay by. The zero time asks for the payment window.
func (s *State) payBy(asked time.Time) (time.Time, error) {
	if asked.IsZero() {
		return s.Now.Add(s.PaymentWindow), nil
	}
	if asked = Stored(asked); !asked.After(s.Now) || asked.After(s.Now.Add(MaxPaymentWindow)) {
		return asked, cart.Invalid("pay_by must be in the future, and at most 30 days ahead")
	}
	return asked, nil
}

// draft makes an order that has no units yet. An item without a price gets today's.
func (s *State) draft(head wire.Order, items []wire.OrderItem) *Order {
	o := &Order{Order: head}
	o.Status, o.CreatedAt, o.History = Unpaid, s.Now, []wire.OrderStep{{Status: Unpaid, At: s.Now}}
	lines := make([]wire.OrderLine, len(items))
	for i, item := range items {
		lines[i] = s.itemOf(item.SKU, item.Quantity)
		lines[i].UnitPrice = cmp.Or(item.UnitPrice, lines[i].UnitPrice)
	}
	o.addLines(lines)
	return o
}

// place stores a draft that has got its units.
func (s *State) place(o *Order) (err error) {
	s.countFor(o.UserID, o, +1)
	s.orderChanged(o)
	o.Total, err = total(o.Items)
	return err
}
