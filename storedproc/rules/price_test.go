package rules_test

import (
	"testing"

	"cartq/storedproc/rules"
)

func TestPrices(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0.00", "1500": "1500.00", "19.9": "19.90", "0.125": "0.125", "007.0001": "7.0001", "99999999999999.9999": "99999999999999.9999",
	} {
		if price, err := rules.ParsePrice(text); err != nil || price.String() != want {
			t.Errorf("ParsePrice(%q) = %v, %v; want %s", text, price, err, want)
		}
	}
	for _, text := range []string{"", ".5", "5.", "-1", "+1", "1e3", "1,5", " 1", "1.00001", "1.2.3", "1_0", "100000000000000"} {
		if price, err := rules.ParsePrice(text); err == nil {
			t.Errorf("ParsePrice(%q) = %v, want an error", text, price)
		}
	}
	dearest, _ := rules.ParsePrice("99999999999999.9999")
	if got := dearest.Times(1_000_000).String(); got != "99999999999999999900" {
		t.Errorf("the largest line comes to %s", got)
	}
}
