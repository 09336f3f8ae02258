package rules

import (
	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// cancelUnits puts unshipped units back on sale.
func (s *State) cancelUnits(o *Order, parts []part, kind EventType, details string) {
	for _, p := range parts {
		p.line.Cancelled += p.units
		s.countUnits(o, p.line.SKU, -p.units)
		s.move(p.line.SKU, unitsAt(o.Status, -p.units), o.event(kind, p.units, details))
	}
}

// cancelOrder cancels an order as a whole. Its total stays, as that is what a shop refunds.
func (s *State) cancelOrder(o *Order, details string) {
	s.cancelUnits(o, o.all(unshipped), OrderCancelled, details)
	s.record(o, Cancelled, details, nil)
}

// Cancel takes unshipped units out of an order.
func (s *State) Cancel(o *Order, cancellation wire.Cancellation) error {
	s.LapseOrder(o)
	parts, err := o.pick(cancellation.Items, unshipped, "to ship")
	if err != nil {
		return err
	}
	status, kind := o.Status, OrderItemsCancelled
	if o.finishedBy(parts) {
		if status = Shipped; len(o.all(func(line wire.OrderLine) int64 { return line.Shipped })) == 0 {
			status, kind = Cancelled, OrderCancelled
		}
	}
	s.cancelUnits(o, parts, kind, cancellation.Details)
	if status == Shipped {
		// Whoever follows the log for finished orders must see this one too.
		s.log(o.event(OrderShipped, 0, cancellation.Details))
	}
	s.record(o, status, cancellation.Details, &wire.OrderChange{Kind: wire.ChangeCancellation, Items: pricedItems(parts)})
	o.Total, err = total(o.Items)
	return err
}

// finishedBy reports whether parts are all that an order has left to ship.
func (o *Order) finishedBy(parts []part) bool {
	var left int64
	for _, line := range o.Items {
		left += unshipped(line)
	}
	for _, p := range parts {
		left -= p.units
	}
	return left == 0
}

// returnToCart cancels an unpaid order and makes its units holds again. They are
// never available in between.
func (s *State) returnToCart(o *Order, details string) error {
	if s.Needs([]string{o.UserID}, nil) {
		return nil
	}
	c, parts := s.liveCart(o.UserID), o.all(unshipped)
	if sku := s.overflow(c, itemsOf(parts), nil); sku != "" {
		return s.problemOf(cart.Outcome{Reason: cart.CartFull, SKU: sku})
	}
	s.cartChanged(c)
	for _, p := range parts {
		p.line.Cancelled += p.units
		s.countUnits(o, p.line.SKU, -p.units)
		s.move(p.line.SKU, Stock{Locked: -p.units, Held: p.units}, o.event(OrderCancelled, p.units, details))
		s.log(Event{Type: CartRestored, SKU: p.line.SKU, UserID: o.UserID, OrderID: o.ID, Quantity: p.units})
		s.grow(c, p.line.SKU, p.units)
		// An order keeps its units through a withdrawal or a lower count, but a cart does not.
		if product := s.Products[p.line.SKU]; product.Withdrawn {
			s.scheduleRelease(product, "withdrawn")
		} else {
			s.scheduleRelease(product, StockCounted)
		}
	}
	s.record(o, Cancelled, details, &wire.OrderChange{Kind: wire.ChangeReturnToCart})
	return nil
}

// maxOrderLines leaves a full order room for exchanges.
const maxOrderLines = 2 * cart.MaxItems

// Exchange swaps unshipped units for as many of another SKU, at the same price. It
// needs that SKU and Scope.Limits.
func (s *State) Exchange(o *Order, exchange wire.Exchange) error {
	if s.Needs([]string{o.UserID}, nil) {
		return nil
	}
	s.LapseOrder(o)
	old := []cart.Item{{SKU: exchange.SKU, Quantity: exchange.Quantity}}
	parts, err := o.pick(old, unshipped, "to ship")
	if err != nil {
		return err
	}
	refusal := s.take(taking{
		cart: s.cart(o.UserID), items: []cart.Item{{SKU: exchange.ForSKU, Quantity: exchange.Quantity}}, givenUp: old,
		at: s.Now, ignoreLimit: o.IgnoresLimits, into: o.Status, event: o.event(OrderItemsAdded, 0, exchange.Details),
	})
	if refusal.Reason != "" {
		return s.problemOf(refusal)
	}
	s.countUnits(o, exchange.ForSKU, exchange.Quantity)
	s.cancelUnits(o, parts, OrderItemsCancelled, exchange.Details)
	s.record(o, o.Status, exchange.Details, &wire.OrderChange{Kind: wire.ChangeExchange, Items: pricedItems(parts), ForSKU: exchange.ForSKU})
	var lines []wire.OrderLine
	for _, p := range parts {
		line := s.itemOf(exchange.ForSKU, p.units)
		line.UnitPrice = p.line.UnitPrice
		lines = append(lines, line)
	}
	if o.addLines(lines); len(o.Items) > maxOrderLines {
		return cart.Invalid("the order would have more than the limit of %d lines", maxOrderLines)
	}
	return nil
}
