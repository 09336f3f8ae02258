package catalog

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// An apostrophe in front of a cell makes a spreadsheet keep it as text. An
// import takes it off only before a number or where an export would have put it
// on, so a name such as 'Tis the Season comes through from anyone's file.
const apostrophe = "'"

// formulaStarts has the full-width forms too, which Japanese Excel obeys.
const formulaStarts = "=+-@＝＋－＠"

var (
	// numberLike is what a spreadsheet turns into a number, date or time.
	numberLike = regexp.MustCompile(`^[0-9.]([0-9.,:/-]*%?|[0-9.,]*[eE][+-]?[0-9]+)$`)
	// From twelve digits on, a spreadsheet saves a number as 1.23457E+11.
	keptNumber    = regexp.MustCompile(`^[1-9][0-9]{0,10}$`)
	roundedNumber = regexp.MustCompile(`^[1-9]([.,][0-9]+)?E\+[0-9]{2}$`)
)

// needsGuard reports whether text would be run or changed by a spreadsheet,
// or by an import.
func needsGuard(text string) bool {
	bare := strings.TrimLeft(text, apostrophe)
	first, _ := utf8.DecodeRuneInString(bare)
	return strings.ContainsRune(formulaStarts, first) || bare != strings.TrimSpace(bare) ||
		numberLike.MatchString(bare) && !keptNumber.MatchString(text)
}

func guard(text string) string {
	if needsGuard(text) {
		return apostrophe + text
	}
	return text
}

func isGuarded(cell string) bool { return strings.HasPrefix(cell, apostrophe) && needsGuard(cell) }

func unguard(cell string) string {
	if isGuarded(cell) {
		return cell[len(apostrophe):]
	}
	return cell
}

// tidy drops the spaces around a cell, unless they are guarded.
func tidy(cell string) string {
	if isGuarded(cell) {
		return cell
	}
	return strings.TrimSpace(cell)
}

func isRounded(cell string) bool {
	return strings.Contains(cell, "E+") && roundedNumber.MatchString(strings.TrimSpace(cell))
}
