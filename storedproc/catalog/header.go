package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// header says what each position of a row holds.
type header struct {
	line   int
	layout *layout
	// headings ends with the last one that has text.
	headings, folded []string
	// places has each field's positions, the one that counts most first.
	places [fieldCount][]int
	// shelves are the counts of a file that has a column for each location.
	shelves []shelf
	marks   []placedMark
	used    []bool
	// perCurrency says that the places of unitPrice are in different currencies.
	perCurrency bool
	// fault is why the file cannot be imported with this header.
	fault error
}

type shelf struct {
	location string
	places   []int
}

type placedMark struct {
	*mark
	position int
}

// newHeader matches a row's cells to fields. The user's choice comes first, then
// a column's own name, then the layout, then the aliases.
func newHeader(line int, cells []string, choices choices) *header {
	h := &header{line: line}
	for position, heading := range cells {
		h.headings, h.folded = append(h.headings, readable(strings.TrimSpace(heading))), append(h.folded, fold(heading))
		if hasText(heading) {
			h.used = append(h.used, make([]bool, position+1-len(h.used))...)
		}
	}
	h.headings, h.folded = h.headings[:len(h.used)], h.folded[:len(h.used)]
	h.layout = &layouts[slices.IndexFunc(layouts, h.fits)]

	var settled [fieldCount]bool
	for _, find := range []func(field) (positions []int, final bool){
		func(f field) ([]int, bool) { return h.findChosen(f, choices) }, h.findOwnName, h.findInLayout, h.findAlias,
	} {
		for f := range fieldCount {
			if !settled[f] {
				h.places[f], settled[f] = find(f)
				h.use(h.places[f]...)
			}
		}
	}
	if !settled[onHand] {
		h.findShelves()
	}
	for i := range h.layout.noProduct {
		for _, position := range h.find(h.layout.noProduct[i].headings...) {
			h.marks = append(h.marks, placedMark{&h.layout.noProduct[i], position})
			h.use(position)
		}
	}
	return h
}

func (h *header) fits(l layout) bool {
	return !slices.ContainsFunc(l.signs, func(oneOf []string) bool { return len(h.find(oneOf...)) == 0 })
}

func (h *header) use(positions ...int) {
	for _, position := range positions {
		h.used[position] = true
	}
}

// find returns the positions of the headings, in the order that they are given.
func (h *header) find(headings ...string) (positions []int) {
	for _, heading := range headings {
		want := fold(heading)
		for position, folded := range h.folded {
			if folded == want {
				positions = append(positions, position)
			}
		}
	}
	return positions
}

func (h *header) findUnused(headings ...string) []int {
	return slices.DeleteFunc(h.find(headings...), func(position int) bool { return h.used[position] })
}

func (h *header) findChosen(f field, choices choices) ([]int, bool) {
	heading, chosen := choices[f]
	if heading == "" {
		return nil, chosen
	}
	// "Price (EUR)" and "Price (USD)" fold alike, so the exact heading comes first.
	if position := slices.Index(h.headings, heading); position >= 0 {
		return []int{position}, true
	}
	positions := h.find(heading)
	if len(positions) == 0 {
		h.fail(refuse("line %d: the header has no %s to take as %s", h.line, excerpt(heading), columns[f].name))
	}
	return h.onlyOne(f, positions), true
}

func (h *header) findOwnName(f field) ([]int, bool) {
	if f >= salePrice {
		return nil, false
	}
	positions := h.onlyOne(f, h.findUnused(columns[f].name))
	return positions, len(positions) > 0
}

func (h *header) findInLayout(f field) ([]int, bool) {
	// A feed's "id" is the SKU only where nothing else is called that.
	if f == sku && len(h.findUnused(columns[sku].aliases...)) > 0 {
		return nil, false
	}
	headings, listed := h.layout.headings[f]
	positions := h.findUnused(headings...)
	if f == unitPrice {
		for position, heading := range h.headings {
			if _, priced := cutHeading(heading, h.layout.perCurrency...); priced && currencyOf(heading) != "" && !h.used[position] {
				positions, h.perCurrency = append(positions, position), true
			}
		}
	}
	return positions, len(positions) > 0 || listed && len(headings) == 0
}

func (h *header) findAlias(f field) ([]int, bool) {
	positions := h.onlyOne(f, h.findUnused(columns[f].aliases...))
	return positions, len(positions) > 0
}

// onlyOne refuses two headings that fit a field equally well.
func (h *header) onlyOne(f field, positions []int) []int {
	if slices.Sort(positions); len(positions) > 1 {
		first, second := positions[0], positions[1]
		h.fail(refuse("line %d, column %d: %s and %s in column %d both mean %s; remove one, or choose with %s",
			h.line, second+1, excerpt(h.headings[second]), excerpt(h.headings[first]), first+1, columns[f].name, columnOption(f, h.headings[first])))
	}
	return positions
}

func (h *header) fail(fault error) { h.fault = cmp.Or(h.fault, fault) }

func (h *header) findShelves() {
	for _, start := range h.layout.perLocation {
		for position, heading := range h.headings {
			if location, found := cutHeading(heading, start); found {
				h.shelve(location, position)
			}
		}
	}
	if after := h.find(h.layout.locationsAfter); h.layout.locationsAfter != "" && len(after) > 0 && len(h.places[location]) == 0 {
		for position := after[0] + 1; position < len(h.headings); position++ {
			if h.headings[position] != "" {
				h.shelve(h.headings[position], position)
			}
		}
	}
}

func (h *header) shelve(location string, position int) {
	if h.used[position] {
		return
	}
	at := slices.IndexFunc(h.shelves, func(s shelf) bool { return strings.EqualFold(s.location, location) })
	if at < 0 {
		h.shelves, at = append(h.shelves, shelf{location: location}), len(h.shelves)
	}
	h.shelves[at].places = append(h.shelves[at].places, position)
	h.use(position)
}

func (h *header) hasCounts() bool { return len(h.places[onHand])+len(h.shelves) > 0 }

// checkOneCurrency refuses a file that has prices in several, as a shop has one.
func (h *header) checkOneCurrency(filled []bool) error {
	if !h.perCurrency {
		return nil
	}
	h.onlyOne(unitPrice, slices.DeleteFunc(slices.Clone(h.places[unitPrice]), func(position int) bool { return !filled[position] }))
	return h.fault
}
