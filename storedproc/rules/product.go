package rules

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
)

// The limits on a product's fields.
const (
	MaxProductNameBytes = 512
	MaxHoldSeconds      = 30 * 24 * 60 * 60
	MaxOnHand           = 1_000_000_000_000
)

// Product is a catalogue entry and its stock. An optional field is unset when zero.
type Product struct {
	SKU          string    `json:"sku"`
	Name         string    `json:"name"`
	UnitPrice    Price     `json:"unit_price"`
	PerUserLimit int64     `json:"per_user_limit,omitzero"`
	LimitGroup   string    `json:"limit_group,omitzero"`
	HoldSeconds  int64     `json:"hold_seconds,omitzero"`
	SaleStartsAt time.Time `json:"sale_starts_at,omitzero"`
	SaleEndsAt   time.Time `json:"sale_ends_at,omitzero"`
	Stock        Stock     `json:"stock"`
}

// Stock always satisfies OnHand + Shortfall = Available + Held + Locked + Paid.
type Stock struct {
	OnHand    int64 `json:"on_hand"`
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Locked    int64 `json:"locked"`
	Paid      int64 `json:"paid"`
	Shortfall int64 `json:"shortfall"`
}

// Field is one field of an update: left out, set to Value, or cleared by null.
type Field[T any] struct {
	Value T
	Given bool
	Null  bool
}

// Set returns a Field that sets value.
func Set[T any](value T) Field[T] { return Field[T]{Value: value, Given: true} }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (f *Field[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	f.Given, f.Null = true, decoder.PeekKind() == 'n'
	return json.UnmarshalDecode(decoder, &f.Value)
}

func (f Field[T]) hasValue() bool { return f.Given && !f.Null }

func (f Field[T]) applyTo(target *T) {
	if f.Given {
		*target = f.Value
	}
}

// ProductUpdate creates a product or changes some of its fields.
type ProductUpdate struct {
	SKU          string           `json:"-"`
	Name         Field[string]    `json:"name"`
	UnitPrice    Field[Price]     `json:"unit_price"`
	PerUserLimit Field[int64]     `json:"per_user_limit"`
	LimitGroup   Field[string]    `json:"limit_group"`
	HoldSeconds  Field[int64]     `json:"hold_seconds"`
	SaleStartsAt Field[time.Time] `json:"sale_starts_at"`
	SaleEndsAt   Field[time.Time] `json:"sale_ends_at"`
	// OnHand is a stock count. Only an import gives it along with the rest.
	OnHand Field[int64] `json:"-"`
}

// Check reports the first field that is wrong whatever the catalogue holds.
// The error starts with the field's name.
func (u *ProductUpdate) Check() error {
	switch {
	case u.Name.Given && u.Name.Value == "":
		return cart.Invalid("name cannot be empty")
	case u.UnitPrice.Null:
		return cart.Invalid("unit_price cannot be null")
	case u.LimitGroup.hasValue() && u.LimitGroup.Value == "":
		return cart.Invalid("limit_group cannot be empty; null clears it")
	}
	return cmp.Or(
		cart.CheckName("sku", u.SKU),
		cart.CheckText("name", u.Name.Value, MaxProductNameBytes),
		cart.CheckText("limit_group", u.LimitGroup.Value, cart.MaxNameBytes),
		checkNumber("per_user_limit", u.PerUserLimit, 1, cart.MaxQuantity),
		checkNumber("hold_seconds", u.HoldSeconds, 1, MaxHoldSeconds),
		checkNumber("on_hand", u.OnHand, 0, MaxOnHand),
		checkTime("sale_starts_at", u.SaleStartsAt),
		checkTime("sale_ends_at", u.SaleEndsAt),
	)
}

func checkNumber(name string, field Field[int64], low, high int64) error {
	if !field.hasValue() {
		return nil
	}
	return cart.CheckRange(name, field.Value, low, high)
}

func checkTime(name string, field Field[time.Time]) error {
	if field.hasValue() && (field.Value.UnixMilli() <= 0 || field.Value.UTC().Year() > 9999) {
		return cart.Invalid("%s must be after the start of 1970 and before the year 10000", name)
	}
	return nil
}
