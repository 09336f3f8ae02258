package rules

import (
	"strings"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// limitKey is what a per-user limit counts: a group of SKUs, or one SKU.
type limitKey struct{ group, sku string }

// MarshalText lets a tally be stored. No name has a tab in it.
func (k limitKey) MarshalText() ([]byte, error) { return []byte(k.group + "\t" + k.sku), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *limitKey) UnmarshalText(text []byte) error {
	k.group, k.sku, _ = strings.Cut(string(text), "\t")
	return nil
}

// tally is one user's units by limit.
type tally map[limitKey]int64

func (t tally) has(key limitKey) bool {
	_, has := t[key]
	return has
}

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

// overLimit reports whether units has more than a SKU's limit allows.
func (s *State) overLimit(sku string, units tally) bool {
	p := s.Products[sku]
	return p != nil && p.PerUserLimit > 0 && units[s.limitKey(sku)] > p.PerUserLimit
}

// ordered counts a user's units in orders, and items on top of them.
func (s *State) ordered(userID string, items ...cart.Item) tally {
	units := tally{}
	for sku, quantity := range s.Purchases[userID] {
		units[s.limitKey(sku)] += quantity
	}
	for _, item := range items {
		units[s.limitKey(item.SKU)] += item.Quantity
	}
	return units
}

// wanted counts what a user would have with items, and without what is given up.
func (s *State) wanted(c *Cart, items, givenUp []cart.Item) tally {
	units := s.ordered(c.UserID, items...)
	for _, item := range givenUp {
		units[s.limitKey(item.SKU)] -= item.Quantity
	}
	for _, line := range c.Lines {
		if !line.lapsed(s.Now) {
			units[s.limitKey(line.SKU)] += line.Quantity
		}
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

// purchase changes what a user has ordered.
func (s *State) purchase(userID, sku string, delta int64) {
	purchase := Purchase{userID, sku, delta}
	s.AddPurchase(purchase)
	s.changes.Purchases = append(s.changes.Purchases, purchase)
}

// counted is the units of an order that count against limits.
func (o *Order) counted() []cart.Item {
	return itemsOf(o.all(func(line wire.OrderLine) int64 { return line.Quantity - line.Cancelled - line.Returned }))
}

// countFor adds an order to one user's purchases, or with sign -1 takes it out.
func (s *State) countFor(userID string, o *Order, sign int64) {
	for _, item := range o.counted() {
		s.purchase(userID, item.SKU, sign*item.Quantity)
	}
}

// countUnits changes the purchases of every user that an order counts for.
func (s *State) countUnits(o *Order, sku string, delta int64) {
	s.purchase(o.UserID, sku, delta)
	for _, userID := range o.FormerUsers {
		s.purchase(userID, sku, delta)
	}
}
