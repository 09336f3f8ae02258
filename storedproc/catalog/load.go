package catalog

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/width"
)

// begin makes the file ready for the rows under a header.
func (f *File) begin(h *header) error {
	f.header, f.filled = h, make([]bool, len(h.headings))
	f.notation.implied = h.layout.currency
	if prices := h.places[unitPrice]; len(prices) == 1 {
		f.notation.implied = cmp.Or(currencyOf(h.headings[prices[0]]), h.layout.currency)
	}
	return h.fault
}

// add stores the used cells of a row. They are parsed afterwards, as the last
// row may be the one that says what "1,250" in the first means.
func (f *File) add(line int, cells []string) error {
	var r record
	for field := range fieldCount {
		if positions := f.header.places[field]; len(positions) > 0 {
			r[field] = f.pick(line, cells, field, positions)
		}
	}
	if r[handle].text = strings.ToLower(r[handle].text); r[handle].text != "" && r[name].text != "" {
		title := record{r[handle], r[name]}
		f.titles.append(&title)
		r[handle].text = ""
	}
	counts := f.shelved(line, cells)
	offers := len(counts) > 0 || r[unitPrice].text != "" || r[onHand].text != ""
	switch {
	case f.isMarked(cells, &r), f.isExport() && !offers && !r.hasMoreThanSKU():
		f.skipped++
		return f.checkSize(line)
	case r[sku].text == "":
		if f.skipped++; offers {
			f.warnings.add(lineNote(line, "skipped, as it has no sku"))
		}
		return f.checkSize(line)
	}
	if written := cells[r[sku].position]; isRounded(written) {
		f.unreadable.add(r[sku].note("sku %s looks like a long number that a spreadsheet has rounded; "+
			"format the column as text and enter it again, or put an apostrophe in front if it is right", excerpt(written)))
		return nil
	}
	for position := range min(len(cells), len(f.filled)) {
		f.filled[position] = f.filled[position] || hasText(cells[position])
	}
	if len(counts) == 0 {
		return f.store(&r)
	}
	for _, count := range counts {
		r[location], r[onHand] = count[0], count[1]
		if err := f.store(&r); err != nil {
			return err
		}
		r = record{sku: r[sku]}
	}
	return nil
}

func (f *File) isExport() bool { return f.header.layout.platform != "" }

// hasMoreThanSKU is false for a row that only adds a picture, or names a location that lacks the product.
func (r *record) hasMoreThanSKU() bool {
	return slices.ContainsFunc(r[name:location], func(c cell) bool { return c.text != "" })
}

// pick returns the field's first cell that has a value, or all of a variant's.
func (f *File) pick(line int, cells []string, field field, positions []int) cell {
	picked := cell{line: line, position: positions[0]}
	for _, position := range positions {
		text := f.clean(cells[position], field)
		switch {
		case text == "":
		case field != variant:
			return cell{text, line, position}
		case picked.text == "":
			picked.text = text
		default:
			picked.text += " / " + text
		}
	}
	return picked
}

func (f *File) clean(text string, field field) string {
	switch {
	case field == sku && f.isExport():
		return strings.TrimPrefix(strings.TrimSpace(text), apostrophe)
	case columns[field].kind == textKind && field != variant:
		return unguard(tidy(text))
	}
	text = strings.TrimPrefix(strings.TrimSpace(text), apostrophe)
	if hasWord(f.header.layout.blanks, text) {
		return ""
	}
	if field == variant {
		return text
	}
	return width.Fold.String(text) // １２８０, as a Japanese keyboard types it
}

func hasWord(words []string, text string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
}

// shelved returns the location and the count from each location's columns that have one.
func (f *File) shelved(line int, cells []string) (counts [][2]cell) {
	for _, shelf := range f.header.shelves {
		if count := f.pick(line, cells, onHand, shelf.places); count.text != "" {
			counts = append(counts, [2]cell{{shelf.location, line, count.position}, count})
		}
	}
	return counts
}

// isMarked reports whether the layout says that the row is no product. It notes an override in r.
func (f *File) isMarked(cells []string, r *record) bool {
	for _, mark := range f.header.marks {
		// WooCommerce's types are lists, such as "simple, virtual".
		for word := range strings.SplitSeq(cells[mark.position], ",") {
			switch word = strings.TrimSpace(word); {
			case hasWord(mark.overrides, word):
				r[override].text = word
			case hasWord(mark.words, word), len(mark.words) == 0 && word != "":
				return true
			}
		}
	}
	return false
}

func (f *File) store(r *record) error {
	for field := range fieldCount {
		if text := r[field].text; text != "" {
			f.notation.observe(field, text)
		}
	}
	f.records.append(r)
	return f.checkSize(r[sku].line)
}

// checkSize bounds what is held, which can be more than was read: a workbook
// stores a repeated text once.
func (f *File) checkSize(line int) error {
	switch {
	case f.records.len()+f.skipped > MaxRows:
		return refuse("line %d: the limit is %d products a file; import it in parts", line, MaxRows)
	case f.records.textBytes+f.titles.textBytes > MaxBytes:
		return tooLong(line)
	}
	return nil
}

func tooLong(line int) error {
	return refuse("the file passes the limit of %d MiB after line %d; import it in parts", MaxBytes>>20, line)
}

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }
