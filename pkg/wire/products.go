package wire

import (
	"time"

	"cartq/pkg/cart"
)

// Product is a catalogue entry and its exact stock. An optional field is unset when zero.
type Product struct {
	SKU          string    `json:"sku"`
	Name         string    `json:"name"`
	UnitPrice    string    `json:"unit_price"`
	PerUserLimit int64     `json:"per_user_limit,omitzero"`
	LimitGroup   string    `json:"limit_group,omitzero"`
	HoldSeconds  int64     `json:"hold_seconds,omitzero"`
	SaleStartsAt time.Time `json:"sale_starts_at,omitzero"`
	SaleEndsAt   time.Time `json:"sale_ends_at,omitzero"`
	// Withdrawn says that the product is not on sale, whatever its window.
	Withdrawn bool `json:"withdrawn,omitzero"`
	// DrawID names the unfinished draw that it is in. DrawOnly says that nothing else can take a unit now.
	DrawID   string `json:"draw_id,omitzero"`
	DrawOnly bool   `json:"draw_only,omitzero"`
	Stock    Stock  `json:"stock"`
	// PriceChanges counts the changes of UnitPrice. Each changes the version of
	// every cart that holds the product.
	PriceChanges int64 `json:"price_changes,omitzero"`
}

// Availability is what decides whether a request for the product can succeed.
func (p *Product) Availability() cart.Availability {
	a := cart.Availability{
		SKU:          p.SKU,
		Available:    p.Stock.Available,
		MayReturn:    p.Stock.Held+p.Stock.Locked > 0,
		SaleStartsAt: p.SaleStartsAt,
		SaleEndsAt:   p.SaleEndsAt,
		Withdrawn:    p.Withdrawn,
	}
	if p.DrawOnly {
		a.DrawID = p.DrawID
	}
	return a
}

// Stock always satisfies OnHand + Shortfall = Available + Held + Locked + Paid.
type Stock struct {
	OnHand    int64 `json:"on_hand"`
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Locked    int64 `json:"locked"`
	Paid      int64 `json:"paid"`
	Shortfall int64 `json:"shortfall"`
	// Locations sum to OnHand, once a call has named one.
	Locations Locations `json:"locations,omitzero"`
}

// Free is the units on hand that are in no cart or order. Below zero it is a shortfall.
func (s Stock) Free() int64 { return s.OnHand - s.Held - s.Locked - s.Paid }

// Balanced derives Available and Shortfall from the other counters, which is
// why the stock equation cannot fail.
func (s Stock) Balanced() Stock {
	s.Available, s.Shortfall = max(s.Free(), 0), max(-s.Free(), 0)
	return s
}

// ProductUpdate changes the fields that are not zero. A new product needs Name and UnitPrice.
type ProductUpdate struct {
	Name         string           `json:"name,omitzero"`
	UnitPrice    string           `json:"unit_price,omitzero"`
	PerUserLimit Field[int64]     `json:"per_user_limit,omitzero"`
	LimitGroup   Field[string]    `json:"limit_group,omitzero"`
	HoldSeconds  Field[int64]     `json:"hold_seconds,omitzero"`
	SaleStartsAt Field[time.Time] `json:"sale_starts_at,omitzero"`
	SaleEndsAt   Field[time.Time] `json:"sale_ends_at,omitzero"`
	// Withdrawn, when true, releases the product's holds and takes it off sale. Orders stay.
	Withdrawn Field[bool] `json:"withdrawn,omitzero"`
}

// StockCount is what a warehouse counted on the shelf.
type StockCount struct {
	OnHand int64 `json:"on_hand"`
	// ExpectedOnHand, if set, refuses with stock_changed unless it is still true.
	ExpectedOnHand *int64 `json:"expected_on_hand,omitzero"`
	Reason         string `json:"reason,omitzero"`
	// Location is where both figures are. A product that has several needs it.
	Location string `json:"location,omitzero"`
}

// StockAdjustment adds units to the shelf, or takes them off it.
type StockAdjustment struct {
	Delta  int64  `json:"delta"`
	Reason string `json:"reason,omitzero"`
	// Location is needed for a product that has several.
	Location string `json:"location,omitzero"`
}

// AuditReport lists where the stock counters differ from the carts and orders.
type AuditReport struct {
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`
}
