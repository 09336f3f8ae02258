// Package catalog reads and writes the catalogue as CSV. It takes files as
// spreadsheets save them, and refuses a value that has two readings rather
// than pick one.
package catalog

import (
	"fmt"
	"iter"
	"net/http"

	"cartq/pkg/cart"
	"cartq/storedproc/rules"
)

// The limits on one import. A file is held in memory until it is applied, in
// about as many bytes as its known columns take in UTF-8.
const (
	MaxBytes = 128 << 20
	MaxRows  = 2_000_000
	// maxRowBytes leaves room for a product page's HTML in an ignored column.
	maxRowBytes = 256 << 10
)

// Options says how to read a file.
type Options struct {
	// Encoding is a WHATWG label such as Shift_JIS or windows-1252. The default
	// is UTF-8. A byte order mark overrides it.
	Encoding string
}

// Row is one product's line of a file. Fields with an empty cell are not Given.
type Row struct {
	Line int
	rules.ProductUpdate
}

// File is an import that has passed every check that needs no catalogue.
type File struct {
	header   header
	cells    table
	notation notation
}

// Len is the number of products.
func (f *File) Len() int { return f.cells.rows }

// IgnoredColumns lists the headings that are not imported.
func (f *File) IgnoredColumns() []string { return f.header.ignored }

// Chunks yields the rows in file order, in new slices of at most size. It can
// be ranged over more than once.
func (f *File) Chunks(size int) iter.Seq[[]Row] {
	return func(yield func([]Row) bool) {
		var chunk []Row
		for line, cells := range f.cells.all() {
			if chunk == nil {
				chunk = make([]Row, 0, min(size, f.Len()))
			}
			chunk = append(chunk, Row{Line: line})
			_ = f.parse(cells, &chunk[len(chunk)-1]) // Read has seen it succeed.
			if len(chunk) == size {
				if !yield(chunk) {
					return
				}
				chunk = nil
			}
		}
		if chunk != nil {
			yield(chunk)
		}
	}
}

// parse fills row from the cells of the header's known columns.
func (f *File) parse(cells []string, row *Row) error {
	for i, column := range f.header.known {
		if cells[i] == "" {
			continue
		}
		if err := column.parse(cells[i], &f.notation, &row.ProductUpdate); err != nil {
			return column.refuse(row.Line, "%s %s %s", column.name, excerpt(cells[i]), err)
		}
	}
	return nil
}

func refuse(format string, args ...any) *cart.Problem {
	return cart.Refuse(http.StatusBadRequest, "invalid_import", format, args...)
}

// excerpt quotes the start of a user's text for a message.
func excerpt(text string) string { return fmt.Sprintf("%.60q", text) }
