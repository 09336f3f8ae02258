package catalog

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
)

const (
	separators = ",;\t|"
	// The header is looked for in this much of the file.
	headLines = 50
	headBytes = 64 << 10
)

// header says what each position of a row holds.
type header struct {
	separator rune
	// The header starts after this many lines and bytes of titles.
	linesAbove, offset int
	width              int
	known              []placedColumn
	ignored            []string
}

// placedColumn is a known column at its position in one file, counted from 0.
type placedColumn struct {
	*column
	position int
}

func (c placedColumn) refuse(line int, format string, args ...any) error {
	return refuse("line %d, column %d: %s", line, c.position+1, fmt.Sprintf(format, args...))
}

// find returns the index in known of the named column, or -1.
func (h *header) find(name string) int {
	return slices.IndexFunc(h.known, func(c placedColumn) bool { return c.name == name })
}

// findHeader takes the first line that, split at one of the separators, names
// the SKU and another known column. What is above it is a title.
func findHeader(head []byte) (header, error) {
	if len(bytes.TrimSpace(head)) == 0 {
		return header{}, refuse("the file is empty")
	}
	failure := refuse("line 1: no header with a sku column was found in the first %d lines; the file must be CSV text "+
		"that starts like \"sku,name,unit_price,on_hand\", and it starts %s", headLines, excerpt(string(head)))
	var linesAbove, offset int
	for line := range bytes.Lines(head) {
		for _, separator := range separators {
			headings, err := newCSVReader(bytes.NewReader(head[offset:]), separator).Read()
			if err != nil || isLineBreak(line) {
				continue
			}
			h := header{separator: separator, linesAbove: linesAbove, offset: offset}
			err = h.place(headings)
			if h.find(skuColumn) >= 0 && (len(h.known) > 1 || err != nil) {
				return h, err
			}
			if h.find(skuColumn) >= 0 {
				failure = refuse("line %d: the header %s has nothing to import beside sku; the other columns are %s",
					linesAbove+1, excerpt(string(bytes.TrimSpace(line))), strings.Join(columnNames()[1:], ", "))
			}
		}
		if linesAbove, offset = linesAbove+1, offset+len(line); linesAbove == headLines {
			break
		}
	}
	return header{}, failure
}

// isLineBreak spots the lines that a csv.Reader skips by itself.
func isLineBreak(line []byte) bool { return len(bytes.TrimRight(line, "\r\n")) == 0 }

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return reader
}

// place matches headings to columns. A column's own name beats an alias; two
// headings with an equal claim are an error.
func (h *header) place(headings []string) (clash error) {
	folded := make([]string, len(headings))
	for position, heading := range headings {
		folded[position] = fold(heading)
	}
	for position, heading := range headings {
		if heading = strings.TrimSpace(heading); heading == "" {
			continue
		}
		h.width = position + 1
		named := columnsByHeading[folded[position]]
		if named == nil || folded[position] != fold(named.name) && slices.Contains(folded, fold(named.name)) {
			h.ignored = append(h.ignored, strings.ToValidUTF8(heading, string(unicode.ReplacementChar)))
			continue
		}
		placed := placedColumn{column: named, position: position}
		if at := h.find(named.name); at < 0 {
			h.known = append(h.known, placed)
		} else if first := h.known[at].position; clash == nil {
			clash = placed.refuse(h.linesAbove+1, "%s and %s in column %d both mean %s; remove or rename one",
				excerpt(heading), excerpt(headings[first]), first+1, named.name)
		}
	}
	return clash
}

var columnsByHeading = func() map[string]*column {
	index := map[string]*column{}
	for i := range columns {
		index[fold(columns[i].name)] = &columns[i]
		for _, alias := range columns[i].aliases {
			index[fold(alias)] = &columns[i]
		}
	}
	return index
}()

func columnNames() []string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].name
	}
	return names
}

var bracketedCode = regexp.MustCompile(`[(\[]([A-Z]{3})[)\]]`)

// fold makes "Unit Price (EUR)" and "unit_price" the same. Any other note in
// brackets stays, as "Price (cents)" is another thing.
func fold(heading string) string {
	if match := bracketedCode.FindStringSubmatch(heading); match != nil {
		if _, err := currency.ParseISO(match[1]); err == nil {
			heading = strings.Replace(heading, match[0], "", 1)
		}
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
