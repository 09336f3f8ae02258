package catalog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cartq/storedproc/catalog"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPlatformExports(t *testing.T) {
	stocked := shop{"25970": {SKU: "25970"}}
	for _, test := range []struct {
		file, layout, encoding string
		shop                   shop
		skipped                int
		rows, warnings         []string
	}{{
		file: "shopify-products.csv", layout: "Shopify products", skipped: 2,
		rows:     []string{"00418|Milk jug|14.50|9", "25970|Linen apron - Short / Sand|32.00|4", "APRON-L|Linen apron - Long / Sand|36.00|0"},
		warnings: []string{`a price but is not imported: "Variant Compare At Price"`, `line 4: sku "APRON-L" has a count of "-2"`, "line 7: skipped, as it has no sku"},
	}, {
		file: "shopify-products-new.csv", layout: "Shopify products",
		rows: []string{"APRON-L|Linen apron - Long|36.00|2", "APRON-S|Linen apron - Short|32.00|4", "JUG|Milk jug|14.50|9"},
	}, {
		file: "shopify-inventory.csv", layout: "Shopify inventory", shop: stocked, skipped: 1, rows: []string{"25970|||Quay 7, Mill 5"},
	}, {
		file: "shopify-inventory-old.csv", layout: "Shopify inventory", shop: stocked, skipped: 1, rows: []string{"25970|||Quay 7, Mill 5"},
	}, {
		file: "woocommerce.csv", layout: "WooCommerce", skipped: 2,
		rows:     []string{"beanie-blue|Beanie - Blue|20.00|", "beanie-red|Beanie - Red|16.00|3", "glove|Glove|9.00|0", "sock|Sock|4.00|8"},
		warnings: []string{`"beanie-blue" has no count, and cannot be sold`, `count of "-1"`, "starts 2030-07-01", "ends 2030-06-15"},
	}, {
		file: "woocommerce-german.csv", layout: "WooCommerce", skipped: 1, rows: []string{"muetze-rot|Mütze - Rot|15.90|3"},
	}, {
		file: "magento.csv", layout: "Magento", skipped: 3,
		rows: []string{"LADLE|Ladle|15.00|2", "SIEVE|Sieve|8.00|1", "WHISK|Wire whisk|9.00|6"},
	}, {
		file: "magento-1.csv", layout: "Magento", skipped: 2, rows: []string{"WHISK|Wire whisk|12.00|6"},
	}, {
		file: "square.csv", layout: "Square",
		rows:     []string{"CANDLE|Candle|4.00|Quay 0", "VASE-S|Vase - Small|18.20|Quay 8", "VASE-T|Vase - Tall|24.00|Quay 6, Mill Lane 1"},
		warnings: []string{`count of "-3"`},
	}, {
		file: "medusa.csv", layout: "Medusa", rows: []string{"PIN|Enamel pin|4.00|40", "TOTE-L|Canvas tote - Large|19.50|10"},
	}, {
		file: "ec-cube.csv", layout: "EC-CUBE", encoding: "Shift_JIS", skipped: 1,
		rows:     []string{"CT-01|茶托|880.00|1200", "KS-01|急須 - 黒|5940.00|7"},
		warnings: []string{`stock but is not imported: "在庫数無制限フラグ"`, `a price but is not imported: "通常価格"`, `a limit but is not imported: "販売制限数"`},
	}, {
		file: "merchant-feed.tsv", layout: "merchant feed",
		rows:     []string{`PAN-12|12" pan|27.00|`, `POT|"Big" pot|1045.00|`},
		warnings: []string{"the file has no count, so its new products (2) cannot be sold", "ends 2030-06-30"},
	}} {
		t.Run(test.file, func(t *testing.T) {
			if test.shop == nil {
				test.shop = shop{}
			}
			got := test.shop.read(t, fixture(t, test.file), catalog.Options{Encoding: test.encoding})
			got.wantRows(t, test.rows...)
			got.wantWarnings(t, test.warnings...)
			if got.Layout != test.layout || got.Skipped != test.skipped {
				t.Errorf("took it for %q, and skipped %d rows", got.Layout, got.Skipped)
			}
		})
	}
}

func TestPricesInTwoCurrenciesNeedAChoice(t *testing.T) {
	text := strings.ReplaceAll(fixture(t, "medusa.csv"), ";\n", ";22\n")
	_, err := shop{}.try(text, catalog.Options{})
	wantRefusal(t, err, `both mean unit_price; remove one, or choose with --column "unit_price=Price EUR"`)
	read(t, text, "unit_price=Price NA [USD]").wantRows(t, "PIN|Enamel pin|22.00|40", "TOTE-L|Canvas tote - Large|22.00|10")
}

func TestAnIDIsNotTheSKUBesideAProductCode(t *testing.T) {
	read(t, "id,Product code,price,link\n1,PAN,2,x\n").wantRows(t, "PAN||2.00|")
}

func TestChosenColumns(t *testing.T) {
	const text = "Art.,Name,Price,Sale price,Qty,Shelf\nA,Pan,10,8,1,2\n"
	read(t, text, "sku=art").wantRows(t, "A|Pan|8.00|1")
	read(t, text, "sku=Art.", "on_hand=Shelf", "unit_price=Price").wantRows(t, "A|Pan|10.00|2")
	read(t, text, "sku=Name", "name=Name", "on_hand=", "unit_price=").wantRows(t, "Pan|Pan||")
	for choices, detail := range map[string]string{
		"sku=Code":            `the header has no "Code" to take as sku`,
		"sku=Art.;name=Label": `the header has no "Label" to take as name`,
		"name=Name":           `has no sku column; name it with --column "sku=Heading"`,
		"colour=Name":         "must be like sku=Heading",
		"sku":                 "must be like sku=Heading",
		"sku=Art.;sku=Name":   "two headings for sku",
	} {
		_, err := shop{}.try(text, catalog.Options{Columns: strings.Split(choices, ";")})
		wantRefusal(t, err, detail)
	}
}

func TestASalePriceCountsOnlyWhileItIsTheLowerAndInForce(t *testing.T) {
	for cells, price := range map[string]string{
		"8,,": "8.00", "12,,": "10.00", "0,,": "10.00", "8,2030-06-15,2030-06-15": "8.00", "8,2030-06-16,": "10.00", "8,,2030-06-14": "10.00",
		"8,,2030-06-15 11:00": "10.00", "8,,15.06.2030": "8.00", `8,,"6/15/30, 1:00 PM"`: "8.00", "8,2030-06-15T20:00+09:00,": "8.00", "8,1/2/29,": "8.00",
	} {
		got := read(t, "sku,price,sale price,sale start,sale end\nA,10,"+cells+"\n")
		if got.wantRows(t, "A||"+price+"|"); got.rows[0].SaleStartsAt.Given || t.Failed() {
			t.Fatalf("from %s", cells)
		}
	}
}

func TestUnusedColumnsThatLookImportantAreWarnedOf(t *testing.T) {
	read(t, "sku,unit_price,Colour,Units left,Sale price,Max per order,Launch date,Empty stock,\x8d\xdd\x8c\xc9\nA,1,red,5,2,3,soon,,4\n").wantWarnings(t,
		"column 9 is not used, and its heading has bytes that are not text",
		`stock but is not imported: "Units left"`, `a price but is not imported: "Sale price"`,
		`a limit but is not imported: "Max per order"`, `a time but is not imported: "Launch date"`)
}
