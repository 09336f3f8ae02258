package inventory_test

import (
	"strings"
	"testing"

	"cartq/pkg/client"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

func TestOnlyANewNameIsRefusedForASpaceAtItsEnd(t *testing.T) {
	v := onSQLite(t)
	// As a release that took such names stored it.
	check(v, v.store.Update(v.Context(), rules.Scope{SKUs: []string{"old"}}, func(state *rules.State) error {
		p, _, err := state.PutProduct(&rules.ProductUpdate{SKU: "old", Name: wire.Set("Old"), UnitPrice: wire.Set(rules.Price(0))}, "")
		p.SKU, p.LimitGroup = "old\u200b", "shoes\u200b"
		return err
	}))
	put := func(sku, group string) error {
		_, err := v.api().PutProduct(v.Context(), sku, client.ProductUpdate{Name: "New", UnitPrice: "2", LimitGroup: setOrClear(group)})
		return err
	}
	imported := func(sku, group string) error {
		csv := "sku,name,unit_price,limit_group\n" + sku + ",New,3," + group + "\n"
		_, err := v.api().Import(v.Context(), strings.NewReader(csv), client.ImportOptions{})
		return err
	}
	for way, create := range map[string]func(sku, group string) error{"put": put, "import": imported} {
		for field, err := range map[string]error{"sku": create("new\u200b", ""), "limit_group": create("new", "hats\u200b")} {
			if err == nil || !strings.Contains(err.Error(), field) || !strings.Contains(err.Error(), "U+200B") {
				t.Errorf("%s of a new %s: got %v, want a refusal that names the character", way, field, err)
			}
		}
		check(t, create("old\u200b", "shoes\u200b"))
		check(t, create(way, "shoes\u200b"))
	}
	v.want("a SKU with a space", client.Code(put("X ", "")), "invalid_request")
}
