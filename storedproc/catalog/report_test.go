package catalog_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"cartq/pkg/wire"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

func mugs(stock rules.Stock) shop {
	return shop{"MUG": {SKU: "MUG", Name: "Mug", UnitPrice: "9.00", Stock: stock.Balanced()}}
}

const faulty = "sku,name,price,qty,per_user_limit,expected_on_hand\n" +
	"Z,Zip,x,-1,0,\n" +
	"Y,Yarn\n" +
	"NEW,,2,1,,\n" +
	"GOOD,Good,1,1,,\n" +
	"MUG,,,20,,10\n" +
	"X,12\" pan,1,1,,\n" +
	"TWICE,One,1,1,,\n" +
	"TWICE,Two,1,1,,\n"

func TestEveryFaultIsReportedInOneRunAndCanBeSkipped(t *testing.T) {
	got, err := mugs(rules.Stock{OnHand: 7}).try(faulty, catalog.Options{})
	want := []string{
		`line 2, column 4: on_hand "-1" is negative`, `line 2, column 3: unit_price "x"`, "line 2, column 5: per_user_limit must",
		"line 3, column 3: the row ends", "line 4: name is required", `line 6: expected_on_hand is 10, but sku "MUG" now has 7`,
		"line 7, column 2: a double quote", `line 9, column 1: sku "TWICE" is also on line 8`,
	}
	if err == nil || !slices.EqualFunc(strings.Split(err.Error(), "\n"), want, strings.HasPrefix) {
		t.Errorf("got %v", err)
	}
	if err := got.report.Refusal(true); err != nil || got.Rows != 1 || got.Skipped != 7 || got.Invalid != 7 {
		t.Errorf("skipping them: %v, %+v", err, got.ImportResult)
	}
	got.wantWarnings(t, want...)
}

func TestAMissingPriceComesWithTheColumnThatMayHoldIt(t *testing.T) {
	_, err := shop{}.try("sku,name,Retail price\nA,Pan,2\n", catalog.Options{})
	wantRefusal(t, err, `note: looks like a price but is not imported: "Retail price"`)
}

func TestRowsThatAnOpenQuoteSwallowedAreNotSkippedQuietly(t *testing.T) {
	got, _ := shop(nil).try("sku,qty,note\nA,x,\nB,1,\"open\nC,2,\n", catalog.Options{})
	wantRefusal(t, got.report.Refusal(true), "line 3, column 3: a double quote is stray or never closed")
}

func TestListsAreBoundedAndKeepTheFirstLines(t *testing.T) {
	bad, good := "sku,qty\n", "sku,name,price\n"
	for i := range 2500 {
		bad += fmt.Sprintf("%d,x\n", 9999-i)
		good += fmt.Sprintf("%d,Pan,1\n", i)
	}
	_, err := shop(nil).try(bad, catalog.Options{})
	if lines := strings.Split(err.Error(), "\n"); len(lines) != 1001 || !strings.HasPrefix(lines[999], "line 1001,") || lines[1000] != "and 1500 more" {
		t.Errorf("got %d lines, the last %q", len(lines), lines[len(lines)-2:])
	}
	got := mugs(rules.Stock{}).read(t, good+"MUG,Mug,8\n", catalog.Options{})
	if len(got.Changes) != 1000 || got.ChangesOmitted != 4001 || got.Changes[0].SKU != "MUG" {
		t.Errorf("got %d changes from %+v, and %d omitted", len(got.Changes), got.Changes[0], got.ChangesOmitted)
	}
}

func TestACountFromAnExportIsConditional(t *testing.T) {
	for cells, to := range map[string]string{"10,10": "", "20,7": "20", "7,10": "", "20,": "20"} {
		got := mugs(rules.Stock{OnHand: 7}).read(t, "sku,on_hand,expected_on_hand\nMUG,"+cells+"\n", catalog.Options{})
		var want []wire.ImportChange
		if to != "" {
			want = append(want, wire.ImportChange{SKU: "MUG", Field: "on_hand", From: "7", To: to})
		}
		if !slices.Equal(got.Changes, want) {
			t.Errorf("%s changes %+v", cells, got.Changes)
		}
	}
}

func TestCountsByLocation(t *testing.T) {
	type units = map[string]int64
	const header = "sku,location,on_hand,expected_on_hand\n"
	two := units{"North": 6, "South": 4}
	for _, test := range []struct {
		rows          string
		before, after units
	}{
		{"MUG,NORTH,1,\nMUG,East,2,\n", two, units{"North": 1, "South": 4, "East": 2}},
		{"MUG,North,9,9\nMUG,South,5,4\n", two, units{"North": 6, "South": 5}},
		{"MUG,,10,\n", two, two},
		{"MUG,,12,12\n", two, two},
		{"MUG,,3,10\n", units{"North": 10}, units{"North": 3}},
		{"MUG,North,7,\nMUG,South,5,\n", nil, units{"North": 7, "South": 5}},
		{"MUG,South,4,\nMUG,North,12,12\n", nil, units{"North": 10, "South": 4}},
	} {
		stocked := mugs(rules.Stock{OnHand: 10, Locations: wire.NewLocations(test.before)})
		got := importInto(t, stocked.read(t, header+test.rows, catalog.Options{}), *stocked["MUG"])[0].Stock.Locations.Units()
		if !maps.Equal(got, test.after) {
			t.Errorf("%q leaves %v, want %v", test.rows, got, test.after)
		}
	}
	stocked := mugs(rules.Stock{OnHand: 10, Locations: wire.NewLocations(two)})
	for rows, detail := range map[string]string{"MUG,,3,\n": `line 2: location is required, as sku "MUG" has several`, "MUG,South,8,5\n": `is 5, but sku "MUG" now has 4`} {
		_, err := stocked.try(header+rows, catalog.Options{})
		wantRefusal(t, err, detail)
	}
	want := []wire.ImportChange{{SKU: "MUG", Field: "on_hand", Location: "South", From: "4", To: "5"}}
	if got := stocked.read(t, header+"MUG,North,6,\nMUG,south,5,\n", catalog.Options{}).Changes; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestADryRunShowsChangesAndWhatShoppersWouldLose(t *testing.T) {
	busy := mugs(rules.Stock{OnHand: 10, Held: 5, Paid: 2})
	got := busy.read(t, "sku,name,price,qty\nMUG,Mug,9.5,4\nCUP,Cup,3,0\n", catalog.Options{})
	if want := []wire.ImportChange{
		{SKU: "MUG", Field: "unit_price", From: "9.00", To: "9.50"}, {SKU: "MUG", Field: "on_hand", From: "10", To: "4"},
		{SKU: "CUP", Field: "name", To: "Cup"}, {SKU: "CUP", Field: "unit_price", To: "3.00"},
	}; !slices.Equal(got.Changes, want) {
		t.Errorf("got %+v", got.Changes)
	}
	got.wantWarnings(t, `line 2: the count of sku "MUG" would release 3 of the 5 units held in carts`)
	busy.read(t, "sku,qty\nMUG,7\n", catalog.Options{}).wantWarnings(t)
	busy.read(t, "sku,qty\nMUG,1\n", catalog.Options{}).wantWarnings(t, "would release 5 of the 5", "is 1, but 2 units are in orders")
	busy.read(t, "sku,withdrawn\nMUG,TRUE\n", catalog.Options{}).wantWarnings(t, `withdrawing sku "MUG" would release 5 of the 5`)
}
