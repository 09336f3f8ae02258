package rules

import (
	"cmp"

	"cartq/pkg/cart"
)

// move adds by to a product's counters and logs why. It is the only way that
// stock changes.
func (s *State) move(sku string, by Stock, event Event) {
	event.SKU = sku
	// A product can be deleted once its orders have shipped.
	if p := s.Products[sku]; p != nil && by != (Stock{}) {
		was := p.Stock
		p.Stock = Stock{
			// Shipping out of a shortfall shows that the units were there after all.
			OnHand: max(was.OnHand+by.OnHand, 0),
			Held:   was.Held + by.Held,
			Locked: was.Locked + by.Locked,
			Paid:   was.Paid + by.Paid,
		}.Balanced()
		event.Delta = p.Stock.Free() - was.Free()
		s.productChanged(p)
	}
	s.log(event)
}

// Product returns a loaded product, or the 404.
func (s *State) Product(sku string) (*Product, error) {
	if p := s.Products[sku]; p != nil {
		return p, nil
	}
	return nil, UnknownProduct(sku)
}

// UnknownProduct is the 404 for a SKU.
func UnknownProduct(sku string) error { return cart.NotFound("sku %q is not in the catalogue", sku) }

// Count sets what is on the shelf. With expected, only if that is what was there.
func (s *State) Count(sku string, onHand int64, expected *int64, reason string) (*Product, error) {
	p, err := s.Product(sku)
	if err != nil {
		return nil, err
	}
	if expected != nil && *expected != p.Stock.OnHand {
		return nil, cart.Conflict("stock_changed", "expected_on_hand is %d, but on_hand is %d", *expected, p.Stock.OnHand)
	}
	s.setOnHand(p, onHand, Event{Type: StockCounted, Reason: reason})
	return p, nil
}

// Adjust adds delta to what is on the shelf.
func (s *State) Adjust(sku string, delta int64, reason string) (*Product, error) {
	p, err := s.Product(sku)
	if err != nil {
		return nil, err
	}
	onHand := p.Stock.OnHand + delta
	// Only a count may cause a shortfall.
	if spare := p.Stock.Available + p.Stock.Held; -delta > spare {
		return nil, cart.Conflict("insufficient_stock",
			"delta is %d, but only %d units are on hand and in no order; if more are gone, send a count", delta, spare)
	}
	if onHand > MaxOnHand {
		return nil, cart.Invalid("delta would take on_hand past the limit of %d", MaxOnHand)
	}
	s.setOnHand(p, onHand, Event{Type: StockAdjusted, Reason: reason})
	return p, nil
}

// setOnHand believes the number. The holds that no longer fit are released afterwards.
func (s *State) setOnHand(p *Product, onHand int64, event Event) {
	s.move(p.SKU, Stock{OnHand: onHand - p.Stock.OnHand}, event)
	s.scheduleRelease(p, event.Type)
}

// hold is a copy of a line, with the cart that it is in.
type hold struct {
	cart *Cart
	Line
}

func oldestFirst(a, b hold) int {
	return cmp.Or(a.AddedAt.Compare(b.AddedAt), cmp.Compare(a.cart.UserID, b.cart.UserID))
}
