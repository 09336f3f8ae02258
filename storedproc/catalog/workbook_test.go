package catalog_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"cartq/storedproc/catalog"
)

// longNumber is stored as a number, the way that Excel writes it.
const longNumber = "1.23456789012345E+17"

// workbook has a cover sheet, and then the rows under a title. formats has a number format by column.
func workbook(t *testing.T, formats map[string]string, rows ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	_, stockErr := book.NewSheet("Stock")
	_, notesErr := book.NewSheet("Notes")
	err := errors.Join(stockErr, notesErr, book.SetCellStr("Sheet1", "A1", "Cover"), book.SetCellStr("Stock", "A1", "Spring"))
	for column, format := range formats {
		style, styleErr := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		err = errors.Join(err, styleErr, book.SetColStyle("Stock", column, style))
	}
	for i, row := range rows {
		start, _ := excelize.CoordinatesToCellName(1, i+3)
		err = errors.Join(err, book.SetSheetRow("Stock", start, &row))
		if len(row) > 0 && row[0] == longNumber {
			err = errors.Join(err, book.SetCellDefault("Stock", start, longNumber))
		}
	}
	var out strings.Builder
	if err := errors.Join(err, book.Write(&out)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAWorkbookGivesTextsAsShownAndNumbersAsStored(t *testing.T) {
	const june14, june16 = 47648, 47650
	got := read(t, workbook(t, map[string]string{"A": "00000", "C": `#,##0 "€"`, "D": "#,##0", "F": "dd/mm/yy"},
		[]any{"SKU", "Name", "Price", "Qty", "Sale price", "Sale end"},
		[]any{731, "Pan", 19.900000000000002, 1200, 5, june14},
		nil,
		[]any{4006381333931, "Pot", 1.234},
		[]any{"A", "Lid", 3, 0, 2, june16},
	))
	got.wantRows(t, "00731|Pan|19.90|1200", "4006381333931|Pot|1.234|", "A|Lid|2.00|0")
	got.wantWarnings(t, `sheet "Notes" is not imported`, `line 7: the sale price of sku "A" ends 2030-06-16`)
}

func archive(t *testing.T, name string, size int64) string {
	t.Helper()
	var out bytes.Buffer
	packer := zip.NewWriter(&out)
	packer.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	part, err := packer.Create(name)
	if err == nil {
		_, err = io.CopyN(part, &endless{text: strings.Repeat(" ", 1<<15)}, size)
	}
	if err := errors.Join(err, packer.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWorkbooksThatAreRefused(t *testing.T) {
	whole := workbook(t, nil, []any{"sku", "qty"}, []any{"A", 1})
	damaged := []byte(whole)
	damaged[strings.Index(whole, "sheet2.xml")+60] ^= 0xff
	for _, test := range []struct{ text, detail string }{
		{whole[:len(whole)/2], "is damaged"},
		{string(damaged), "is damaged"},
		{archive(t, "content.xml", 10), "is not an .xlsx workbook"},
		{archive(t, "xl/worksheets/sheet1.xml", catalog.MaxBytes+1), "128 MiB unpacked"},
		{archive(t, "xl/styles.xml", 5<<20), "4 MiB of styles"},
		{workbook(t, nil, []any{"a", "b"}), "no header with a sku column"},
		{workbook(t, nil, []any{"sku", "qty"}, []any{longNumber, 1}), "a spreadsheet has rounded"},
		{workbook(t, map[string]string{"B": "yyyy-mm-dd"}, []any{"sku", "sale_starts_at"}, []any{"A", 47648.5}), "line 4, column 2: sale_starts_at \"2030-06-14 12:00:00\" has no time zone"},
	} {
		_, err := shop(nil).try(test.text, catalog.Options{})
		wantRefusal(t, err, test.detail)
	}
}
