package rules

import (
	"cmp"
	"slices"
)

// maxFormerUsers bounds the purchases that one order changes.
const maxFormerUsers = 4

// Merging is how far a merge has come. It is stored with the guest's cart, so that
// a retry goes on where the merge stopped.
type Merging struct {
	// Moved says that the guest had orders.
	Moved bool `json:"moved,omitzero"`
	// Passed has the limits that the guest's orders took the member past. For each
	// it counts the units of the paid orders that were found to be over it.
	Passed tally `json:"passed,omitzero"`
	// The member's orders are then gone through twice, newest first: to cancel unpaid
	// ones, and to list paid ones. Before is the last that was seen.
	Listing bool          `json:"listing,omitzero"`
	Before  OrderPosition `json:"before,omitzero"`

	Cancelled []string `json:"cancelled,omitzero"`
	OverLimit []string `json:"over_limit,omitzero"`
}

// moveOrders gives the loaded orders to a member.
func (s *State) moveOrders(m *Merging, userID string) {
	if len(s.Orders) == 0 {
		return
	}
	m.Moved = true
	for _, o := range s.Orders {
		s.moveOrder(o, userID)
	}
	units := s.ordered(userID)
	for _, o := range s.Orders {
		for _, sku := range s.pastLimits(o, units) {
			if m.Passed == nil {
				m.Passed = tally{}
			}
			m.Passed[s.limitKey(sku)] = 0
		}
	}
	// What was judged before these orders came is judged again.
	m.Listing, m.Before = false, OrderPosition{}
	for key := range m.Passed {
		m.Passed[key] = 0
	}
}

// moveOrder leaves the order counting against the guest's limits too. Otherwise
// one guest could order, sign in and order again without end.
func (s *State) moveOrder(o *Order, userID string) {
	s.log(Event{Type: CartMerged, UserID: userID, OrderID: o.ID, Reason: o.UserID})
	if back := slices.Index(o.FormerUsers, userID); back >= 0 {
		o.FormerUsers = slices.Delete(o.FormerUsers, back, back+1)
	} else {
		s.countFor(userID, o, +1)
	}
	if len(o.FormerUsers) == maxFormerUsers {
		s.countFor(o.FormerUsers[0], o, -1)
		o.FormerUsers = o.FormerUsers[1:]
	}
	o.UserID, o.FormerUsers = userID, append(o.FormerUsers, o.UserID)
	s.orderChanged(o)
}

// pastLimits lists an order's SKUs whose limit is below what units counts.
func (s *State) pastLimits(o *Order, units tally) (skus []string) {
	for _, item := range o.counted() {
		if s.overLimit(item.SKU, units) {
			skus = append(skus, item.SKU)
		}
	}
	return skus
}

// judgeOrders goes through one page of the member's orders.
func (s *State) judgeOrders(m *Merging, userID, guestID string) {
	slices.SortFunc(s.Orders, func(a, b *Order) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID)) })
	units := s.ordered(userID)
	for key, listed := range m.Passed {
		units[key] -= listed
	}
	for _, o := range s.Orders {
		m.Before = OrderFilter{UserID: userID}.Position(&o.Order)
		// A limit that the member was past anyway is no business of this merge.
		over := slices.DeleteFunc(s.pastLimits(o, units), func(sku string) bool { return !m.Passed.has(s.limitKey(sku)) })
		if len(over) == 0 || o.IgnoresLimits || m.Listing == (o.Status == Unpaid) {
			continue
		}
		for _, item := range o.counted() {
			key := s.limitKey(item.SKU)
			if units[key] -= item.Quantity; m.Listing && m.Passed.has(key) {
				m.Passed[key] += item.Quantity
			}
		}
		if !m.Listing {
			s.cancelOrder(o, "limit_exceeded: merged with "+guestID)
			m.Cancelled = append(m.Cancelled, o.ID)
		} else if !o.OverLimit {
			o.OverLimit, m.OverLimit = true, append(m.OverLimit, o.ID)
			s.log(Event{Type: OrderOverLimit, SKU: over[0], UserID: userID, OrderID: o.ID, Reason: guestID})
			s.storeOrder(o)
		}
	}
	if !s.MoreOrders {
		if m.Listing {
			m.Passed = nil
		}
		m.Listing, m.Before = !m.Listing, OrderPosition{}
	}
}
