package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Price is a parsed amount, in ten-thousandths. Products, lines and orders keep
// its String, so equal prices are equal strings.
type Price int64

const (
	pricePlaces = 4
	priceDigits = 14 // before the point; with the four after it this fits an int64
)

// ParsePrice reads a decimal string such as "19.90". The error reads on from
// the name of the field.
func ParsePrice(text string) (Price, error) {
	whole, fraction, pointed := strings.Cut(text, ".")
	if whole != "" && len(whole) <= priceDigits && len(fraction) <= pricePlaces && pointed == (fraction != "") {
		units, err := strconv.ParseUint(whole+fraction+strings.Repeat("0", pricePlaces-len(fraction)), 10, 63)
		if err == nil {
			return Price(units), nil
		}
	}
	return 0, cart.Invalid("must be a decimal such as \"19.90\", not negative, with at most %d digits before the point and %d after",
		priceDigits, pricePlaces)
}

// String shows two places, or more when they are not zero.
func (p Price) String() string {
	// An import formats every row's price, and fmt or package decimal takes several times as long.
	whole, fraction := strconv.FormatInt(int64(p/10_000), 10), strconv.FormatInt(int64(10_000+p%10_000), 10)
	return trimPlaces(whole + "." + fraction[1:])
}

// MarshalText implements encoding.TextMarshaler.
func (p Price) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Price) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePrice(string(text))
	return err
}

// Times is exact, even where the product would overflow a Price.
func (p Price) Times(quantity int64) decimal.Decimal {
	return decimal.New(int64(p), -pricePlaces).Mul(decimal.NewFromInt(quantity))
}

// total sums the items. It fails only on a stored price that is damaged.
func total(items []wire.OrderLine) (string, error) {
	sum := decimal.Zero
	for _, item := range items {
		price, err := ParsePrice(item.UnitPrice)
		if err != nil {
			return "", fmt.Errorf("the stored price of sku %q is %q", item.SKU, item.UnitPrice)
		}
		sum = sum.Add(price.Times(item.Quantity - item.Cancelled))
	}
	return formatAmount(sum), nil
}

func formatAmount(amount decimal.Decimal) string { return trimPlaces(amount.StringFixed(pricePlaces)) }

func trimPlaces(amount string) string {
	return strings.TrimSuffix(strings.TrimSuffix(amount, "0"), "0")
}
