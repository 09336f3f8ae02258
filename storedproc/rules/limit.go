package rules

import "cartq/pkg/cart"

// limitKey is what a per-user limit counts: a group of SKUs, or one SKU.
type limitKey struct{ group, sku string }

// tally is one user's units by limit.
type tally map[limitKey]int64

func (s *State) limitKey(sku string) limitKey {
	group := s.Groups[sku]
	if p := s.Products[sku]; p != nil {
		group = p.LimitGroup
	}
	if group == "" {
		return limitKey{sku: sku}
	}
	return limitKey{group: group}
}

// ordered counts a user's units in orders that are not cancelled.
func (s *State) ordered(userID string) tally {
	units := tally{}
	for sku, quantity := range s.Purchases[userID] {
		units[s.limitKey(sku)] += quantity
	}
	return units
}

// wanted counts what a user would have if items were held too.
func (s *State) wanted(c *Cart, items []cart.Item) tally {
	units := s.ordered(c.UserID)
	for _, line := range c.Lines {
		if !line.lapsed(s.Now) {
			units[s.limitKey(line.SKU)] += line.Quantity
		}
	}
	for _, item := range items {
		units[s.limitKey(item.SKU)] += item.Quantity
	}
	return units
}

// AddPurchase counts units towards a user's limits. A store calls it to load them.
func (s *State) AddPurchase(p Purchase) {
	if s.Purchases[p.UserID] == nil {
		s.Purchases[p.UserID] = map[string]int64{}
	}
	s.Purchases[p.UserID][p.SKU] += p.Delta
}

// countOrder adds an order to its user's purchases, or with sign -1 takes it out.
func (s *State) countOrder(o *Order, sign int64) {
	for _, item := range o.Items {
		purchase := Purchase{o.UserID, item.SKU, sign * item.Quantity}
		s.AddPurchase(purchase)
		s.changes.Purchases = append(s.changes.Purchases, purchase)
	}
}
