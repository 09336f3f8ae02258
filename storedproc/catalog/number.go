package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"cartq/storedproc/rules"
)

// notation is what a file shows of how its numbers and dates are written. A
// number such as 1,250 has two readings, and takes the one that the others use.
type notation struct {
	// ownFormat is set where 1.250 is how cartq or a workbook would write a price.
	ownFormat                  bool
	decimalPoint, decimalComma bool
	dayFirst, monthFirst       bool
	// currency is the first sign or code seen, and implied that of a price with none.
	currency, implied string
}

var (
	scientific  = regexp.MustCompile(`^[0-9.,]+[eE][+-]?[0-9]+$`)
	negative    = regexp.MustCompile(`^[-−][0-9][0-9.,]*$`)
	errNegative = errors.New("is negative")
)

// numeral is a number's digits on each side of its decimal mark.
type numeral struct{ whole, fraction string }

func (n *notation) observe(f field, cell string) {
	switch {
	case f == salePriceFrom || f == salePriceTo:
		n.observeDate(cell)
	case columns[f].kind == numberKind:
		n.observeNumber(cell, f == unitPrice || f == salePrice)
	}
}

func (n *notation) observeNumber(cell string, isPrice bool) {
	digits, sign := cutCurrency(cell)
	pointed, byPoint := split(digits, '.', ',')
	commaed, byComma := split(digits, ',', '.')
	if isPrice {
		n.currency = cmp.Or(n.currency, sign)
		if byPoint && byComma && pointed != commaed && hasNoDecimals(cmp.Or(sign, n.implied)) {
			byPoint, byComma = strings.Contains(digits, ","), strings.Contains(digits, ".")
		}
	}
	n.decimalPoint = n.decimalPoint || byPoint && !byComma
	n.decimalComma = n.decimalComma || byComma && !byPoint
}

func (n *notation) price(cell string) (rules.Price, error) {
	digits, sign := cutCurrency(cell)
	if sign != "" && sign != n.currency {
		return 0, fmt.Errorf("is not in %s like the prices above it; a shop has one currency", n.currency)
	}
	marks := *n
	if n.ownFormat && !n.decimalComma && !strings.Contains(digits, ",") {
		marks.decimalPoint = true
	}
	number, err := marks.read(digits)
	if err != nil {
		return 0, err
	}
	return rules.ParsePrice(number.String())
}

func (n *notation) count(cell string) (int64, error) {
	number, err := n.read(cell)
	if err != nil {
		return 0, err
	}
	if number.fraction != "" {
		return 0, errors.New("is not a whole number")
	}
	count, err := strconv.ParseInt(number.whole, 10, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	return count, nil
}

func (n *notation) read(digits string) (numeral, error) {
	pointed, byPoint := split(digits, '.', ',')
	commaed, byComma := split(digits, ',', '.')
	switch {
	case !byPoint && !byComma && negative.MatchString(digits):
		return numeral{}, errNegative
	case !byPoint && !byComma && scientific.MatchString(digits):
		return numeral{}, errors.New("is in scientific notation, which a spreadsheet saves rounded; format the column as plain numbers")
	case !byPoint && !byComma:
		return numeral{}, errors.New("is not a number; leave the cell empty to keep the present value")
	case !byPoint:
		return commaed, nil
	case !byComma || pointed == commaed:
		return pointed, nil
	case n.decimalPoint == n.decimalComma:
		return numeral{}, fmt.Errorf("could be %s or %s; write thousands with no separator, and decimals with two or four places",
			pointed, commaed)
	case n.decimalComma:
		return commaed, nil
	}
	return pointed, nil
}

func (n numeral) String() string {
	if n.fraction == "" {
		return n.whole
	}
	return n.whole + "." + n.fraction
}

// split reads text with the given decimal mark and thousands separator.
func split(text string, decimal, thousands rune) (numeral, bool) {
	whole, fraction, marked := strings.Cut(text, string(decimal))
	if text == "" || marked && fraction == "" || !isDigits(fraction) {
		return numeral{}, false
	}
	whole, ok := ungroup(whole, thousands)
	return numeral{whole: cmp.Or(whole, "0"), fraction: strings.TrimRight(fraction, "0")}, ok
}

// neutralSeparators group thousands in French and Swiss files, and are never a decimal mark.
const neutralSeparators = " \u00a0\u202f'’"

// ungroup takes the separators out of 1,234,567 or India's 12,34,567.
func ungroup(text string, thousands rune) (string, bool) {
	at := strings.IndexFunc(text, isNotDigit)
	if at < 0 {
		return text, true
	}
	separator, _ := utf8.DecodeRuneInString(text[at:])
	if at == 0 || at > 3 || text[0] == '0' || separator != thousands && !strings.ContainsRune(neutralSeparators, separator) {
		return "", false
	}
	groups := strings.Split(text, string(separator))
	for i, group := range groups[1:] {
		if indian := len(group) == 2 && i < len(groups)-2 && separator == ','; !isDigits(group) || len(group) != 3 && !indian {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func isDigits(text string) bool { return !strings.ContainsFunc(text, isNotDigit) }

func isNotDigit(r rune) bool { return r < '0' || r > '9' }
