package rules

import (
	"cmp"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// move adds by to a product's counters and logs why. It is the only way that
// stock changes.
func (s *State) move(sku string, by Stock, event Event) {
	event.SKU = sku
	// A product can be deleted once its orders have shipped.
	if p := s.Products[sku]; p != nil && by != (Stock{}) {
		was := p.Stock
		p.Stock = moved(was, by)
		event.Delta = p.Stock.Free() - was.Free()
		if p.Stock.Locations != was.Locations {
			event.Changes = locationChanges(was, p.Stock)
		}
		s.productChanged(p)
	}
	s.log(event)
}

func moved(was, by Stock) Stock {
	return Stock{
		// Shipping out of a shortfall shows that the units were there after all.
		OnHand:    max(was.OnHand+by.OnHand, 0),
		Held:      was.Held + by.Held,
		Locked:    was.Locked + by.Locked,
		Paid:      was.Paid + by.Paid,
		Locations: relocated(was, by),
	}.Balanced()
}

// Product returns a loaded product, or the 404.
func (s *State) Product(sku string) (*Product, error) {
	if p := s.Products[sku]; p != nil {
		return p, nil
	}
	return nil, cart.NotFound("sku %q is not in the catalogue", sku)
}

// counting returns the place that a count is of, and the move that makes it true.
func counting(p *Product, count wire.StockCount) (place Place, by Stock, err error) {
	if place, err = PlaceOf(p, count.Location); err != nil {
		return place, by, err
	}
	if expected := count.ExpectedOnHand; expected != nil && *expected != place.OnHand {
		return place, by, cart.Conflict("stock_changed", "expected_on_hand is %d, but on_hand is %d", *expected, place.OnHand)
	}
	by, err = place.add(p, count.OnHand-place.OnHand)
	return place, by, err
}

// Counted returns the stock that a count would leave, before any hold is released.
func Counted(p *Product, count wire.StockCount) (Stock, error) {
	_, by, err := counting(p, count)
	if err != nil {
		return p.Stock, err
	}
	return moved(p.Stock, by), nil
}

// Count sets what is on a shelf, and logs that even if it was so already.
func (s *State) Count(sku string, count wire.StockCount) (*Product, error) {
	p, err := s.Product(sku)
	if err != nil {
		return nil, err
	}
	_, by, err := counting(p, count)
	if err == nil {
		s.restock(p, by, Event{Type: StockCounted, Reason: count.Reason})
	}
	return p, err
}

// Recount is Count for one of many, most of which change nothing and are not logged.
// It returns the place as it was. A refusal changes nothing, so the others can go on.
func (s *State) Recount(sku string, count wire.StockCount) (Place, error) {
	p, err := s.Product(sku)
	if err != nil {
		return Place{}, err
	}
	place, by, err := counting(p, count)
	if err == nil && (by.OnHand != 0 || moved(p.Stock, by) != p.Stock) {
		s.restock(p, by, Event{Type: StockCounted, Reason: count.Reason})
	}
	return place, err
}

// Adjust adds a delta to what is on a shelf.
func (s *State) Adjust(sku string, adjustment wire.StockAdjustment) (*Product, error) {
	p, err := s.Product(sku)
	if err != nil {
		return nil, err
	}
	delta := adjustment.Delta
	place, err := PlaceOf(p, adjustment.Location)
	switch spare := max(0, p.Stock.OnHand-p.Stock.Locked-p.Stock.Paid); {
	case err != nil:
		return nil, err
	case -delta > spare: // only a count may cause a shortfall
		return nil, cart.Conflict("insufficient_stock",
			"delta is %d, but only %d units are on hand and in no order; if more are gone, send a count", delta, spare)
	case -delta > place.OnHand:
		return nil, cart.Conflict("insufficient_stock", "delta is %d, but location %q has %d units", delta, place.Name, place.OnHand)
	}
	by, err := place.add(p, delta)
	if err == nil {
		s.restock(p, by, Event{Type: StockAdjusted, Reason: adjustment.Reason})
	}
	return p, err
}

// restock believes a change to what is on hand. The holds that no longer fit are released afterwards.
func (s *State) restock(p *Product, by Stock, event Event) {
	if event.Type != ProductCreated {
		event.Changes = changed(countChange("", p.Stock.OnHand, p.Stock.OnHand+by.OnHand))
	}
	s.move(p.SKU, by, event)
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
