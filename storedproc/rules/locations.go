package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// MaxLocations bounds a product's locations, which are stored with every change of its stock.
const MaxLocations = 100

// Place is a location of a product. It has no name while the product has no locations.
type Place struct {
	Name   string
	OnHand int64
}

// PlaceOf finds the place that a call means by a location, which may be empty or new.
// Letter case is ignored, as a second spelling would count the same shelf twice.
func PlaceOf(p *Product, location string) (Place, error) {
	units := p.Stock.Locations.Units()
	for name, onHand := range units {
		if location == "" && len(units) == 1 || strings.EqualFold(name, location) {
			return Place{name, onHand}, nil
		}
	}
	all := Place{location, p.Stock.OnHand}
	switch {
	case location == "" && len(units) == 0:
		return all, nil
	case location == "":
		return all, cart.Invalid("location is required, as sku %q has several: %s", p.SKU, listLocations(p))
	case len(units) == 0: // the stock so far is there
		return all, cart.CheckNewName("location", location)
	case len(units) >= MaxLocations:
		return Place{Name: location}, cart.Conflict("too_many_locations",
			"sku %q has %d locations, which is the limit; delete an empty one to make room for %q", p.SKU, len(units), location)
	}
	return Place{Name: location}, cart.CheckNewName("location", location)
}

func listLocations(p *Product) string {
	var list []string
	units := p.Stock.Locations.Units()
	for _, name := range slices.Sorted(maps.Keys(units)) {
		list = append(list, fmt.Sprintf("%q (%d)", name, units[name]))
	}
	return strings.Join(list, ", ")
}

// add returns the move that adds units to the place, or takes them if they are below zero.
func (place Place) add(p *Product, units int64) (Stock, error) {
	by := Stock{OnHand: units}
	if place.Name != "" {
		by.Locations = wire.NewLocations(map[string]int64{place.Name: units})
	}
	if p.Stock.OnHand+units > MaxOnHand {
		return by, cart.Invalid("on_hand would pass the limit of %d", MaxOnHand)
	}
	return by, nil
}

// moveAt is move for a shipment or a return, whose change to on_hand is at a location.
// A shipment that names none takes from the fullest first, and is never refused.
func (s *State) moveAt(sku, location string, by Stock, event Event) error {
	if p := s.Products[sku]; p != nil && (by.OnHand > 0 || by.OnHand < 0 && location != "") {
		place, err := PlaceOf(p, location)
		if err != nil {
			return err
		}
		// Believing it would leave units on sale that may have left from another shelf.
		// If no other has any, it ships out of the shortfall, as without locations.
		if -by.OnHand > place.OnHand && place.OnHand < p.Stock.OnHand {
			return cart.Conflict("insufficient_stock", "location %q has %d units of sku %q, not %d; count it first, or ship from where they are: %s",
				place.Name, place.OnHand, sku, -by.OnHand, listLocations(p))
		}
		placed, err := place.add(p, by.OnHand)
		if err != nil {
			return err
		}
		by.Locations = placed.Locations
	}
	s.move(sku, by, event)
	return nil
}

// relocated returns the locations after a move.
func relocated(was, by Stock) wire.Locations {
	if by.Locations.IsZero() && (by.OnHand == 0 || was.Locations.IsZero()) {
		return was.Locations
	}
	units := was.Locations.Units()
	for name, added := range by.Locations.Units() {
		if len(units) == 0 {
			units[name] = was.OnHand
		}
		units[name] = max(units[name]+added, 0)
	}
	if by.Locations.IsZero() {
		fullestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(units[b], units[a]), cmp.Compare(a, b)) }
		wanted := -by.OnHand
		for _, name := range slices.SortedFunc(maps.Keys(units), fullestFirst) {
			taken := min(wanted, units[name])
			units[name], wanted = units[name]-taken, wanted-taken
		}
	}
	return wire.NewLocations(units)
}

// DeleteLocation takes an empty location off a product's list.
func (s *State) DeleteLocation(sku, location string) (*Product, error) {
	p, err := s.Product(sku)
	if err != nil {
		return nil, err
	}
	units := p.Stock.Locations.Units()
	for name, onHand := range units {
		if !strings.EqualFold(name, location) {
			continue
		}
		if onHand > 0 {
			return nil, cart.Conflict("location_in_use", "location %q has %d units of sku %q; count it as 0 first", name, onHand, sku)
		}
		delete(units, name)
		p.Stock.Locations = wire.NewLocations(units)
		s.productChanged(p)
		s.log(Event{Type: ProductUpdated, SKU: sku, Reason: "deleted location " + name})
	}
	return p, nil
}
