package rules

import (
	"maps"
	"slices"
)

// WantedSKUs lists the products that a store must load, once it has loaded the carts,
// the orders and the draw. It may repeat some.
func (s *State) WantedSKUs() []string {
	skus := slices.Clone(s.scope.SKUs)
	if s.scope.Draw.Products && s.Draw != nil {
		skus = append(skus, s.Draw.SKUs...)
	}
	if s.scope.WholeCarts {
		skus = append(skus, s.HeldSKUs()...)
	}
	for _, o := range s.Orders {
		for _, item := range o.Items {
			skus = append(skus, item.SKU)
		}
	}
	return skus
}

// WantsPurchases reports whether a store must load the users' purchases, once it has
// loaded the products. So limits cost nothing unless a product has one.
func (s *State) WantsPurchases() bool {
	return s.scope.Limits && s.anyProduct(func(p *Product) bool { return p.PerUserLimit > 0 })
}

// WantedGroups lists the SKUs whose Groups a store must load, once it has loaded the purchases.
func (s *State) WantedGroups() []string {
	if !s.anyProduct(func(p *Product) bool { return p.PerUserLimit > 0 && p.LimitGroup != "" }) {
		return nil
	}
	skus := s.HeldSKUs()
	for _, purchases := range s.Purchases {
		skus = slices.AppendSeq(skus, maps.Keys(purchases))
	}
	return slices.DeleteFunc(skus, func(sku string) bool { return s.Products[sku] != nil })
}

func (s *State) anyProduct(is func(*Product) bool) bool {
	for _, p := range s.Products {
		if is(p) {
			return true
		}
	}
	return false
}
