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

	"cartq/pkg/wire"
	"cartq/storedproc/catalog"
)

func TestSpreadsheetFormsGiveTheSameCatalogue(t *testing.T) {
	const header, rows = "sku,name,unit_price,on_hand\n", "007a,Café,0.85,1200\n007A,Pan,1250,0\n"
	const clean = header + rows
	var utf16 []byte
	for _, r := range "\ufeff" + strings.ReplaceAll(clean, ",", "\t") {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	for name, text := range map[string]string{
		"clean":                clean,
		"BOM and CRLF":         "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(clean, "\n", "\r"),
		"CR, and LF in a cell": strings.ReplaceAll(clean, "\n", "\r") + "\"\n\",,,\r",
		"no last line end":     strings.TrimSpace(clean),
		"UTF-16 with tabs":     string(utf16),
		"pipes":                strings.ReplaceAll(clean, ",", "|"),
		"padding":              strings.ReplaceAll(clean, ",", " ,\u00a0"),
		"titles":               "\"Spring\" list; SKU\nsku\n\n,,,\n" + clean,
		"empty rows":           header + "\n,,,\n \n" + rows + ",,,\n\n",
		"empty columns":        "," + strings.ReplaceAll(strings.TrimSpace(clean), "\n", ",,\n,"),
		"aliases":              "Stock Code,TITLE,\"Price\n(EUR)\",Qty.\n" + rows,
		"German":               "sep=;\nsku;name;price;qty\n007a;Café;0,85 €;1.200\n007A;Pan;1.250 €;0\n",
		"French":               "sku;name;price;qty\n007a;Café;0,85;1\u202f200\n007A;Pan;1 250,00;0,00\n",
		"American":             header + "007a,Café,$.85,\"1,200\"\n007A,Pan,\"$1,250\",0.0\n",
		"full-width":           header + "007a,Café,０．８５,１２００\n007A,Pan,￥１，２５０,０\n",
		"quoted commas":        header + "007a,Café,\"0,850000\",1200\n007A,Pan,1.250,0\n",
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, text)
			got.wantRows(t, "007A|Pan|1250.00|0", "007a|Café|0.85|1200")
			if len(got.IgnoredColumns)+len(got.Warnings)+got.Skipped > 0 {
				t.Errorf("got %+v", got.ImportResult)
			}
		})
	}
}

func TestOnlyGivenCellsAreUpdated(t *testing.T) {
	got := read(t, "title,Name,colour,stock,SKU,sale start\nx,'Tis,red,,A,2030/11/28 10:00 +09:00\nx,,red,5,B,\n")
	got.wantRows(t, "A|'Tis||", "B|||5")
	if got.rows[0].SaleStartsAt != wire.Set(time.Date(2030, 11, 28, 1, 0, 0, 0, time.UTC)) || got.rows[1].SaleStartsAt.Given ||
		got.rows[1].Name.Given || !slices.Equal(got.IgnoredColumns, []string{"title", "colour"}) {
		t.Errorf("got %+v, ignoring %q", got.rows, got.IgnoredColumns)
	}
}

func TestAnApostropheBeforeANumberIsDropped(t *testing.T) {
	read(t, "sku,qty\n'25970,'3\n").wantRows(t, "25970|||3")
}

func TestYenHaveNoDecimals(t *testing.T) {
	for _, price := range []string{"￥4,980", "¥4,980", "4,980円", `\4,980`, "4,980 JPY", "JPY 4.980", "₩4,980"} {
		read(t, "sku,price\nA,\""+price+"\"\n").wantRows(t, "A||4980.00|")
	}
	read(t, "sku;Price (JPY)\nA;4,980\n").wantRows(t, "A||4980.00|")
}

func TestRowsOfOneProductsLocationsAreJoined(t *testing.T) {
	read(t, "sku,name,price,location,qty\nA,,2,North,1\nB,,,,3\nA,Pan,2,South,2\n").wantRows(t, "A|Pan|2.00|North 1, South 2", "B|||3")
}

