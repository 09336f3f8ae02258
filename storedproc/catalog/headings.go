package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// headLines is how far down a header is looked for. What is above it is a title.
const headLines = 50

// choices has the heading that the user chose for a field, or "" for none.
type choices map[field]string

func parseChoices(options []string) (choices, error) {
	chosen, names := choices{}, columnNames(sku, override)
	for _, option := range options {
		column, heading, paired := strings.Cut(option, "=")
		f := field(slices.Index(names, strings.ToLower(strings.TrimSpace(column))))
		if !paired || f < 0 {
			return nil, refuse("column %s must be like sku=Heading, and start with one of %s", excerpt(option), strings.Join(names, ", "))
		}
		if _, twice := chosen[f]; twice {
			return nil, refuse("column names two headings for %s", names[f])
		}
		chosen[f] = strings.TrimSpace(heading)
	}
	// The column that is chosen as the price is the price, whatever stands beside it.
	if _, priced := chosen[unitPrice]; priced && chosen[salePrice] == "" {
		chosen[salePrice] = ""
	}
	return chosen, nil
}

// columnOption is how a message tells the user to choose a heading.
func columnOption(f field, heading string) string {
	return "--column " + excerpt(columns[f].name+"="+heading)
}

// headerSearch is offered the rows at the top of a file until one is the header.
type headerSearch struct {
	choices choices
	// nearMiss is what was wrong with the row that came closest.
	nearMiss       error
	nearMissFields int
}

// try returns a header if the row names the SKU and something else to import.
func (s *headerSearch) try(line int, cells []string) *header {
	h := newHeader(line, cells, s.choices)
	fields := len(h.shelves)
	for _, positions := range h.places[:variant] {
		fields += len(positions)
	}
	if len(h.places[sku]) > 0 && fields > 1 {
		return h
	}
	if fields == 0 || fields < s.nearMissFields {
		return nil
	}
	shown := excerpt(strings.Join(h.headings, ","))
	if len(h.places[sku]) == 0 {
		h.fail(refuse("line %d: the header %s has no sku column; name it with %s", line, shown, columnOption(sku, "Heading")))
	}
	h.fail(refuse("line %d: the header %s has nothing to import beside sku; the other columns are %s, and %s names one",
		line, shown, strings.Join(columnNames(name, salePrice), ", "), columnOption(onHand, "Heading")))
	s.nearMiss, s.nearMissFields = h.fault, fields
	return nil
}

// failure says why no row was the header of a file that has the given start.
func (s *headerSearch) failure(start string) error {
	switch {
	case s.nearMiss != nil:
		return s.nearMiss
	case !hasText(start):
		return refuse("the file is empty")
	}
	return refuse("line 1: no header with a sku column was found in the first %d lines; the file must start like "+
		"\"sku,name,unit_price,on_hand\", or its columns be named with %s, and it starts %s",
		headLines, columnOption(sku, "Heading"), excerpt(strings.Join(strings.Fields(start), " ")))
}

var bracketedCode = regexp.MustCompile(`[(\[]([A-Za-z]{3})[)\]]`)

// fold makes "Unit Price (EUR)" and "unit_price" the same. Any other note in
// brackets stays, as "Price (cents)" is another thing.
func fold(heading string) string {
	if match := bracketedCode.FindStringSubmatch(heading); match != nil && isCurrencyCode(match[1]) {
		heading = strings.Replace(heading, match[0], "", 1)
	}
	return strings.Map(func(r rune) rune {
		if isWordly(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(heading))
}

func isWordly(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordly(r) })
}

// cutHeading returns what follows the first of starts that the heading begins with.
func cutHeading(heading string, starts ...string) (rest string, found bool) {
	for _, start := range starts {
		if len(heading) >= len(start) && fold(heading[:len(start)]) == fold(start) {
			return strings.Trim(heading[len(start):], " _[]"), true
		}
	}
	return "", false
}

// currencyOf returns the code that a heading such as "Price (JPY)" ends with, if any.
func currencyOf(heading string) string {
	if all := words(strings.ToUpper(heading)); len(all) > 1 && isCurrencyCode(all[len(all)-1]) {
		return all[len(all)-1]
	}
	return ""
}

// lookalikes are the headings that a user would be surprised to find ignored.
// The first that matches counts, so "Date sale price ends" is a time.
var lookalikes = []struct {
	what    string
	field   field
	pattern *regexp.Regexp
}{
	{"a time", saleStartsAt, regexp.MustCompile(`\b(date|time|starts?|ends?|from|until|expir\w*|launch|release|datum)\b|日時|開始|終了|発売`)},
	{"a limit", perUserLimit, regexp.MustCompile(`limit|\bmax|individually|per (user|customer|person|order)|[^無]制限|上限`)},
	{"a price", unitPrice, regexp.MustCompile(`price|\b(msrp|rrp|mrp)\b|preis|prix|precio|prezzo|preço|prijs|tarif|価格|単価|售价|价格`)},
	{"stock", onHand, regexp.MustCompile(`stock|qty|quantit|inventor|on ?hand|availab|\b(count|units)\b|bestand|menge|cantidad|estoque|voorraad|在庫|数量|库存`)},
}

// unusedWarnings names the columns that have text, are not used, and look as if they should be.
func (h *header) unusedWarnings(filled []bool) (warnings []string) {
	found := make([][]string, len(lookalikes))
	for position, heading := range h.headings {
		if h.used[position] || !filled[position] {
			continue
		}
		if strings.ContainsRune(heading, unicode.ReplacementChar) {
			warnings = append(warnings, fmt.Sprintf("column %d is not used, and its heading %s", position+1, notText))
		}
		spaced := strings.Join(words(strings.ToLower(heading)), " ")
		for i, alike := range lookalikes {
			if alike.pattern.MatchString(spaced) {
				found[i] = append(found[i], excerpt(heading))
				break
			}
		}
	}
	for i, alike := range slices.Backward(lookalikes) {
		if len(found[i]) > 0 {
			warnings = append(warnings, fmt.Sprintf("looks like %s but is not imported: %s; to import a column, name it as in %s",
				alike.what, strings.Join(found[i], ", "), columnOption(alike.field, "Heading")))
		}
	}
	return warnings
}

func (h *header) ignored() []string {
	ignored := []string{}
	for position, heading := range h.headings {
		if heading != "" && !h.used[position] {
			ignored = append(ignored, heading)
		}
	}
	return ignored
}
