package catalog_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

var now = time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)

// shop stands for the catalogue that a file is tried against. A nil one has every SKU.
type shop map[string]*rules.Product

func (s shop) product(sku string) *rules.Product {
	if s == nil {
		return &rules.Product{SKU: sku}
	}
	return s[sku]
}

type outcome struct {
	wire.ImportResult
	rows   []catalog.Row
	report *catalog.Report
}

// try is a dry run.
func (s shop) try(text string, options catalog.Options) (o outcome, err error) {
	options.Now = now
	file, err := catalog.Read(strings.NewReader(text), options)
	if err != nil {
		return o, err
	}
	o.report, o.rows = file.NewReport(true), slices.Concat(slices.Collect(file.Chunks(2))...)
	for i := range o.rows {
		verdict := o.rows[i].Judge(s.product(o.rows[i].SKU))
		o.report.Add(&verdict)
	}
	o.ImportResult = o.report.Result()
	return o, o.report.Refusal(false)
}

func (s shop) read(t *testing.T, text string, options catalog.Options) outcome {
	t.Helper()
	o, err := s.try(text, options)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func read(t *testing.T, text string, columns ...string) outcome {
	t.Helper()
	return shop(nil).read(t, text, catalog.Options{Columns: columns})
}

// wantRows takes each product as "sku|name|price|counts".
func (o outcome) wantRows(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, row := range o.rows {
		price, counts := "", []string{}
		if row.UnitPrice.Given {
			price = row.UnitPrice.Value.String()
		}
		for _, count := range row.Counts {
			counts = append(counts, strings.TrimSpace(fmt.Sprint(count.Location, " ", count.OnHand)))
		}
		got = append(got, strings.Join([]string{row.SKU, row.Name.Value, price, strings.Join(counts, ", ")}, "|"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// wantWarnings takes a part of each warning, in order.
func (o outcome) wantWarnings(t *testing.T, want ...string) {
	t.Helper()
	if !slices.EqualFunc(o.Warnings, want, strings.Contains) {
		t.Errorf("warned %q\nwant   %q", o.Warnings, want)
	}
}

func wantRefusal(t *testing.T, err error, detail string) {
	t.Helper()
	if problem, ok := errors.AsType[*cart.Problem](err); !ok || problem.Code != "invalid_import" || !strings.Contains(problem.Detail, detail) {
		t.Errorf("got %v, want invalid_import with %q", err, detail)
	}
}
