package catalog_test

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

func read(t *testing.T, text, encoding string) (*catalog.File, []rules.ProductUpdate) {
	t.Helper()
	file, err := catalog.Read(strings.NewReader(text), catalog.Options{Encoding: encoding})
	if err != nil {
		t.Fatal(err)
	}
	return file, updates(file)
}

func updates(file *catalog.File) (all []rules.ProductUpdate) {
	for chunk := range file.Chunks(2) {
		for _, row := range chunk {
			all = append(all, row.ProductUpdate)
		}
	}
	return all
}

func TestSpreadsheetFormsGiveTheSameCatalogue(t *testing.T) {
	want := []rules.ProductUpdate{
		{SKU: "007a", Name: wire.Set("Café"), UnitPrice: wire.Set[rules.Price](8500), OnHand: wire.Set[int64](1200)},
		{SKU: "007A", Name: wire.Set("Pan"), UnitPrice: wire.Set[rules.Price](1250_0000), OnHand: wire.Set[int64](0)},
	}
	const header, rows = "sku,name,unit_price,on_hand\n", "007a,Café,0.85,1200\n007A,Pan,1250,0\n"
	const clean = header + rows
	var utf16 []byte
	for _, r := range "\ufeff" + strings.ReplaceAll(clean, ",", "\t") {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"UTF-16 with tabs": string(utf16),
		"pipes":            strings.ReplaceAll(clean, ",", "|"),
		"padding":          strings.ReplaceAll(clean, ",", " ,\u00a0"),
		"titles":           "\"Spring\" list; SKU\nsku\n\n,,,\n" + clean,
		"empty rows":       header + "\n,,,\n \n" + rows + ",,,\n\n",
		"empty columns":    "," + strings.ReplaceAll(strings.TrimSpace(clean), "\n", ",,\n,"),
		"aliases":          "Stock Code,TITLE,\"Price\n(EUR)\",Qty.\n" + rows,
		"German":           "sep=;\nsku;name;price;qty\n007a;Café;0,85 €;1.200\n007A;Pan;1.250 €;0\n",
		"French":           "sku;name;price;qty\n007a;Café;0,85;1\u202f200\n007A;Pan;1 250,00;0,00\n",
		"American":         header + "007a,Café,$.85,\"1,200\"\n007A,Pan,\"$1,250\",0.0\n",
		"full-width":       header + "007a,Café,０．８５,１２００\n007A,Pan,￥１，２５０,０\n",
		"quoted commas":    header + "007a,Café,\"0,850000\",1200\n007A,Pan,1.250,0\n",
	} {
		t.Run(name, func(t *testing.T) {
			if file, got := read(t, text, ""); !reflect.DeepEqual(got, want) || file.Len() != 2 || len(file.IgnoredColumns()) != 0 {
				t.Errorf("got %+v, ignoring %q", got, file.IgnoredColumns())
			}
		})
	}
}

func TestOnlyGivenCellsAreUpdated(t *testing.T) {
	file, got := read(t, "title,Name,colour,stock,SKU,sale start\nx,'Tis,red,,A,2030/11/28 10:00 +09:00\nx,,red,5,B,\n", "")
	want := []rules.ProductUpdate{
		{SKU: "A", Name: wire.Set("'Tis"), ProductUpdate: wire.ProductUpdate{SaleStartsAt: wire.Set(time.Date(2030, 11, 28, 1, 0, 0, 0, time.UTC))}},
		{SKU: "B", OnHand: wire.Set[int64](5)},
	}
	if !reflect.DeepEqual(got, want) || !slices.Equal(file.IgnoredColumns(), []string{"title", "colour"}) {
		t.Errorf("got %+v, ignoring %q", got, file.IgnoredColumns())
	}
}

func TestNamedEncoding(t *testing.T) {
	if _, got := read(t, "sku,name\nA,\x8c\x43\x89\xba\n", "Shift_JIS"); got[0].Name.Value != "靴下" {
		t.Errorf("got %q", got[0].Name.Value)
	}
	for encoding, want := range map[string]string{"Shift_JIS": "line 2, column 2", "klingon": `"klingon" is unknown`} {
		_, err := catalog.Read(strings.NewReader("sku,name\nA,\x81\n"), catalog.Options{Encoding: encoding})
		wantRefusal(t, err, want)
	}
}

func TestChunksKeepLinesAndRepeat(t *testing.T) {
	file, _ := read(t, "Title\n\nsku,qty,note\nA,1,\"two\nlines\"\n\nB,2,\nC,3,\n", "")
	for range 2 {
		var lines [][]int
		for _, chunk := range slices.Collect(file.Chunks(2)) {
			lines = append(lines, []int{chunk[0].Line, chunk[len(chunk)-1].Line})
		}
		if want := [][]int{{4, 7}, {8, 8}}; !reflect.DeepEqual(lines, want) {
			t.Errorf("chunks span lines %v, want %v", lines, want)
		}
	}
}

