package rules

import (
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Effect is what an update does to the catalogue.
type Effect int

// The effects.
const (
	Unchanged Effect = iota
	Created
	Updated
)

// Preview returns the product as the update would leave it, stock aside.
// current is nil for a SKU that is not in the catalogue.
func (u *ProductUpdate) Preview(current *Product) (Product, Effect, error) {
	next := Product{SKU: u.SKU}
	switch {
	case current != nil:
		next = *current
	case !u.Name.Given:
		return next, Unchanged, cart.Invalid("name is required, as sku %q is not in the catalogue yet", u.SKU)
	case !u.UnitPrice.Given:
		return next, Unchanged, cart.Invalid("unit_price is required, as sku %q is not in the catalogue yet", u.SKU)
	}
	if err := u.checkNewNames(current == nil, next.LimitGroup); err != nil {
		return next, Unchanged, err
	}
	u.Name.ApplyTo(&next.Name)
	if u.UnitPrice.Given {
		next.UnitPrice = u.UnitPrice.Value.String()
	}
	u.Withdrawn.ApplyTo(&next.Withdrawn)
	if current != nil && next.UnitPrice != current.UnitPrice {
		next.PriceChanges++
	}
	u.PerUserLimit.ApplyTo(&next.PerUserLimit)
	u.LimitGroup.ApplyTo(&next.LimitGroup)
	u.HoldSeconds.ApplyTo(&next.HoldSeconds)
	u.SaleStartsAt.ApplyTo(&next.SaleStartsAt)
	u.SaleEndsAt.ApplyTo(&next.SaleEndsAt)
	next.SaleStartsAt, next.SaleEndsAt = Stored(next.SaleStartsAt), Stored(next.SaleEndsAt)
	switch {
	case !next.SaleEndsAt.IsZero() && !next.SaleEndsAt.After(next.SaleStartsAt):
		return next, Unchanged, cart.Invalid("sale_ends_at must be after sale_starts_at")
	case current == nil:
		return next, Created, nil
	case u.recounts(current):
		_, err := PlaceOf(current, "")
		return next, Updated, err
	case next != *current:
		return next, Updated, nil
	}
	return next, Unchanged, nil
}

// checkNewNames leaves alone the names that the catalogue has, so that they keep working.
func (u *ProductUpdate) checkNewNames(newSKU bool, currentGroup string) (err error) {
	if newSKU {
		err = cart.CheckNewName("sku", u.SKU)
	}
	if err == nil && u.LimitGroup.HasValue() && u.LimitGroup.Value != currentGroup && !u.GroupExists {
		err = cart.CheckNewName("limit_group", u.LimitGroup.Value)
	}
	return err
}

func (u *ProductUpdate) recounts(p *Product) bool {
	return u.OnHand.HasValue() && u.OnHand.Value != p.Stock.OnHand
}

// Stored returns t as it will read back from a store: UTC, to the microsecond.
func Stored(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// PutProduct creates or changes a product. reason goes into the log.
func (s *State) PutProduct(update *ProductUpdate, reason string) (*Product, Effect, error) {
	p := s.Products[update.SKU]
	next, effect, err := update.Preview(p)
	if err != nil {
		return nil, effect, err
	}
	if effect == Created {
		p = &next
		s.Products[p.SKU], s.changedProducts[p.SKU] = p, true
		s.changes.NewProducts = append(s.changes.NewProducts, p)
		s.restock(p, Stock{OnHand: update.OnHand.Value}, Event{Type: ProductCreated, Reason: reason})
		return p, effect, nil
	}
	if next.Name != p.Name {
		s.changes.RenamedProducts = append(s.changes.RenamedProducts, p)
	}
	if next != *p {
		s.log(Event{Type: ProductUpdated, SKU: p.SKU, Reason: reason, Changes: productChanges(p, &next)})
		*p = next
		s.productChanged(p)
	}
	if update.recounts(p) {
		if _, err := s.Count(p.SKU, wire.StockCount{OnHand: update.OnHand.Value, Reason: reason}); err != nil {
			return nil, effect, err
		}
	}
	if p.Withdrawn {
		s.scheduleRelease(p, "withdrawn")
	}
	return p, effect, nil
}

// DeleteProduct removes a product that no cart or open order needs.
func (s *State) DeleteProduct(sku string) error {
	p := s.Products[sku]
	if p == nil {
		return nil
	}
	if inUse := p.Stock.Held + p.Stock.Locked + p.Stock.Paid; inUse > 0 {
		return cart.Conflict("product_in_use", "%d units of sku %q are in carts or in orders that have not shipped", inUse, sku)
	}
	if p.DrawID != "" {
		return cart.Conflict("product_in_use", "sku %q is in draw %q, which has not ended", sku, p.DrawID)
	}
	delete(s.Products, sku)
	s.changes.DeletedProducts = append(s.changes.DeletedProducts, sku)
	s.log(Event{Type: ProductDeleted, SKU: sku, Delta: -p.Stock.Available})
	return nil
}
