package cart

import (
	"unicode"
	"unicode/utf8"
)

// CheckNewName is CheckName for a name that is about to be created. It also
// refuses one that starts or ends with a space or an invisible character: pasted
// by mistake, it would look like another name and match nothing.
func CheckNewName(field, value string) error {
	if err := CheckName(field, value); err != nil {
		return err
	}
	first, _ := utf8.DecodeRuneInString(value)
	last, size := utf8.DecodeLastRuneInString(value)
	base, _ := utf8.DecodeLastRuneInString(value[:len(value)-size])
	const refusal = "%s %q %s with a space or an invisible character (%U), so it would look like another name; remove that character"
	switch {
	case invisible(first):
		return Invalid(refusal, field, value, "starts", first)
	// A variation selector is part of the emoji or kanji before it.
	case unicode.Is(unicode.Variation_Selector, last) && unicode.In(base, unicode.Symbol, unicode.Han):
		return nil
	case invisible(last):
		return Invalid(refusal, field, value, "ends", last)
	}
	return nil
}

func invisible(r rune) bool {
	const brailleBlank = '\u2800'
	return r == brailleBlank ||
		unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