func wantRefusal(t *testing.T, err error, detail string) {
	t.Helper()
	if problem, ok := errors.AsType[*cart.Problem](err); !ok || problem.Code != "invalid_import" || !strings.Contains(problem.Detail, detail) {
		t.Errorf("got %v, want invalid_import with %q", err, detail)
	}
}

var refusals = []struct{ text, detail string }{
	{" \n", "the file is empty"},
	{"A,Pan,1,2\n", "no header with a sku column"},
	{"sku,colour\nA,red\n", "nothing to import beside sku"},
	{"sku,qty,stock\nA,1,2\n", `line 1, column 3: "stock" and "qty" in column 2 both mean on_hand`},
	{"Title\nsku,qty\nA,1\nB,1\n A,2\n", `line 5, column 1: sku "A" is also on line 3`},
	{"sku,qty\n01,1\n'01,2\n", `line 3, column 1: sku "01" is also on line 2`},
	{"qty,sku\n1,\n", "line 2, column 2: sku is required"},
	{"sku,qty\n4.00638E+12,1\n", "a spreadsheet has rounded"},
	{"sku,qty\nA,-1\n", `line 2, column 2: on_hand "-1" is negative`},
	{"sku,qty\nA,1.5\n", "is not a whole number"},
	{"sku,qty\nA,+5\n", "is not a number"},
	{"sku,qty\nA,N/A\n", "is not a number"},
	{"sku,qty\nA,9223372036854775808\n", "is too large"},
	{"sku,qty\nA,1.000\n", "could be 1 or 1000"},
	{"sku,per_user_limit\nA,0\n", "line 2, column 2: per_user_limit must be"},
	{"sku;price\nA;1.234\n", "could be 1.234 or 1234"},
	{"sku,price\nA,\"1,234\"\n", "could be 1234 or 1.234"},
	{"sku;price\nA;1.5\nB;1,5\nC;1,234\n", "line 4, column 2"},
	{"sku,price\nA,0.12345\n", "at most 14 digits before the point and 4 after"},
	{"sku,price\nA,$1\nB,€1\n", "line 3, column 2"},
	{"sku,price\nA,1.99E+01\n", "scientific notation"},
	{"sku,price\nA,50¢\n", "is not a number"},
	{"sku,price\nA,1,25\n", `line 2, column 3: "25" is past the header's 2 columns`},
	{"sku,price,qty\nA,5\n", "line 2, column 3: the row ends after 2"},
	{"sku,name\nA,12\" pan\n", "line 2, column 2: a double quote"},
	{"sku,qty,note\nA,1,\"open\nB,2,\n", "line 2, column 3: a double quote"},
	{"sku,name\nA,\"two\nlines\"\n", "line 2, column 2: name contains a control character"},
	{"sku,name\nA,Caf\xe9\n", "line 2, column 2: name has bytes that are not text"},
	{"sku,sale_ends_at\nA,01/02/2030\n", "order of day and month"},
	{"sku,sale_ends_at\nA,2030-01-02 10:00\n", "has no time zone"},
	{"sku,sale_ends_at\nA,2030-02-30T10:00:00Z\n", "is not a date and time"},
	{"sku,qty\n" + strings.Repeat("A,x\n", 13), "line 11, column 2: on_hand \"x\" is not a number; leave the cell empty to keep the present value\nand 3 more"},
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, refusal := range refusals {
		_, err := catalog.Read(strings.NewReader(refusal.text), catalog.Options{})
		wantRefusal(t, err, refusal.detail)
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestLimits(t *testing.T) {
	for text, detail := range map[string]string{
		strings.Repeat(",", 1000):                   "the row after line 1 is longer than",
		strings.Repeat("A,,\n", 1000):               fmt.Sprintf("the limit is %d products", catalog.MaxRows),
		"A,," + strings.Repeat("x", 100_000) + "\n": "passes the limit of 128 MiB",
	} {
		_, err := catalog.Read(io.MultiReader(strings.NewReader("sku,qty,note\n"), &endless{text: text}), catalog.Options{})
		wantRefusal(t, err, detail)
	}
}

func TestABrokenUploadIsNotAShortFile(t *testing.T) {
	for _, rows := range []int{1, 50_000} {
		start := strings.NewReader("sku,qty\n" + strings.Repeat("A,1\n", rows))
		_, err := catalog.Read(io.MultiReader(start, iotest.ErrReader(io.ErrUnexpectedEOF)), catalog.Options{})
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("after %d rows: got %v", rows, err)
		}
	}
}
