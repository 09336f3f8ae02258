package inventory_test

import (
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/storedproc/rules"
)

// A retry may span an upgrade, so a call must keep the ID and the fingerprint that
// the first release stored for it.
func TestKeyedCallsAreStoredAsTheFirstReleaseStoredThem(t *testing.T) {
	v := onSQLite(t)
	ctx, key := t.Context(), client.WithKey("key")
	v.stockProduct("tee", 5, client.ProductUpdate{})
	v.reserve(v.request("guest", cart.Item{SKU: "tee", Quantity: 2}))
	must(v.api().AdjustStock(ctx, "tee", client.StockAdjustment{Delta: 1}, key))(t)
	must(v.api().MergeCart(ctx, "ann", "guest", key))(t)
	must(v.instances[0].Lower(ctx, cart.LineChange{UserID: "ann", Item: cart.Item{SKU: "tee", Quantity: 1}, IdempotencyKey: "key"}))(t)
	order := must(v.api().CreateOrder(ctx, client.Checkout{UserID: "ann"}, key))(t)
	must(v.api().SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid}, key))(t)

	for call, body := range map[string]string{
		"/v1/admin/stock/:sku/adjustments tee": `{"delta":1,"reason":""}`,
		"/v1/carts/:user_id/merge ann":         `{"from":"guest"}`,
		"lower ann":                            `{"sku":"tee","quantity":1}`,
		"/v1/orders ann":                       `{"user_id":"ann","cart_version":null,"reference":"","pay_by":"0001-01-01T00:00:00Z"}`,
		"/v1/orders/:id/status " + order.ID:    `{"status":"paid","expected_status":"","details":""}`,
	} {
		stored := must(v.store.Read(ctx, rules.Scope{Call: cart.RequestID(call, "key")}))(t).Call
		if stored == nil || stored.Fingerprint != cart.Fingerprint(body) {
			t.Errorf("%s is not stored with the fingerprint of %s", call, body)
		}
	}
}
