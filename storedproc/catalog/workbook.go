package catalog

import (
	"archive/zip"
	"bytes"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

const (
	zipSignature = "PK\x03\x04"

	// A workbook is held in memory while it is read, and unpacks to at most MaxBytes.
	maxWorkbookBytes = 32 << 20
	// maxPartBytes is the most XML that is decoded in one piece, as that takes
	// many times its size. Larger sheets and texts are read from temporary files.
	maxPartBytes = 4 << 20
)

// readWorkbook reads the first visible sheet that has a header.
func (f *File) readWorkbook(r io.Reader, choices choices) error {
	packed, err := io.ReadAll(io.LimitReader(r, maxWorkbookBytes+1))
	if err != nil {
		return readError(err)
	}
	if err := checkArchive(packed); err != nil {
		return err
	}
	book, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipSizeLimit: MaxBytes, UnzipXMLSizeLimit: maxPartBytes})
	if book != nil {
		defer book.Close()
	}
	if err != nil || len(book.GetSheetList()) == 0 {
		return notWorkbook()
	}
	f.notation.ownFormat = true
	search := headerSearch{choices: choices}
	var start string
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		if f.header != nil {
			f.warnings.add(note{text: "sheet " + excerpt(name) + " is not imported, as only one sheet is"})
		} else if err := f.readSheet(book, name, &search, &start); err != nil {
			return err
		}
	}
	if f.header == nil {
		return search.failure(start)
	}
	return nil
}

func notWorkbook() error {
	return refuse("the file is a ZIP archive, but is damaged or is not an .xlsx workbook; save it as .xlsx or CSV")
}

// checkArchive bounds what a workbook unpacks to. It reads every part, as
// excelize would take a damaged sheet for a short one.
func checkArchive(packed []byte) error {
	tooLarge := refuse("the workbook is too large: the limits are %d MiB, %d MiB unpacked, and %d MiB of styles or of other parts "+
		"than its cells; save it as CSV", maxWorkbookBytes>>20, MaxBytes>>20, maxPartBytes>>20)
	if len(packed) > maxWorkbookBytes {
		return tooLarge
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return notWorkbook()
	}
	room := uint64(MaxBytes)
	for _, part := range archive.File {
		name := strings.ToLower(part.Name)
		hasCells := strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
		isPicture := path.Dir(name) == "xl/media"
		if part.UncompressedSize64 > room || part.UncompressedSize64 > maxPartBytes && !hasCells && !isPicture {
			return tooLarge
		}
		room -= part.UncompressedSize64
		content, err := part.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		if err != nil {
			return notWorkbook()
		}
	}
	return nil
}

// readSheet goes through a sheet twice at once. Texts are taken as they are
// shown, so that a SKU keeps the zeros that its format adds. Numbers and times
// are taken as they are stored, so that a format cannot round or reorder them.
// The sheet's first text goes to start.
func (f *File) readSheet(book *excelize.File, name string, search *headerSearch, start *string) error {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return notWorkbook()
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	var passes [2]*excelize.Rows
	for i := range passes {
		rows, err := book.Rows(name)
		if err != nil {
			return notWorkbook()
		}
		defer rows.Close()
		passes[i] = rows
	}
	for line := 1; passes[0].Next() && passes[1].Next() && (f.header != nil || line <= headLines); line++ {
		shown, shownErr := passes[0].Columns()
		stored, storedErr := passes[1].Columns(excelize.Options{RawCellValue: true})
		var err error
		switch {
		case shownErr != nil || storedErr != nil:
			err = notWorkbook()
		case !slices.ContainsFunc(stored, hasText):
		case f.header != nil:
			err = f.add(line, f.header.cellsOf(shown, stored, from1904))
		default:
			if h := search.try(line, shown); h != nil {
				err = f.begin(h)
			} else if *start == "" {
				*start = strings.Join(shown, ",")
			}
		}
		if err != nil {
			return err
		}
	}
	if passes[0].Error() != nil {
		return notWorkbook()
	}
	return nil
}

func (h *header) cellsOf(shown, stored []string, from1904 bool) []string {
	cells := make([]string, len(h.headings))
	copy(cells, shown)
	restore := func(positions []int, kind kind) {
		for _, position := range positions {
			if position < len(stored) && cells[position] != stored[position] {
				cells[position] = valueOf(cells[position], stored[position], kind, from1904)
			}
		}
	}
	for field, positions := range h.places {
		restore(positions, columns[field].kind)
	}
	for _, shelf := range h.shelves {
		restore(shelf.places, numberKind)
	}
	return cells
}

// valueOf is given a cell that is not shown as it is stored. A workbook counts its
// days from 1900 or from 1904.
func valueOf(shown, stored string, kind kind, from1904 bool) string {
	number, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil, kind == textKind && !scientific.MatchString(shown):
		return shown
	case kind == timeKind:
		if at, err := excelize.ExcelDateToTime(number, from1904); err == nil {
			return at.Format(time.DateTime)
		}
	case kind == textKind && number >= 1e15:
		return shown // its last digits are lost, so it is refused as rounded
	}
	// A spreadsheet keeps 15 digits, so the rest of 19.899999999999999 is noise.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	return strconv.FormatFloat(number, 'f', -1, 64)
}
