package webhook

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const goodSecret = "whsec_aGlkZGVuIGhpZGRlbiBoaWRkZW4gaGlk"

func TestBadSettingsAreRefusedWithoutBeingRepeated(t *testing.T) {
	var many []string
	for i := range maxURLs + 1 {
		many = append(many, fmt.Sprint("http://127.0.0.1/hidden", i))
	}
	for _, c := range []struct{ urls, secrets, types, cause string }{
		{"127.0.0.1/hidden", goodSecret, "", "number 1 is not an http"},
		{"http://127.0.0.1,http://user:hidden%zz@127.0.0.1/", goodSecret, "", "number 2 is not an http"},
		{"ftp://127.0.0.1/hidden", goodSecret, "", "not an http"},
		{"http://:80/hidden", goodSecret, "", "not an http"},
		{"http://127.0.0.1/hidden,http://a:b@127.0.0.1/hidden", goodSecret, "", "numbers 1 and 2"},
		{strings.Join(many, ","), goodSecret, "", "the limit is 16"},
		{"http://127.0.0.1/hidden", "", "", "needs --webhook-secret"},
		{"http://127.0.0.1", goodSecret + ",whsec_hidden!", "", "number 2 is not whsec_"},
		{"http://127.0.0.1", "whsec_hiddenAA", "", "at least 16 bytes"},
		{"http://127.0.0.1", strings.Repeat("hidden", 8), "", "is not whsec_"},
		{"http://127.0.0.1", goodSecret, "order_paid,order_piad", `"order_piad" matches none`},
	} {
		_, err := ParseSettings(strings.Split(c.urls, ","), strings.Split(c.secrets, ","), strings.Split(c.types, ","))
		if err == nil || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestTypesDefaultToOrdersAndPayments(t *testing.T) {
	byDefault, _ := ParseSettings(nil, nil, nil)
	if types := byDefault.types; !slices.Contains(types, "order_paid") || !slices.Contains(types, "payment_refused") || slices.Contains(types, "cart_added") {
		t.Errorf("the default is %q", types)
	}
	chosen, _ := ParseSettings(nil, nil, []string{" stock_* ", "order_paid"})
	if want := []string{"order_paid", "stock_counted", "stock_adjusted"}; !slices.Equal(chosen.types, want) {
		t.Errorf("got %q, want %q", chosen.types, want)
	}
}

// A change here would start every webhook anew, and lose what it had still to send.
func TestTheNameOfACursorIsPinned(t *testing.T) {
	s, err := ParseSettings([]string{"https://user:password@ERP.example/hook?token=1"}, []string{goodSecret}, nil)
	if got := s.endpoints[0].id + " " + s.endpoints[0].address; err != nil || got != "478524536a05 c38303027509b919d567376492f089ef" {
		t.Errorf("got %s, %v", got, err)
	}
}
