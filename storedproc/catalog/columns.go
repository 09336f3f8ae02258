package catalog

import (
	"strconv"
	"time"

	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// column is how one field of a product is named, read and written.
type column struct {
	name    string
	aliases []string
	numeric bool
	// parse is given a cell that is not empty. Its error reads on from the cell.
	parse  func(cell string, marks *notation, update *rules.ProductUpdate) error
	format func(product *rules.Product) string
}

const skuColumn = "sku"

// columns is in the order of an export. "description" and "available" are not
// aliases: in most shops' files they mean something else than name and on_hand.
var columns = []column{{
	name:    skuColumn,
	aliases: []string{"product sku", "variant sku", "sku code", "stock code", "item code", "product code"},
	parse: func(cell string, _ *notation, u *rules.ProductUpdate) (err error) {
		u.SKU, err = parseSKU(cell)
		return err
	},
	format: func(p *rules.Product) string { return guard(p.SKU) },
}, {
	name:    "name",
	aliases: []string{"title", "product name", "product title", "item name"},
	parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
		u.Name = wire.Set(unguard(cell))
		return nil
	},
	format: func(p *rules.Product) string { return guard(p.Name) },
}, {
	name:    "unit_price",
	aliases: []string{"price", "variant price", "regular price"},
	numeric: true,
	parse: func(cell string, marks *notation, u *rules.ProductUpdate) error {
		return into(&u.UnitPrice)(marks.price(cell))
	},
	format: func(p *rules.Product) string { return p.UnitPrice },
}, {
	name:    "on_hand",
	aliases: []string{"qty", "quantity", "stock", "inventory", "stock qty", "stock quantity", "qty on hand", "quantity on hand"},
	numeric: true,
	parse: func(cell string, marks *notation, u *rules.ProductUpdate) error {
		return into(&u.OnHand)(marks.count(cell))
	},
	format: func(p *rules.Product) string { return strconv.FormatInt(p.Stock.OnHand, 10) },
}, {
	name:    "per_user_limit",
	aliases: []string{"limit per user", "limit per customer", "purchase limit"},
	numeric: true,
	parse: func(cell string, marks *notation, u *rules.ProductUpdate) error {
		return into(&u.PerUserLimit)(marks.count(cell))
	},
	format: func(p *rules.Product) string { return formatOptional(p.PerUserLimit) },
}, {
	name: "limit_group",
	parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
		u.LimitGroup = wire.Set(unguard(cell))
		return nil
	},
	format: func(p *rules.Product) string { return guard(p.LimitGroup) },
}, {
	name:    "hold_seconds",
	numeric: true,
	parse: func(cell string, marks *notation, u *rules.ProductUpdate) error {
		return into(&u.HoldSeconds)(marks.count(cell))
	},
	format: func(p *rules.Product) string { return formatOptional(p.HoldSeconds) },
}, {
	name:    "sale_starts_at",
	aliases: []string{"sale starts", "sale start"},
	parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
		return into(&u.SaleStartsAt)(parseTime(cell))
	},
	format: func(p *rules.Product) string { return formatTime(p.SaleStartsAt) },
}, {
	name:    "sale_ends_at",
	aliases: []string{"sale ends", "sale end"},
	parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
		return into(&u.SaleEndsAt)(parseTime(cell))
	},
	format: func(p *rules.Product) string { return formatTime(p.SaleEndsAt) },
}}

// into stores the result of a parser in field.
func into[T any](field *wire.Field[T]) func(T, error) error {
	return func(value T, err error) error {
		*field = wire.Set(value)
		return err
	}
}

func formatOptional(number int64) string {
	if number == 0 {
		return ""
	}
	return strconv.FormatInt(number, 10)
}

func formatTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}
