package rules

import (
	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// part is some units of one line of an order.
type part struct {
	line  *wire.OrderLine
	units int64
}

// unshipped is the units that an order still has in stock.
func unshipped(line wire.OrderLine) int64 { return line.Quantity - line.Cancelled - line.Shipped }

// returnable is the units that the shopper has.
func returnable(line wire.OrderLine) int64 { return line.Shipped - line.Returned }

// all picks every unit that have counts.
func (o *Order) all(have func(wire.OrderLine) int64) (parts []part) {
	for i, line := range o.Items {
		if units := have(line); units > 0 {
			parts = append(parts, part{&o.Items[i], units})
		}
	}
	return parts
}

// pick finds items, which name each SKU once, among the units that have counts. A
// SKU that the order has at several prices is taken from its first line first.
func (o *Order) pick(items []cart.Item, have func(wire.OrderLine) int64, state string) (parts []part, err error) {
	left := quantities(items)
	for _, p := range o.all(have) {
		if p.units = min(p.units, left[p.line.SKU]); p.units > 0 {
			left[p.line.SKU] -= p.units
			parts = append(parts, p)
		}
	}
	for _, item := range items {
		if left[item.SKU] > 0 {
			return nil, cart.Conflict("invalid_quantity", "quantity is %d for sku %q, but the order, which is %s, has %d %s",
				item.Quantity, item.SKU, o.Status, item.Quantity-left[item.SKU], state)
		}
	}
	return parts, nil
}

func quantities(items []cart.Item) map[string]int64 {
	units := make(map[string]int64, len(items))
	for _, item := range items {
		units[item.SKU] += item.Quantity
	}
	return units
}

// itemsOf sums parts by SKU, in the order of first mention.
func itemsOf(parts []part) (items []cart.Item) {
	place := make(map[string]int, len(parts))
	for _, p := range parts {
		at, seen := place[p.line.SKU]
		if !seen {
			at, place[p.line.SKU] = len(items), len(items)
			items = append(items, cart.Item{SKU: p.line.SKU})
		}
		items[at].Quantity += p.units
	}
	return items
}

// pricedItems is parts as the history shows them.
func pricedItems(parts []part) (items []wire.OrderItem) {
	for _, p := range parts {
		items = append(items, wire.OrderItem{SKU: p.line.SKU, Quantity: p.units, UnitPrice: p.line.UnitPrice})
	}
	return items
}

// addLines puts units in an order, which keeps one line for each SKU and price.
func (o *Order) addLines(lines []wire.OrderLine) {
	place := make(map[[2]string]int, len(o.Items))
	for i, line := range o.Items {
		place[[2]string{line.SKU, line.UnitPrice}] = i
	}
	for _, line := range lines {
		key := [2]string{line.SKU, line.UnitPrice}
		if at, seen := place[key]; seen {
			o.Items[at].Quantity += line.Quantity
		} else {
			place[key], o.Items = len(o.Items), append(o.Items, line)
		}
	}
}

// CountUnits fills in the counts of an order that was stored before items had
// them. It leaves any other as it is.
func (o *Order) CountUnits() {
	for i := range o.Items {
		switch line := &o.Items[i]; o.Status {
		case Shipped, Delivered:
			line.Shipped += unshipped(*line)
		case Cancelled:
			line.Cancelled = line.Quantity
		}
	}
}
