package cart

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits of the public API.
const (
	MaxNameBytes = 128 // a SKU, user ID, source or limit group
	MaxKeyBytes  = 255 // an idempotency key
	MaxItems     = 1000
	MaxQuantity  = 1_000_000
)

// CheckName checks a SKU, user ID, source or limit group. The error names field.
func CheckName(field, value string) error {
	if value == "" {
		return Invalid("%s is required", field)
	}
	return CheckText(field, value, MaxNameBytes)
}

// CheckText checks that value is one line of UTF-8 of at most maxBytes.
func CheckText(field, value string, maxBytes int) error {
	switch {
	case len(value) > maxBytes:
		return Invalid("%s is %d bytes long; the limit is %d", field, len(value), maxBytes)
	case !utf8.ValidString(value):
		return Invalid("%s is not valid UTF-8", field)
	case strings.ContainsFunc(value, unicode.IsControl):
		return Invalid("%s contains a control character", field)
	}
	return nil
}

// CheckRange checks that low <= value <= high.
func CheckRange(field string, value, low, high int64) error {
	if value < low || value > high {
		return Invalid("%s must be a whole number from %d to %d, not %d", field, low, high, value)
	}
	return nil
}

// SumItems checks a basket and sums the items that repeat a SKU, keeping the
// order of first mention. It reuses the slice.
func SumItems(items []Item) ([]Item, error) { return sumItems("items", items) }

// SumReplaces is SumItems for the units that a request gives up, which may be none.
func SumReplaces(items []Item) ([]Item, error) {
	if len(items) == 0 {
		return nil, nil
	}
	return sumItems("replaces", items)
}

func sumItems(list string, items []Item) ([]Item, error) {
	if len(items) == 0 || len(items) > MaxItems {
		return nil, Invalid("%s must have 1 to %d entries, not %d", list, MaxItems, len(items))
	}
	summed := items[:0]
	position := map[string]int{}
	for i, item := range items {
		err := CheckName("sku", item.SKU)
		if err == nil {
			err = CheckRange("quantity", item.Quantity, 1, MaxQuantity)
		}
		if err != nil {
			return nil, Invalid("%s[%d].%s", list, i, err)
		}
		at, repeated := position[item.SKU]
		if !repeated {
			position[item.SKU] = len(summed)
			summed = append(summed, item)
			continue
		}
		summed[at].Quantity += item.Quantity
		field := fmt.Sprintf("the summed quantity of sku %q", item.SKU)
		if err := CheckRange(field, summed[at].Quantity, 1, MaxQuantity); err != nil {
			return nil, err
		}
	}
	return summed, nil
}
