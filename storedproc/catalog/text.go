package catalog

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

// An apostrophe in front of a cell makes a spreadsheet keep it as text. An
// import takes it off only where an export would have put it on, so a name
// such as 'Tis the Season comes through from anyone's file.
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
// or trimmed by an import.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, apostrophe)
	first, _ := utf8.DecodeRuneInString(text)
	return strings.ContainsRune(formulaStarts, first) || text != strings.TrimSpace(text) ||
		numberLike.MatchString(text) && !keptNumber.MatchString(text)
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

func parseSKU(cell string) (string, error) {
	if strings.Contains(cell, "E+") && roundedNumber.MatchString(cell) {
		return "", errors.New("looks like a long number that a spreadsheet has rounded; " +
			"format the column as text and enter it again, or put an apostrophe in front if it is right")
	}
	return unguard(cell), nil
}