func TestNamedEncoding(t *testing.T) {
	shop(nil).read(t, "sku,name\nA,\x8c\x43\x89\xba\n", catalog.Options{Encoding: "Shift_JIS"}).wantRows(t, "A|靴下||")
	for encoding, want := range map[string]string{"Shift_JIS": "line 2, column 2", "klingon": `"klingon" is unknown`} {
		_, err := shop(nil).try("sku,name\nA,\x81\n", catalog.Options{Encoding: encoding})
		wantRefusal(t, err, want)
	}
}

func TestBytesThatAreNotTextGetAHintAndNoEscapes(t *testing.T) {
	for text, hint := range map[string]string{
		fixture(t, "ec-cube.csv"):             "the file is not UTF-8",
		"sku,name\nA,Caf\xe9\n":               "--encoding windows-1252",
		"\xd0\xcf\x11\xe0\x00\x00":            "save an .xls",
		"s\x00k\x00u\x00,\x00q\x00t\x00y\x00": "UTF-16",
	} {
		_, err := shop(nil).try(text, catalog.Options{})
		if wantRefusal(t, err, hint); err != nil && strings.Contains(err.Error(), `\x`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestChunksAreInSKUOrderKeepLinesAndRepeat(t *testing.T) {
	file, err := catalog.Read(strings.NewReader("Title\n\nsku,qty,note\nC,1,\"two\nlines\"\n\nA,2,\nB,3,\n"), catalog.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		var lines [][]int
		for _, chunk := range slices.Collect(file.Chunks(2)) {
			lines = append(lines, []int{chunk[0].Line, chunk[len(chunk)-1].Line})
		}
		if want := [][]int{{7, 8}, {4, 4}}; !reflect.DeepEqual(lines, want) {
			t.Errorf("chunks span lines %v, want %v", lines, want)
		}
	}
}

func manyLocations(n int) string {
	text := "sku,location,qty\n"
	for i := range n {
		text += fmt.Sprintf("A,L%d,1\n", i)
	}
	return text
}

var refusals = []struct{ text, detail string }{
	{" \n", "the file is empty"},
	{"A,Pan,1,2\n", "no header with a sku column"},
	{"sku,colour\nA,red\n", "nothing to import beside sku"},
	{"sku,qty,stock\nA,1,2\n", `line 1, column 3: "stock" and "qty" in column 2 both mean on_hand`},
	{"Title\nsku,qty\nA,1\nB,1\n A,2\n", `line 5, column 1: sku "A" is also on line 3`},
	{"sku,qty\n01,1\n'01,2\n", `line 3, column 1: sku "01" is also on line 2`},
	{"sku,location,qty\nA,North,1\nA,South,1\nA,South,2\n", `line 4, column 1: sku "A" is also on line 3`},
	{"sku,location,qty\nA,North,1\nA,,1\n", `sku "A" is also on line 2`},
	{"sku,location,price\nA,North,1\nA,South,2\n", `line 3, column 3: unit_price "2" differs from "1" on line 2`},
	{"sku,location,qty\nA,North,1\nA,NORTH,1\n", `sku "A" is also on line 2`},
	{"Variant SKU,Variant Inventory Qty\nA,--\n", "is not a number"},
	{manyLocations(101), "line 102: sku \"A\" has more than 100 locations"},
	{"sku,withdrawn\nA,maybe\n", "is not true or false"},
	{"sku,price,sale price,sale end\nA,2,1,3/10/30\n", "by the order of day and month"},
	{"sku,price,sale price,sale end\nA,2,1,soon\n", "is not a date"},
	{"sku,price\nA,1 GBP\nB,1 EUR\n", "is not in GBP"},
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
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, refusal := range refusals {
		_, err := shop(nil).try(refusal.text, catalog.Options{})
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
