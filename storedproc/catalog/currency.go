package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

const codeLength = 3

// wholeSigns are the signs of yen and won. Shift_JIS has its yen sign where ASCII has the backslash.
const wholeSigns = `¥円\₩원`

// cutCurrency takes a sign such as € or a code such as GBP off either end.
// Cents are left on, to be refused.
func cutCurrency(cell string) (digits, sign string) {
	if first, size := utf8.DecodeRuneInString(cell); isCurrencySign(first) {
		return strings.TrimSpace(cell[size:]), cell[:size]
	}
	if last, size := utf8.DecodeLastRuneInString(cell); isCurrencySign(last) {
		return strings.TrimSpace(cell[:len(cell)-size]), string(last)
	}
	if end := len(cell) - codeLength; end > 0 {
		if isCurrencyCode(cell[end:]) {
			return strings.TrimSpace(cell[:end]), strings.ToUpper(cell[end:])
		}
		if isCurrencyCode(cell[:codeLength]) {
			return strings.TrimSpace(cell[codeLength:]), strings.ToUpper(cell[:codeLength])
		}
	}
	return cell, ""
}

func isCurrencySign(r rune) bool {
	return isNotDigit(r) && (unicode.Is(unicode.Sc, r) && r != '¢' || strings.ContainsRune(wholeSigns, r))
}

func isCurrencyCode(text string) bool {
	if len(text) != codeLength || !unicode.IsLetter(rune(text[0])) {
		return false
	}
	_, err := currency.ParseISO(text)
	return err == nil
}

// hasNoDecimals reports whether a sign or code is that of a currency such as the yen.
func hasNoDecimals(sign string) bool {
	if unit, err := currency.ParseISO(sign); err == nil {
		places, _ := currency.Standard.Rounding(unit)
		return places == 0
	}
	return strings.ContainsAny(sign, wholeSigns)
}
