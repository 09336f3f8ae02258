package rules

import (
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// MaxPaymentWindow is how far ahead pay_by may be.
const MaxPaymentWindow = 30 * 24 * time.Hour

// Checkout turns a user's holds into an unpaid order with the given ID, at today's
// prices. It needs Scope.WholeCarts and Scope.Limits.
func (s *State) Checkout(id string, checkout wire.Checkout) (*Order, error) {
	payBy := Stored(checkout.PayBy)
	if payBy.IsZero() {
		payBy = s.Now.Add(s.PaymentWindow)
	} else if !payBy.After(s.Now) || payBy.After(s.Now.Add(MaxPaymentWindow)) {
		return nil, cart.Invalid("pay_by must be in the future, and at most 30 days ahead")
	}
	c := s.liveCart(checkout.UserID)
	if version := s.version(c); checkout.CartVersion != nil && *checkout.CartVersion != version {
		return nil, cart.Conflict("cart_changed", "cart_version is %d, but the cart is at version %d", *checkout.CartVersion, version)
	}
	if len(c.Lines) == 0 {
		return nil, cart.Conflict("cart_empty", "the cart of user_id %q is empty", c.UserID)
	}
	o := &Order{Order: wire.Order{
		ID: id, UserID: c.UserID, Status: Unpaid, Reference: checkout.Reference, PayBy: payBy,
		CreatedAt: s.Now, History: []wire.OrderStep{{Status: Unpaid, At: s.Now}},
	}}
	for _, line := range c.Lines {
		o.Items = append(o.Items, s.itemOf(line.SKU, line.Quantity))
	}
	// The limit may have been set, or lowered, after the units were held.
	if over := s.pastLimits(o, s.ordered(o.UserID, o.counted()...)); len(over) > 0 {
		return nil, s.limitExceeded(over[0])
	}
	s.cartChanged(c)
	for _, item := range o.Items {
		if err := s.checkStillHeld(item.SKU, item.Quantity); err != nil {
			return nil, err
		}
		s.shrink(c, item.SKU, item.Quantity)
		s.countUnits(o, item.SKU, item.Quantity)
		s.move(item.SKU, Stock{Held: -item.Quantity, Locked: item.Quantity},
			Event{Type: OrderCreated, UserID: o.UserID, OrderID: id, Quantity: item.Quantity})
	}
	s.orderChanged(o)
	var err error
	o.Total, err = total(o.Items)
	return o, err
}

func (s *State) limitExceeded(sku string) *cart.Problem {
	return cart.Conflict(string(cart.LimitExceeded), "the user would have more than the limit of %d for sku %q", s.Products[sku].PerUserLimit, sku)
}
