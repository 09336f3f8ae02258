package catalog

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// field is something that a column of a file can hold.
type field int

// The fields. Those before salePrice are an export's columns, in its order.
const (
	sku field = iota
	name
	unitPrice
	onHand
	perUserLimit
	limitGroup
	holdSeconds
	saleStartsAt
	saleEndsAt
	withdrawn
	location
	expectedOnHand

	salePrice
	salePriceFrom
	salePriceTo
	// salePricePeriod is both of those, with a slash between them.
	salePricePeriod
	// variant is what sets a row apart from the others of its product, such as a size.
	variant
	// handle is the same on the rows of one product, of which only one may have the name.
	handle
	// override is set on a row that counts only if its SKU has no other.
	override
	fieldCount
)

// kind is how a field's cells are written.
type kind int

const (
	textKind kind = iota
	numberKind
	timeKind
)

// column is how a field is named, read and written.
type column struct {
	name string
	// In a file of no known layout, the name or an alias is the field's heading.
	aliases []string
	kind    kind
	// parse is given a cell that is not empty. Its error reads on from the cell.
	// Fields that are read together with others have none.
	parse  func(cell string, marks *notation, update *rules.ProductUpdate) error
	format func(product *rules.Product) string
}

// "description" and "available" are not aliases: in most shops' files they mean
// something else than name and on_hand.
var columns = [fieldCount]column{
	sku: {
		name:    "sku",
		aliases: []string{"product sku", "variant sku", "sku code", "stock code", "item code", "product code"},
		format:  func(p *rules.Product) string { return p.SKU },
	},
	name: {
		name:    "name",
		aliases: []string{"title", "product name", "product title", "item name"},
		parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
			u.Name = wire.Set(cell)
			return nil
		},
		format: func(p *rules.Product) string { return p.Name },
	},
	unitPrice: {
		name:    "unit_price",
		aliases: []string{"price", "variant price", "regular price"},
		kind:    numberKind,
		parse: func(cell string, marks *notation, u *rules.ProductUpdate) error {
			return into(&u.UnitPrice)(marks.price(cell))
		},
		format: func(p *rules.Product) string { return p.UnitPrice },
	},
	onHand: {
		name:    "on_hand",
		aliases: []string{"qty", "quantity", "stock", "inventory", "stock qty", "stock quantity", "qty on hand", "quantity on hand"},
		kind:    numberKind,
		format:  func(p *rules.Product) string { return strconv.FormatInt(p.Stock.OnHand, 10) },
	},
	perUserLimit: {
		name:    "per_user_limit",
		aliases: []string{"limit per user", "limit per customer", "purchase limit"},
		kind:    numberKind,
		parse: func(cell string, marks *notation, u *rules.ProductUpdate) error {
			return into(&u.PerUserLimit)(marks.count(cell))
		},
		format: func(p *rules.Product) string { return formatOptional(p.PerUserLimit) },
	},
	limitGroup: {
		name: "limit_group",
		parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
			u.LimitGroup = wire.Set(cell)
			return nil
		},
		format: func(p *rules.Product) string { return p.LimitGroup },
	},
	holdSeconds: {
		name: "hold_seconds",
		kind: numberKind,
		parse: func(cell string, marks *notation, u *rules.ProductUpdate) error {
			return into(&u.HoldSeconds)(marks.count(cell))
		},
		format: func(p *rules.Product) string { return formatOptional(p.HoldSeconds) },
	},
	saleStartsAt: {
		name:    "sale_starts_at",
		aliases: []string{"sale starts", "sale start"},
		kind:    timeKind,
		parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
			return into(&u.SaleStartsAt)(parseTime(cell))
		},
		format: func(p *rules.Product) string { return formatTime(p.SaleStartsAt) },
	},
	saleEndsAt: {
		name:    "sale_ends_at",
		aliases: []string{"sale ends", "sale end"},
		kind:    timeKind,
		parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
			return into(&u.SaleEndsAt)(parseTime(cell))
		},
		format: func(p *rules.Product) string { return formatTime(p.SaleEndsAt) },
	},
	withdrawn: {
		name: "withdrawn",
		parse: func(cell string, _ *notation, u *rules.ProductUpdate) error {
			return into(&u.Withdrawn)(parseYesOrNo(cell))
		},
		format: func(p *rules.Product) string { return strconv.FormatBool(p.Withdrawn) },
	},
	location:        {name: "location"},
	expectedOnHand:  {name: "expected_on_hand", kind: numberKind},
	salePrice:       {name: "sale_price", kind: numberKind},
	salePriceFrom:   {name: "sale_price_from", kind: timeKind},
	salePriceTo:     {name: "sale_price_to", kind: timeKind},
	salePricePeriod: {name: "sale_price_period"},
	variant:         {name: "variant"},
	handle:          {name: "handle"},
}

// columnNames lists the fields from first up to, but not including, end.
func columnNames(first, end field) (names []string) {
	for f := first; f < end; f++ {
		names = append(names, columns[f].name)
	}
	return names
}

// into stores the result of a parser in target.
func into[T any](target *wire.Field[T]) func(T, error) error {
	return func(value T, err error) error {
		*target = wire.Set(value)
		return err
	}
}

func parseYesOrNo(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "1":
		return true, nil
	case "false", "no", "n", "0":
		return false, nil
	}
	return false, errors.New("is not true or false")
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
