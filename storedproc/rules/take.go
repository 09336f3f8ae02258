package rules

import (
	"time"

	"cartq/pkg/cart"
)

// taking is a request by a user for available units.
type taking struct {
	// cart is the user's. Its holds count against the limits.
	cart *Cart
	// items names each SKU once.
	items []cart.Item
	// givenUp is units that the caller will take off the user in return. They do not
	// count against a limit.
	givenUp []cart.Item
	// at is when the units were asked for, which is what a sale's window judges.
	at                        time.Time
	ignoreWindow, ignoreLimit bool
	// byDraw says that the units were won in the draw that keeps them.
	byDraw bool
	// into is the status of the order that gets the units, or empty for the cart.
	into OrderStatus
	// event is logged for each item.
	event Event
}

// take is the only way that units leave Available for a cart or an order. It takes
// all the items, or else changes nothing and names the first that cannot be had.
// The caller then writes the lines. It needs Scope.Limits.
func (s *State) take(t taking) (refusal cart.Outcome) {
	if refusal = s.refusal(t); refusal.Reason != "" {
		return refusal
	}
	for _, item := range t.items {
		t.event.UserID, t.event.Quantity = t.cart.UserID, item.Quantity
		s.move(item.SKU, unitsAt(t.into, item.Quantity), t.event)
	}
	return cart.Outcome{}
}

func (s *State) refusal(t taking) cart.Outcome {
	var wanted tally
	var overflow string
	if t.into == inCart {
		overflow = s.overflow(t.cart, t.items, t.givenUp)
	}
	for _, item := range t.items {
		p := s.Products[item.SKU]
		if p == nil {
			return cart.Outcome{Reason: cart.UnknownSKU, SKU: item.SKU}
		}
		if p.PerUserLimit > 0 && wanted == nil && !t.ignoreLimit {
			wanted = s.wanted(t.cart, t.items, t.givenUp)
		}
		sale := p.Availability()
		if t.ignoreWindow {
			sale.SaleStartsAt, sale.SaleEndsAt = time.Time{}, time.Time{}
		}
		switch {
		case p.DrawOnly && !t.byDraw:
			return cart.Outcome{Reason: cart.DrawOnly, SKU: item.SKU, DrawID: p.DrawID}
		case !sale.OnSale(t.at):
			return cart.Outcome{Reason: cart.NotOnSale, SKU: item.SKU}
		case s.overLimit(item.SKU, wanted):
			return cart.Outcome{Reason: cart.LimitExceeded, SKU: item.SKU}
		case item.Quantity > sale.Available:
			return cart.Outcome{Reason: cart.SoldOut, SKU: item.SKU, MayReturn: sale.MayReturn}
		case item.SKU == overflow:
			return cart.Outcome{Reason: cart.CartFull, SKU: item.SKU}
		}
	}
	return cart.Outcome{}
}

// overflow names the first item that a cart has no room for, if any.
func (s *State) overflow(c *Cart, items, givenUp []cart.Item) (sku string) {
	lines := 0
	for _, line := range c.Lines {
		if !line.lapsed(s.Now) {
			lines++
		}
	}
	for _, item := range givenUp {
		if c.held(item.SKU) == item.Quantity {
			lines--
		}
	}
	for _, item := range items {
		held := c.held(item.SKU)
		if held == 0 {
			lines++
		}
		if lines > cart.MaxItems || held+item.Quantity > cart.MaxQuantity {
			return item.SKU
		}
	}
	return ""
}

// problemOf words a refusal of take for a call that is not a cart request.
func (s *State) problemOf(refusal cart.Outcome) *cart.Problem {
	switch sku := refusal.SKU; refusal.Reason {
	case cart.UnknownSKU:
		return cart.NotFound("sku %q is not in the catalogue", sku)
	case cart.DrawOnly:
		return cart.Conflict(string(cart.DrawOnly), "sku %q is kept for draw %q", sku, refusal.DrawID)
	case cart.NotOnSale:
		return cart.Conflict(string(cart.NotOnSale), "sku %q is not on sale", sku)
	case cart.LimitExceeded:
		return cart.Conflict(string(cart.LimitExceeded), "the user would have more than the limit of %d for sku %q", s.Products[sku].PerUserLimit, sku)
	case cart.CartFull:
		return cart.Conflict(string(cart.CartFull), "the cart has no room for sku %q", sku)
	default:
		return cart.Conflict("insufficient_stock", "only %d units of sku %q are available", s.Products[sku].Stock.Available, sku)
	}
}
