package catalog

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// Row is what a file says of one product, on one line or on one for each of
// its locations. Fields with an empty cell are not Given.
type Row struct {
	Line int
	rules.ProductUpdate
	Counts []Count

	// lines is how many of the file's lines make the row, and overridden how many more were dropped.
	lines, overridden int
	faults, warnings  []note
}

// Count is a row's stock at a location, which may be unnamed.
type Count struct {
	Line     int
	Location string
	OnHand   int64
	// Expected is what the stock was when the file was exported.
	Expected wire.Field[int64]
}

// Chunks yields the products in new slices of at most size. They come in SKU
// order, as a database takes neighbouring keys several times faster than
// scattered ones. Each is parsed while the one before it is used. It can be ranged
// over more than once.
func (f *File) Chunks(size int) iter.Seq[[]Row] {
	return func(yield func([]Row) bool) {
		parsed, stop := make(chan []Row), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(parsed)
			for chunk := range f.parseChunks(size) {
				select {
				case parsed <- chunk:
				case <-stop:
					return
				}
			}
		}()
		for chunk := range parsed {
			if !yield(chunk) {
				return
			}
		}
	}
}

func (f *File) parseChunks(size int) iter.Seq[[]Row] {
	return func(yield func([]Row) bool) {
		var product, other record
		for next := 0; next < f.records.len(); {
			chunk := make([]Row, 0, min(size, f.records.len()-next))
			for len(chunk) < size && next < f.records.len() {
				chunk = append(chunk, Row{})
				row := &chunk[len(chunk)-1]
				f.records.read(next, &product)
				f.start(row, &product)
				var seen map[string]int
				for next++; f.records.hasKey(next, row.SKU); next++ {
					if seen == nil {
						seen = map[string]int{strings.ToLower(product[location].text): row.Line}
					}
					f.records.read(next, &other)
					f.merge(row, &product, &other, seen)
				}
				f.parse(row, &product)
				// The first location that is named takes the stock so far, which an exported row describes.
				slices.SortStableFunc(row.Counts, exportedFirst)
			}
			if !yield(chunk) {
				return
			}
		}
	}
}

func exportedFirst(a, b Count) int {
	switch {
	case a.Expected.Given == b.Expected.Given:
		return 0
	case a.Expected.Given:
		return -1
	}
	return 1
}

func (f *File) start(row *Row, r *record) {
	*row = Row{Line: r[sku].line, lines: 1, overridden: row.overridden}
	row.SKU = r[sku].text
	f.addCount(row, r)
}

// merge takes another record of a product, which must be for another location.
// seen has the line of each so far.
func (f *File) merge(row *Row, product, other *record, seen map[string]int) {
	line, place := other[sku].line, strings.ToLower(other[location].text)
	switch {
	case other[override].text != "":
		row.overridden++
		return
	case product[override].text != "":
		row.overridden++
		*product = *other
		f.start(row, product)
		return
	}
	if line != row.lastLine() {
		row.lines++
	}
	if first, repeated := seen[place]; repeated || place == "" || product[location].text == "" {
		row.fault(other[sku].note("sku %s is also on line %d; give each product one row, or one for each location",
			excerpt(row.SKU), cmp.Or(first, row.Line)))
		return
	}
	if len(seen) == rules.MaxLocations {
		row.fault(lineNote(line, "sku %s has more than %d locations", excerpt(row.SKU), rules.MaxLocations))
		return
	}
	seen[place] = line
	f.addCount(row, other)
	for field := name; field < fieldCount; field++ {
		switch mine, theirs := product[field], other[field]; {
		case field == onHand || field == location || field == expectedOnHand || theirs.text == "":
		case mine.text == "":
			product[field] = theirs
		case mine.text != theirs.text:
			row.fault(theirs.note("%s %s differs from %s on line %d, which has the same sku",
				columns[field].name, excerpt(theirs.text), excerpt(mine.text), mine.line))
		}
	}
}

// lastLine tells a further location on one line from a further line.
func (row *Row) lastLine() int {
	if len(row.Counts) == 0 {
		return row.Line
	}
	return row.Counts[len(row.Counts)-1].Line
}

func (f *File) addCount(row *Row, r *record) {
	counted := r[onHand]
	if counted.text == "" {
		return
	}
	count := Count{Line: counted.line, Location: r[location].text}
	var err error
	if count.OnHand, err = f.notation.count(counted.text); errors.Is(err, errNegative) && f.isExport() {
		row.warn(counted, "sku %s has a count of %s, which is taken as 0", excerpt(row.SKU), excerpt(counted.text))
	} else if err != nil {
		row.reject(onHand, counted, err)
	} else if err := cart.CheckRange("on_hand", count.OnHand, 0, rules.MaxOnHand); err != nil {
		row.fault(counted.note("%s", err))
	}
	if err := cart.CheckText("location", count.Location, cart.MaxNameBytes); err != nil {
		row.fault(r[location].note("%s", err))
	}
	if expected := r[expectedOnHand]; expected.text != "" {
		if err := into(&count.Expected)(f.notation.count(expected.text)); err != nil {
			row.reject(expectedOnHand, expected, err)
		}
	}
	row.Counts = append(row.Counts, count)
}

// parse fills in the product's own fields.
func (f *File) parse(row *Row, r *record) {
	f.completeName(r)
	sound := true
	for field := range fieldCount {
		if parse := columns[field].parse; parse != nil && r[field].text != "" {
			sound = parse(r[field].text, &f.notation, &row.ProductUpdate) == nil && sound
		}
	}
	if !sound || row.Check() != nil {
		f.findFaults(row, r)
	}
	f.applySalePrice(r, row)
}

// findFaults tries each cell by itself, so that one fault does not hide the next.
func (f *File) findFaults(row *Row, r *record) {
	if err := cart.CheckName("sku", row.SKU); err != nil {
		row.fault(r[sku].note("%s", err))
	}
	for field := range fieldCount {
		parse, alone := columns[field].parse, rules.ProductUpdate{SKU: "any"}
		if parse == nil || r[field].text == "" {
			continue
		}
		if err := parse(r[field].text, &f.notation, &alone); err != nil {
			row.reject(field, r[field], err)
		} else if err := alone.Check(); err != nil {
			row.fault(r[field].note("%s", err))
		}
	}
}

// completeName makes "Tin kite - Small" of a product's title and a row's variant.
func (f *File) completeName(r *record) {
	if r[name].text == "" && r[handle].text != "" {
		if at, found := f.titles.find(r[handle].text); found {
			var title record
			f.titles.read(at, &title)
			r[name] = title[name]
		}
	}
	if title, variant := r[name].text, r[variant].text; title != "" && variant != "" && variant != title {
		r[name].text = title + " - " + variant
	}
}

// fault bounds a row's faults, as one SKU may be on every line of a file.
func (row *Row) fault(fault note) {
	if len(row.faults) < maxListed {
		row.faults = append(row.faults, fault)
	}
}

func (row *Row) reject(f field, c cell, err error) {
	row.fault(c.note("%s %s %s", columns[f].name, excerpt(c.text), err))
}

func (row *Row) warn(c cell, format string, args ...any) {
	row.warnings = append(row.warnings, lineNote(c.line, format, args...))
}
