package rules

import "cartq/pkg/wire"

// View shows a user's cart at today's prices, without its lapsed lines. It needs
// Scope.WholeCarts.
func (s *State) View(userID string) (view wire.Cart, err error) {
	c := s.cart(userID)
	view = wire.Cart{UserID: userID, Version: s.version(c), Lost: s.lost(c)}
	var items []wire.OrderLine
	for _, line := range c.Lines {
		if line.lapsed(s.Now) {
			continue
		}
		item := s.itemOf(line.SKU, line.Quantity)
		items = append(items, item)
		view.Items = append(view.Items, wire.Line{
			SKU: item.SKU, Name: item.Name, Quantity: item.Quantity, UnitPrice: item.UnitPrice, AddedAt: line.AddedAt, ExpiresAt: line.ExpiresAt,
		})
	}
	view.Total, err = total(items)
	return view, err
}

// version is the cart's version as clients see it. It counts lapses and changes of
// price from the moment they happen, though neither writes the cart. A line that
// leaves adds its share to Cart.Version, so the sum never falls.
func (s *State) version(c *Cart) int64 {
	version := c.Version
	for _, line := range c.Lines {
		version += s.priceChanges(line)
		if line.lapsed(s.Now) {
			version++
		}
	}
	return version
}

// priceChanges counts how often a line's price has changed since it was made.
func (s *State) priceChanges(line Line) int64 {
	p := s.Products[line.SKU]
	if p == nil {
		return 0
	}
	changes := p.PriceChanges - line.PriceChanges
	if line.FrozenPrice != nil && (changes > 0 || Price(*line.FrozenPrice).String() != p.UnitPrice) {
		changes++
	}
	return changes
}

// itemOf names and prices units as the catalogue does today.
func (s *State) itemOf(sku string, quantity int64) wire.OrderLine {
	item := wire.OrderLine{SKU: sku, Quantity: quantity}
	if p := s.Products[sku]; p != nil {
		item.Name, item.UnitPrice = p.Name, p.UnitPrice
	}
	return item
}
