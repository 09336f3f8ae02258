package rules

import (
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Merge does one step of moving a guest's orders and holds to a member. A step
// handles one page of orders, the first time the guest's. It returns the member's
// cart when the merge is done, and otherwise the page that the next step needs.
// Most merges are one step. Each needs both users, Scope.WholeCarts and Scope.Limits.
func (s *State) Merge(userID, guestID string) (merged *wire.Cart, next OrderPage, err error) {
	guest := s.cart(guestID)
	m := guest.Merging[userID]
	for _, o := range s.Orders {
		s.LapseOrder(o)
	}
	next = OrderPage{UserID: guestID}
	switch page := s.scope.OrdersOf; {
	case page == next:
		if s.moveOrders(&m, userID); !s.MoreOrders && len(m.Passed) == 0 {
			merged, err = s.finishMerge(m, userID, guestID)
			return merged, next, err
		}
	// Any other page is out of date: a retry that runs beside this call has gone further.
	case len(m.Passed) > 0 && page.Before == m.Before:
		s.judgeOrders(&m, userID, guestID)
	}
	if moving := s.scope.OrdersOf == next && s.MoreOrders; !moving && len(m.Passed) > 0 {
		next = OrderPage{UserID: userID, Before: m.Before}
	}
	if guest.Merging == nil {
		guest.Merging = map[string]Merging{}
	}
	guest.Merging[userID] = m
	s.setLines(guest, guest.Lines)
	s.storeCart(guest)
	return nil, next, nil
}

// finishMerge moves the holds. They come last, as what fits depends on the orders.
func (s *State) finishMerge(m Merging, userID, guestID string) (*wire.Cart, error) {
	c, guest := s.liveCart(userID), s.liveCart(guestID)
	released := []cart.Item{}
	if m.Moved || len(guest.Lines) > 0 {
		released = append(released, s.releasePastLimits(c, guest)...)
	}
	signIn := SignIn{Member: userID, At: s.Now}
	if len(guest.Lines) > 0 {
		s.cartChanged(c)
		s.cartChanged(guest)
	}
	for _, line := range guest.Lines {
		s.adopt(c, line, &signIn)
		guest.Version += s.priceChanges(line)
		s.log(Event{Type: CartMerged, SKU: line.SKU, UserID: userID, Quantity: line.Quantity, Reason: guestID})
	}
	if len(guest.Lost) > 0 {
		s.addLost(c, guest.Lost...)
		s.setLines(c, c.Lines)
		s.storeCart(c)
		guest.Lost = nil
	}
	// Even an empty cart is stored, as the guest's first request may be waiting.
	guest.signedIn(signIn)
	delete(guest.Merging, userID)
	s.setLines(guest, nil)
	s.storeCart(guest)

	view, err := s.View(userID)
	view.Released = released
	view.CancelledOrders, view.OverLimitOrders = append([]string{}, m.Cancelled...), append([]string{}, m.OverLimit...)
	return &view, err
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
func (s *State) adopt(c *Cart, from Line, signIn *SignIn) {
	line := c.line(from.SKU)
	if line == nil {
		c.Lines = append(c.Lines, from)
		line = &c.Lines[len(c.Lines)-1]
		line.Quantity, line.Revision = 0, c.newRevision()
	}
	if from.AddedAt.Before(line.AddedAt) {
		line.AddedAt, line.ExpiresAt, from.ExpiresAt = from.AddedAt, from.ExpiresAt, line.ExpiresAt
	}
	if from.Asked > from.Quantity {
		if signIn.Raises == nil {
			signIn.Raises = map[string]MovedLine{}
		}
		signIn.Raises[from.SKU] = MovedLine{GuestRevision: from.Revision, MemberRevision: line.Revision, MemberUnits: line.Quantity}
		line.Asked = max(line.Asked, line.Quantity+from.Asked)
	}
	line.Quantity += from.Quantity
	s.extend(line, from.ExpiresAt)
}
