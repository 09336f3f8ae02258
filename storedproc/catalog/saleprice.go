package catalog

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// applySalePrice makes the row's price the one that a shopper pays now.
func (f *File) applySalePrice(r *record, row *Row) {
	sale := r[salePrice]
	if sale.text == "" {
		return
	}
	price, err := f.notation.price(sale.text)
	if err != nil {
		row.reject(salePrice, sale, err)
		return
	}
	if period := r[salePricePeriod]; period.text != "" {
		r[salePriceFrom], r[salePriceTo] = period, period
		r[salePriceFrom].text, r[salePriceTo].text, _ = strings.Cut(period.text, "/")
	}
	from, started := f.hasPassed(r, salePriceFrom, row)
	to, ended := f.hasPassed(r, salePriceTo, row)
	switch {
	case ended, row.UnitPrice.Given && price >= row.UnitPrice.Value:
	case price == 0:
		// Many files write 0 for "none", and to give a product away cannot be undone.
		row.warn(sale, "the sale price of sku %s is 0, and is not used", excerpt(row.SKU))
	case from && !started:
		row.warn(sale, "the sale price of sku %s is not used, as it starts %s; import again then", excerpt(row.SKU), r[salePriceFrom].text)
	default:
		row.UnitPrice.Value, row.UnitPrice.Given = price, true
		if to {
			row.warn(sale, "the sale price of sku %s ends %s, but stays until it is imported again", excerpt(row.SKU), r[salePriceTo].text)
		}
	}
}

// hasPassed reports whether the row has the start or the end of a sale price, and whether that is past.
func (f *File) hasPassed(r *record, bound field, row *Row) (given, passed bool) {
	if r[bound].text == "" {
		return false, false
	}
	readings, zoned := f.notation.readDate(strings.TrimSpace(r[bound].text))
	if len(readings) == 0 {
		row.reject(bound, r[bound], errors.New("is not a date; write it like 2030-11-28"))
	}
	for i, at := range readings {
		// A sale that ends on a day includes it.
		if bound == salePriceTo && !zoned && at.Equal(at.Truncate(24*time.Hour)) {
			at = at.AddDate(0, 0, 1)
		}
		if i > 0 && passed != !at.After(f.now) {
			row.reject(bound, r[bound], errors.New("has passed or not, by the order of day and month; write it like 2030-11-28"))
		}
		passed = !at.After(f.now)
	}
	return true, passed
}

var dateAndClock = regexp.MustCompile(`^(\d+)[-/.](\d\d?)[-/.](\d+)(?:[T, ]+(.+))?$`)

// readDate returns the times that a text can mean. Unlike the start of a sale,
// the date of a sale price never has a zone in most exports, and is taken as UTC.
func (n *notation) readDate(text string) (readings []time.Time, zoned bool) {
	if at, err := parseTime(text); err == nil {
		return []time.Time{at}, true
	}
	parts := dateAndClock.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(text), " ")))
	if parts == nil {
		return nil, false
	}
	orders := []string{"2006 1 2"}
	if len(parts[1]) <= 2 {
		orders = nil
		if n.monthFirst || !n.dayFirst {
			orders = append(orders, "1 2 2006", "1 2 06")
		}
		if n.dayFirst || !n.monthFirst {
			orders = append(orders, "2 1 2006", "2 1 06")
		}
	}
	for _, order := range orders {
		for _, clock := range []string{"", "15:04", "15:04:05", "3:04 PM", "3:04:05 PM"} {
			if at, err := time.Parse(order+" at "+clock, strings.Join(parts[1:4], " ")+" at "+parts[4]); err == nil {
				readings = append(readings, at)
			}
		}
	}
	return readings, false
}

// observeDate learns the order of day and month from a date such as 11/28/30.
func (n *notation) observeDate(text string) {
	if parts := dateAndClock.FindStringSubmatch(text); parts != nil && len(parts[1]) <= 2 {
		isDay := func(number string) bool { return len(number) == 2 && number > "12" }
		n.dayFirst, n.monthFirst = n.dayFirst || isDay(parts[1]), n.monthFirst || isDay(parts[2])
	}
}
