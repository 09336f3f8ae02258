package catalog

import (
	"bufio"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"

	"cartq/storedproc/rules"
)

// sheet is a CSV file for a spreadsheet to open.
type sheet struct{ csv *csv.Writer }

// newSheet starts a file. Nothing reaches w before the first row or Flush.
func newSheet(w io.Writer, headings []string) sheet {
	// Both writes fit the buffer, which the csv.Writer adopts, so neither can fail.
	buffer := bufio.NewWriterSize(w, 32<<10)
	_, _ = buffer.WriteRune('\ufeff') // without it Excel does not read UTF-8
	s := sheet{csv.NewWriter(buffer)}
	_ = s.csv.Write(headings)
	return s
}

// Flush writes out what is buffered.
func (s sheet) Flush() error {
	s.csv.Flush()
	return s.csv.Error()
}

// Writer writes a catalogue that Read gives back unchanged, and in which a
// spreadsheet finds no formula.
type Writer struct{ sheet }

// NewWriter starts a file. Nothing reaches w before the first Write or Flush.
func NewWriter(w io.Writer) *Writer { return &Writer{newSheet(w, columnNames(sku, salePrice))} }

// Write adds a product, with a row for each of its locations. Only the first has
// the product's other fields, so that each is edited in one place.
func (w *Writer) Write(product *rules.Product) error {
	var cells [salePrice]string
	for f := range location {
		if cells[f] = columns[f].format(product); columns[f].kind == textKind {
			cells[f] = guard(cells[f])
		}
	}
	if product.Stock.Locations.IsZero() {
		cells[expectedOnHand] = cells[onHand]
		return w.csv.Write(cells[:])
	}
	units := product.Stock.Locations.Units()
	for _, place := range slices.Sorted(maps.Keys(units)) {
		count := strconv.FormatInt(units[place], 10)
		cells[location], cells[onHand], cells[expectedOnHand] = guard(place), count, count
		if err := w.csv.Write(cells[:]); err != nil {
			return err
		}
		clear(cells[name:])
	}
	return nil
}
