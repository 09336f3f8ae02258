package catalog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	separators = ",;\t|"
	// maxRowBytes leaves room for a product page's HTML in an ignored column.
	maxRowBytes = 256 << 10
)

// csvFile reads the rows of a file of separated text.
type csvFile struct {
	*File
	text      *decodedText
	source    *rowSource
	separator rune
}

func (f *File) readCSV(r io.Reader, encoding string, choices choices) error {
	text, err := decode(r, encoding)
	if err != nil {
		return err
	}
	c := csvFile{File: f, text: text, source: &rowSource{text: text}}
	offset, err := c.findHeader(choices)
	if err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, text, int64(offset)); err != nil {
		return readError(err)
	}
	f.notation.ownFormat = c.separator == ','
	return c.readRows()
}

// findHeader tries each line at each separator, and returns the bytes above the header.
func (c *csvFile) findHeader(choices choices) (offset int, err error) {
	search, head, line := headerSearch{choices: choices}, c.text.head, 0
	for text := range bytes.Lines(head) {
		if line++; line > headLines {
			break
		}
		for _, c.separator = range separators {
			cells, err := c.newReader(bytes.NewReader(head[offset:])).Read()
			// A csv.Reader skips empty lines by itself.
			if err != nil || len(bytes.TrimRight(text, "\r\n")) == 0 {
				continue
			}
			if h := search.try(line, cells); h != nil {
				return offset, c.begin(h)
			}
		}
		offset += len(text)
	}
	if err := c.text.checkHead(); err != nil {
		return 0, err
	}
	return 0, search.failure(string(head))
}

func (c *csvFile) newReader(r io.Reader) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = c.separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = c.separator != '\t' // it would swallow empty cells
	return reader
}

func (c *csvFile) readRows() error {
	reader, above := c.newReader(c.source), c.header.line-1
	if _, err := reader.Read(); err != nil {
		return c.explain(err, above)
	}
	for line := c.header.line; ; {
		c.source.startRow(reader.InputOffset())
		cells, err := reader.Read()
		syntax, misquoted := errors.AsType[*csv.ParseError](err)
		switch {
		case misquoted:
			line = above + syntax.StartLine
			if cells = c.misquoted(line, len(cells), syntax, c.source.row(reader.InputOffset())); c.cutShort != nil {
				return nil
			}
		case err != nil:
			return c.explain(err, line)
		default:
			line, _ = reader.FieldPos(0)
			line += above
		}
		if err := c.addRow(line, cells); err != nil {
			return err
		}
	}
}

// misquoted deals with a row that is not CSV after so many cells, and returns
// its cells if they can be trusted.
func (c *csvFile) misquoted(line, cellsRead int, syntax *csv.ParseError, row string) []string {
	cells := strings.Split(strings.Trim(row, "\r\n"), string(c.separator))
	oneWholeLine := syntax.StartLine == syntax.Line && len(cells) >= len(c.header.headings)
	// Feeds have tabs between their cells and quote nothing.
	if oneWholeLine && c.separator == '\t' {
		return cells
	}
	fault := cell{line: line, position: cellsRead}.note(`a double quote is stray or never closed; write 12" pan as "12"" pan"`)
	if oneWholeLine {
		c.unreadable.add(fault)
	} else {
		c.cutShort = errors.New(fault.text)
	}
	return nil
}

// addRow passes on a row unless its cells may have slipped into other columns, or been cut off.
func (c *csvFile) addRow(line int, cells []string) error {
	if !slices.ContainsFunc(cells, hasText) {
		return nil
	}
	used := c.header.used
	for position, text := range cells[:min(len(cells), len(used))] {
		if used[position] && !c.text.isText(text) {
			return refuse("line %d, column %d: %s %s", line, position+1, c.header.headings[position], notText)
		}
	}
	if len(cells) < len(used) && slices.Contains(used[len(cells):], true) {
		c.unreadable.add(cell{line: line, position: len(cells)}.note(
			"the row ends after %d of the header's %d cells; it needs a %q for each empty cell", len(cells), len(used), c.separator))
		return nil
	}
	for position := len(used); position < len(cells); position++ {
		if hasText(cells[position]) {
			c.unreadable.add(cell{line: line, position: position}.note(
				"%s is past the header's %d columns; a cell with %q in it must be in double quotes", excerpt(cells[position]), len(used), c.separator))
			return nil
		}
	}
	return c.add(line, cells)
}

// explain words the error that ended the reading after lastLine. At the end of the file it is nil.
func (c *csvFile) explain(err error, lastLine int) error {
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, errRowTooLong):
		return refuse("the row after line %d is longer than %d KiB, or has a double quote that is never closed", lastLine, maxRowBytes>>10)
	case errors.Is(err, errFileTooLong):
		return tooLong(lastLine)
	}
	return readError(err)
}

var (
	errRowTooLong  = errors.New("row too long")
	errFileTooLong = errors.New("file too long")
)

// rowSource keeps the text of the row that is being read. It limits that and the
// file, as a csv.Reader would buffer a row of any length. The reader's
// look-ahead makes the row's limit a few KiB loose.
type rowSource struct {
	text     io.Reader
	rowStart int64
	fromRow  bytes.Buffer
}

func (s *rowSource) startRow(offset int64) {
	s.fromRow.Next(int(offset - s.rowStart))
	s.rowStart = offset
}

func (s *rowSource) row(end int64) string { return string(s.fromRow.Bytes()[:end-s.rowStart]) }

func (s *rowSource) Read(p []byte) (int, error) {
	if s.fromRow.Len() > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := s.text.Read(p)
	if s.fromRow.Write(p[:n]); s.rowStart+int64(s.fromRow.Len()) > MaxBytes {
		return 0, errFileTooLong
	}
	return n, err
}
