package rules

import (
	"slices"

	"cartq/pkg/cart"
)

// Merge moves a guest's orders and holds to a user, and returns the holds that
// it released to keep the user within every limit.
func (s *State) Merge(userID, guestID string) (released []cart.Item) {
	c, guest := s.liveCart(userID), s.liveCart(guestID)
	if len(guest.Lines) == 0 && len(s.Orders) == 0 {
		return nil
	}
	for _, o := range s.Orders {
		s.moveOrder(o, userID)
	}
	released = s.releasePastLimits(c, guest)
	if len(guest.Lines) == 0 {
		return released
	}
	s.cartChanged(c)
	s.cartChanged(guest)
	for _, line := range guest.Lines {
		s.adopt(c, line)
		s.log(Event{Type: CartMerged, SKU: line.SKU, UserID: userID, Quantity: line.Quantity, Reason: guestID})
	}
	s.setLines(guest, nil)
	return released
}

func (s *State) moveOrder(o *Order, userID string) {
	s.log(Event{Type: CartMerged, UserID: userID, OrderID: o.ID, Reason: o.UserID})
	counted := o.Status != Cancelled
	if counted {
		s.countOrder(o, -1)
	}
	o.UserID = userID
	if counted {
		s.countOrder(o, +1)
	}
	s.orderChanged(o)
}

// releasePastLimits keeps the oldest holds of the two carts that fit in one.
func (s *State) releasePastLimits(c, guest *Cart) (released []cart.Item) {
	var holds []hold
	for _, from := range []*Cart{c, guest} {
		for _, line := range from.Lines {
			holds = append(holds, hold{from, line})
		}
	}
	slices.SortStableFunc(holds, oldestFirst)

	units, kept := s.ordered(c.UserID), map[string]int64{}
	for _, h := range holds {
		key := s.limitKey(h.SKU)
		keep := min(h.Quantity, cart.MaxQuantity-kept[h.SKU])
		if kept[h.SKU] == 0 && len(kept) == cart.MaxItems {
			keep = 0
		}
		reason := cart.CartFull
		if p := s.Products[h.SKU]; p != nil && p.PerUserLimit > 0 && units[key]+keep > p.PerUserLimit {
			keep, reason = max(p.PerUserLimit-units[key], 0), cart.LimitExceeded
		}
		if keep > 0 {
			kept[h.SKU] += keep
			units[key] += keep
		}
		if excess := h.Quantity - keep; excess > 0 {
			s.release(h.cart, h.SKU, excess, Event{Type: HoldReleased, Reason: string(reason)})
			released = addItem(released, h.SKU, excess)
		}
	}
	return released
}

func addItem(items []cart.Item, sku string, quantity int64) []cart.Item {
	if i := slices.IndexFunc(items, func(item cart.Item) bool { return item.SKU == sku }); i >= 0 {
		items[i].Quantity += quantity
		return items
	}
	return append(items, cart.Item{SKU: sku, Quantity: quantity})
}

// adopt puts a guest's line in c. Two lines of one SKU become the older one,
// topped up by the newer.
func (s *State) adopt(c *Cart, from Line) {
	line := c.line(from.SKU)
	if line == nil {
		from.Revision = c.newRevision()
		c.Lines = append(c.Lines, from)
		return
	}
	if from.AddedAt.Before(line.AddedAt) {
		line.AddedAt, line.ExpiresAt, from.ExpiresAt = from.AddedAt, from.ExpiresAt, line.ExpiresAt
	}
	line.Quantity += from.Quantity
	line.UnitPrice = linePrice(s.Products[from.SKU])
	s.extend(line, from.ExpiresAt)
}
