package rules

import "cartq/pkg/cart"

// Lower sets a line's total. If that would raise it, it holds nothing more and
// returns the revision that the queued raise must carry.
func (s *State) Lower(userID string, total cart.Item) (raiseFrom int64, err error) {
	c := s.liveCart(userID)
	line := c.line(total.SKU)
	switch {
	case line == nil:
		return 0, cart.NotFound("sku %q is not in the cart; add it with a cart request", total.SKU)
	case total.Quantity < line.Quantity:
		s.release(c, total.SKU, line.Quantity-total.Quantity, Event{Type: CartRemoved})
		return 0, nil
	case total.Quantity == line.Quantity || total.Quantity < line.Asked:
		// The raises that still wait ask for more than the shopper now wants, so they
		// are off. Any others end below this total, in whatever order they are decided.
		line.Revision++
	}
	line.Asked = total.Quantity
	s.storeCart(c)
	if total.Quantity == line.Quantity {
		return 0, nil
	}
	return line.Revision, nil
}

// raiseBy returns the units that a queued raise has yet to add, unless it is off.
func raiseBy(c *Cart, total cart.Item, revision int64) (units int64, off bool) {
	line := c.line(total.SKU)
	// Only a line that is already at the total can have moved on harmlessly.
	if line == nil || line.Revision != revision && line.Quantity != total.Quantity {
		return 0, true
	}
	return max(total.Quantity-line.Quantity, 0), false
}
