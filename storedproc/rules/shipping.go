package rules

import (
	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Ship sends some units of a paid order.
func (s *State) Ship(o *Order, shipment wire.Shipment) error {
	switch s.LapseOrder(o); o.Status {
	case Cancelled:
		return orderCancelled("nothing can be shipped")
	case Unpaid:
		return invalidTransition("the order is not paid, so nothing can be shipped")
	}
	parts, err := o.pick(shipment.Items, unshipped, "to ship")
	if err != nil {
		return err
	}
	change := wire.OrderChange{Kind: wire.ChangeShipment, Items: pricedItems(parts), Location: shipment.Location}
	return s.ship(o, parts, shipment.Location, shipment.Details, &change)
}

func (s *State) ship(o *Order, parts []part, location, details string, change *wire.OrderChange) error {
	status, kind := o.Status, OrderItemsShipped
	if o.finishedBy(parts) {
		status, kind = Shipped, OrderShipped
	}
	for _, p := range parts {
		p.line.Shipped += p.units
		if err := s.moveAt(p.line.SKU, location, Stock{OnHand: -p.units, Paid: -p.units}, o.event(kind, p.units, details)); err != nil {
			return err
		}
	}
	s.record(o, status, details, change)
	return nil
}

// Return takes shipped units back, and with Restock puts them on the shelf.
func (s *State) Return(o *Order, back wire.Return) error {
	parts, err := o.pick(back.Items, returnable, "shipped and not returned")
	if err != nil {
		return err
	}
	for _, p := range parts {
		p.line.Returned += p.units
		s.countUnits(o, p.line.SKU, -p.units)
		event := o.event(OrderItemsReturned, p.units, back.Details)
		if !*back.Restock {
			s.move(p.line.SKU, Stock{}, event)
		} else if s.Products[p.line.SKU] == nil {
			return cart.NotFound("sku %q is no longer in the catalogue, so it cannot be restocked", p.line.SKU)
		} else if err := s.moveAt(p.line.SKU, back.Location, Stock{OnHand: p.units}, event); err != nil {
			return err
		}
	}
	s.record(o, o.Status, back.Details,
		&wire.OrderChange{Kind: wire.ChangeReturn, Items: pricedItems(parts), Location: back.Location, Restock: *back.Restock})
	return nil
}
