package inventory_test

import (
	"io"
	"strings"
	"testing"

	"cartq/pkg/client"
)

func TestAStalledUploadHoldsUpNoOtherImport(t *testing.T) {
	v := onSQLite(t)
	stalled, upload := io.Pipe()
	finished := make(chan error, 1)
	go func() {
		_, err := v.api().Import(t.Context(), stalled, client.ImportOptions{})
		finished <- err
	}()
	// A write to a pipe returns once the server has read it.
	must(io.WriteString(upload, "sku,name,unit_price\nSLOW,Slow,"))(t)

	_, err := v.api().Import(t.Context(), strings.NewReader("sku,name,unit_price\nQUICK,Quick,1\n"), client.ImportOptions{})
	must(io.WriteString(upload, "2\n"))(t)
	check(t, upload.Close())
	check(t, err)
	check(t, <-finished)
	v.want("the price of the late product", must(v.api().Product(t.Context(), "SLOW"))(t).UnitPrice, "2.00")
}
