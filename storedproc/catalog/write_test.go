package catalog_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

func export(t testing.TB, products []rules.Product) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := catalog.NewWriter(&out)
	for _, product := range products {
		if err := writer.Write(&product); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// importInto applies the rows to a catalogue, and returns its products by SKU.
func importInto(t *testing.T, o outcome, products ...rules.Product) (all []rules.Product) {
	t.Helper()
	state := rules.NewState(rules.Scope{})
	for _, p := range products {
		state.Products[p.SKU] = &p
	}
	for _, row := range o.rows {
		verdict := row.Judge(state.Products[row.SKU])
		if err := verdict.Apply(state); err != nil {
			t.Fatal(err)
		}
	}
	for _, sku := range slices.Sorted(maps.Keys(state.Products)) {
		all = append(all, *state.Products[sku])
	}
	return all
}

func checkRoundTrip(t *testing.T, want []rules.Product) {
	t.Helper()
	text := export(t, want)
	slices.SortFunc(want, func(a, b rules.Product) int { return strings.Compare(a.SKU, b.SKU) })
	file, err := shop{}.try(string(text), catalog.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	if got := importInto(t, file); !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v\nfrom\n%s", got, want, text)
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		for _, cell := range record {
			if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(cell)); strings.ContainsRune("=+-@＝", first) {
				t.Fatalf("a spreadsheet would run %q", cell)
			}
		}
	}
}

func TestExportImportsBackUnchanged(t *testing.T) {
	pieces := []string{"'", "'", " ", "\u00a0", "\u3000", "=", "＝", "+", "-", "@", `"`, ",", ";", "|", "0", "00", "1", ".",
		"1.2E+11", "a", "A", "sku", "靴", "\ufeff", "\ufffd", `\.`}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := func() (s string) {
			for range 1 + random.IntN(4) {
				s += pieces[random.IntN(len(pieces))]
			}
			return s
		}
		var want []rules.Product
		seen := map[string]bool{}
		for range random.IntN(12) {
			product := rules.Product{SKU: text(), Name: text(), Stock: rules.Stock{OnHand: random.Int64N(rules.MaxOnHand) >> random.IntN(40)}}
			product.UnitPrice = rules.Price(random.Int64N(1e17) >> random.IntN(57) * 10).String()
			if random.IntN(2) == 0 {
				product.LimitGroup, product.PerUserLimit, product.HoldSeconds = text(), 1+random.Int64N(5000), 1+random.Int64N(5000)
				product.SaleStartsAt = time.UnixMilli(1 + random.Int64N(4e12)).UTC()
				product.SaleEndsAt, product.Withdrawn = product.SaleStartsAt.Add(time.Hour), true
			}
			if units := product.Stock.OnHand; random.IntN(3) == 0 {
				product.Stock.Locations = wire.NewLocations(map[string]int64{"=North": units / 3, "007": units - units/3, "Empty, for now": 0})
			}
			product.Stock = product.Stock.Balanced()
			if !seen[product.SKU] && cart.CheckNewName("sku", product.SKU) == nil && cart.CheckNewName("group", "x"+product.LimitGroup) == nil &&
				cart.CheckNewName("group", product.LimitGroup+"x") == nil {
				seen[product.SKU], want = true, append(want, product)
			}
		}
		checkRoundTrip(t, want)
	}
}

func TestExportGuardsWhatASpreadsheetWouldChange(t *testing.T) {
	for sku, cell := range map[string]string{
		"10002": "10002", "TEE-M": "TEE-M", "85123E": "85123E", "'Tis": "'Tis",
		"007": "'007", "4006381333931": "'4006381333931", "3-4": "'3-4", "12E3": "'12E3", "=1+1": "'=1+1", "'=1": "''=1", "'25970": "''25970",
	} {
		text := string(export(t, []rules.Product{{SKU: sku, Name: "Pan", UnitPrice: "19.90"}}))
		if want := "\n" + cell + ",Pan,19.90,0,,,,,,false,,0\n"; !strings.HasSuffix(text, want) {
			t.Errorf("got %q, want it to end %q", text, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Title\r\nSKU;Title;Price;Qty;sale_ends_at\r\n'007;\" a\";1.234,5 €;1.000;2030-01-02 10:00Z\r\n")
	for _, refusal := range refusals {
		f.Add(refusal.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := shop(nil).try(text, catalog.Options{})
		if err == nil {
			checkRoundTrip(t, importInto(t, file))
		} else if problem, ok := errors.AsType[*cart.Problem](err); !ok || !utf8.ValidString(problem.Detail) {
			t.Fatalf("not a problem that can be sent: %q", err)
		}
	})
}

// BenchmarkRead checks 830,000 products and goes through them once.
func BenchmarkRead(b *testing.B) {
	text := []byte("sku,name,unit_price,on_hand\n")
	for i := range 830_000 {
		text = fmt.Appendf(text, "SKU-%08d,\"Organic cotton crew-neck T-shirt, no. %d\",%d.90,%d\n", i, i, i%200, i%1000)
	}
	var before, after runtime.MemStats
	var file *catalog.File
	runtime.GC()
	runtime.ReadMemStats(&before)
	for b.Loop() {
		var err error
		if file, err = catalog.Read(bytes.NewReader(text), catalog.Options{}); err != nil {
			b.Fatal(err)
		}
		for range file.Chunks(1000) {
			continue
		}
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(after.HeapAlloc-before.HeapAlloc)/1e6, "MB-held")
	b.ReportMetric(float64(len(text))/1e6, "MB-file")
	runtime.KeepAlive(file)
	runtime.KeepAlive(text)
}
