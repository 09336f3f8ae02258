package rules

import (
	"cmp"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// The limits on a product's fields.
const (
	MaxProductNameBytes = 512
	MaxHoldSeconds      = 30 * 24 * 60 * 60
	MaxOnHand           = 1_000_000_000_000
)

// Product is a catalogue entry and its stock. The rules work on the struct that clients see.
type Product = wire.Product

// Stock is a product's counters.
type Stock = wire.Stock

// ProductFilter picks products, which come by SKU.
type ProductFilter struct {
	// Prefix starts the SKU, and Search is a part of the SKU or the name.
	Prefix, Search string
	After          string
	Limit          int
}

// ProductUpdate creates a product or changes some of its fields.
type ProductUpdate struct {
	wire.ProductUpdate
	SKU string `json:"-"`
	// Name and UnitPrice hide the client's plain strings, which cannot tell an
	// empty value from one that was left out.
	Name      wire.Field[string] `json:"name"`
	UnitPrice wire.Field[Price]  `json:"unit_price"`
	// OnHand is a stock count. Only an import gives it along with the rest.
	OnHand wire.Field[int64] `json:"-"`
	// GroupExists says that some product has LimitGroup already, so its name is not new.
	GroupExists bool `json:"-"`
}

// Check reports the first field that is wrong whatever the catalogue holds.
// The error starts with the field's name.
func (u *ProductUpdate) Check() error {
	switch {
	case u.Name.Given && u.Name.Value == "":
		return cart.Invalid("name cannot be empty")
	case u.UnitPrice.Null:
		return cart.Invalid("unit_price cannot be null")
	case u.LimitGroup.HasValue() && u.LimitGroup.Value == "":
		return cart.Invalid("limit_group cannot be empty; null clears it")
	}
	return cmp.Or(
		cart.CheckName("sku", u.SKU),
		cart.CheckText("name", u.Name.Value, MaxProductNameBytes),
		cart.CheckText("limit_group", u.LimitGroup.Value, cart.MaxNameBytes),
		wire.CheckNumber("per_user_limit", u.PerUserLimit, 1, cart.MaxQuantity),
		wire.CheckNumber("hold_seconds", u.HoldSeconds, 1, MaxHoldSeconds),
		wire.CheckNumber("on_hand", u.OnHand, 0, MaxOnHand),
		checkTime("sale_starts_at", u.SaleStartsAt),
		checkTime("sale_ends_at", u.SaleEndsAt),
	)
}

func checkTime(name string, field wire.Field[time.Time]) error {
	if field.HasValue() && (field.Value.UnixMilli() <= 0 || field.Value.UTC().Year() > 9999) {
		return cart.Invalid("%s must be after the start of 1970 and before the year 10000", name)
	}
	return nil
}
