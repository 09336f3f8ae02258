package catalog

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/width"
)

// Read reads and checks a whole file. A fault in the file is a *cart.Problem
// that names its line and column; an error from r is wrapped.
func Read(r io.Reader, options Options) (*File, error) {
	charset, err := lookUpCharset(options.Encoding)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(charset.NewDecoder())), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read the import: %w", err)
	}
	source := &boundedReader{source: text}
	if bytes.Contains(head, []byte("\r")) && !bytes.Contains(head, []byte("\n")) {
		head, source.source = bytes.ReplaceAll(head, []byte("\r"), []byte("\n")), macLineEnds{text}
	}
	file := &File{}
	if file.header, err = findHeader(head); err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, source, int64(file.header.offset)); err != nil {
		return nil, fmt.Errorf("read the import: %w", err)
	}
	file.cells.width = len(file.header.known)
	file.notation.commaSeparated = file.header.separator == ','
	if err := file.load(source, charset); err != nil {
		return nil, err
	}
	if err := file.check(); err != nil {
		return nil, err
	}
	return file, nil
}

// macLineEnds is for Excel's "CSV (Macintosh)", which ends lines with CR alone.
type macLineEnds struct{ source io.Reader }

func (m macLineEnds) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// lookUpCharset leaves UTF-8 undecoded, so that a bad byte can be told from a
// name that really has U+FFFD in it.
func lookUpCharset(label string) (encoding.Encoding, error) {
	if label == "" {
		return encoding.Nop, nil
	}
	charset, err := htmlindex.Get(label)
	if err != nil {
		return nil, refuse("encoding %s is unknown; examples are UTF-8, Shift_JIS and windows-1252", excerpt(label))
	}
	if charset == unicode.UTF8 {
		return encoding.Nop, nil
	}
	return charset, nil
}

// load stores the known cells of every row. They are parsed afterwards, as the
// last row may be the one that says what "1,250" in the first means.
func (f *File) load(source *boundedReader, charset encoding.Encoding) error {
	reader := newCSVReader(source, f.header.separator)
	cells := make([]string, len(f.header.known))
	for line := 0; ; {
		source.startRow()
		record, err := reader.Read()
		if err != nil {
			return f.explain(err, line, len(record))
		}
		isHeader := line == 0
		line, _ = reader.FieldPos(0)
		line += f.header.linesAbove
		if isHeader || !slices.ContainsFunc(record, hasText) {
			continue
		}
		if err := f.checkShape(line, record); err != nil {
			return err
		}
		for i, column := range f.header.known {
			cells[i] = tidy(record[column.position])
			if !utf8.ValidString(cells[i]) || charset != encoding.Nop && strings.ContainsRune(cells[i], utf8.RuneError) {
				return column.refuse(line, "%s has bytes that are not text in the file's encoding (UTF-8 unless named); "+
					"save the file as UTF-8, or name its encoding, such as Shift_JIS or windows-1252", column.name)
			}
			if column.numeric {
				cells[i] = width.Fold.String(cells[i]) // １２８０, as a Japanese keyboard types it
				f.notation.observe(cells[i])
			}
		}
		f.cells.append(line, cells)
	}
}

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }

// checkShape refuses a row whose cells may have slipped into other columns.
func (f *File) checkShape(line int, record []string) error {
	want := f.header.width
	switch {
	case f.Len() == MaxRows:
		return refuse("line %d: the limit is %d products a file; import it in parts", line, MaxRows)
	case len(record) < want:
		return refuse("line %d, column %d: the row ends after %d of the header's %d cells; it needs a %q for each empty cell",
			line, len(record)+1, len(record), want, f.header.separator)
	}
	if extra := slices.IndexFunc(record[want:], hasText); extra >= 0 {
		return refuse("line %d, column %d: %s is past the header's %d columns; a cell with %q in it must be in double quotes",
			line, want+extra+1, excerpt(record[want+extra]), want, f.header.separator)
	}
	return nil
}

// explain words the error that ended the reading after lastLine, with so many
// cells of the next row read. At the end of the file it is nil.
func (f *File) explain(err error, lastLine, cellsRead int) error {
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return refuse(`line %d, column %d: a double quote is stray or never closed; write 12" pan as "12"" pan"`,
			f.header.linesAbove+syntax.StartLine, cellsRead+1)
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, errRowTooLong):
		return refuse("the row after line %d is longer than %d KiB, or has a double quote that is never closed", lastLine, maxRowBytes>>10)
	case errors.Is(err, errFileTooLong):
		return refuse("the file passes the limit of %d MiB after line %d; import it in parts", MaxBytes>>20, lastLine)
	}
	return fmt.Errorf("read the import: %w", err)
}

var (
	errRowTooLong  = errors.New("row too long")
	errFileTooLong = errors.New("file too long")
)

// boundedReader limits the file and each row, as a csv.Reader would buffer a
// row of any length. Its reader's look-ahead makes the row's limit a few KiB loose.
type boundedReader struct {
	source         io.Reader
	read, rowStart int
}

func (b *boundedReader) startRow() { b.rowStart = b.read }

func (b *boundedReader) Read(p []byte) (int, error) {
	if b.read-b.rowStart > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := b.source.Read(p)
	if b.read += n; b.read > MaxBytes {
		return 0, errFileTooLong
	}
	return n, err
}
