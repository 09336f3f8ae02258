package catalog

import (
	"bufio"
	"encoding/csv"
	"io"

	"cartq/storedproc/rules"
)

// Writer writes a catalogue that Read gives back unchanged, and in which a
// spreadsheet finds no formula.
type Writer struct {
	csv    *csv.Writer
	record []string
}

// NewWriter starts a file. Nothing reaches w before the first Write or Flush.
func NewWriter(w io.Writer) *Writer {
	// Both writes fit the buffer, which the csv.Writer adopts, so neither can fail.
	buffer := bufio.NewWriterSize(w, 32<<10)
	_, _ = buffer.WriteRune('\ufeff') // without it Excel does not read UTF-8
	writer := &Writer{csv: csv.NewWriter(buffer), record: columnNames()}
	_ = writer.csv.Write(writer.record)
	return writer
}

// Write adds a product.
func (w *Writer) Write(product rules.Product) error {
	for i := range columns {
		w.record[i] = columns[i].format(&product)
	}
	return w.csv.Write(w.record)
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}
