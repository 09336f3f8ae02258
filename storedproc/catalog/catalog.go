// Package catalog reads the catalogue from CSV and .xlsx files, and writes it
// and the orders as CSV. It takes files as spreadsheets and shop platforms save
// them, and refuses a value that has two readings rather than pick one.
//
// Read finds the header and stores each row's cells. Chunks parses them in SKU
// order. A Report tries the rows against the catalogue, and makes the answer.
package catalog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	"cartq/pkg/cart"
)

// The limits on one import. A file is held in memory until it is applied, in
// about as many bytes as its used columns take in UTF-8.
const (
	MaxBytes = 128 << 20
	MaxRows  = 2_000_000
)

// Options says how to read a file.
type Options struct {
	// Encoding is a WHATWG label such as Shift_JIS or windows-1252. The default
	// is UTF-8. A byte order mark overrides it.
	Encoding string
	// Columns are choices such as "sku=Article no.". With no heading after the
	// sign, the column is not imported.
	Columns []string
	// Now decides which sale prices are in force.
	Now time.Time
}

// File is a file that has been read. Its rows may still have faults.
type File struct {
	now      time.Time
	header   *header
	notation notation
	records  table
	// titles has the name that the variants of a product share, by its handle.
	titles table
	// filled says which of the header's columns have text in some product's row.
	filled []bool
	// skipped counts the rows that are no product. Those in unreadable have a
	// fault that leaves their SKU in doubt.
	skipped              int
	unreadable, warnings notes
	// cutShort is the fault after which no more rows could be told apart.
	cutShort error
}

// Read reads a whole file. If nothing can be made of it the error is a
// *cart.Problem; an error from r is wrapped.
func Read(r io.Reader, options Options) (*File, error) {
	choices, err := parseChoices(options.Columns)
	if err != nil {
		return nil, err
	}
	source := bufio.NewReader(r)
	start, err := source.Peek(len(zipSignature))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(err)
	}
	file := &File{now: options.Now}
	if string(start) == zipSignature {
		err = file.readWorkbook(source, choices)
	} else {
		err = file.readCSV(source, options.Encoding, choices)
	}
	if err != nil {
		return nil, err
	}
	if err := file.header.checkOneCurrency(file.filled); err != nil {
		return nil, err
	}
	file.records.sort()
	file.titles.sort()
	return file, nil
}

func readError(err error) error { return fmt.Errorf("read the import: %w", err) }

func refuse(format string, args ...any) *cart.Problem {
	return cart.Refuse(http.StatusBadRequest, "invalid_import", format, args...)
}

// excerpt quotes the start of a user's text for a message.
func excerpt(text string) string { return fmt.Sprintf("%.60q", readable(text)) }

func readable(text string) string { return strings.ToValidUTF8(text, string(unicode.ReplacementChar)) }
