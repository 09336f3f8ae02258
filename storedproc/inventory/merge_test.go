package inventory_test

import (
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func TestAMergeMovesMoreOrdersThanOneStatementTakes(t *testing.T) {
	const orders = 70
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", orders, client.ProductUpdate{})
		for range orders {
			v.reserve(v.request("guest", cart.Item{SKU: "tee", Quantity: 1}))
			must(v.api().CreateOrder(v.Context(), client.Checkout{UserID: "guest"}))(v)
		}
		must(v.api().MergeCart(v.Context(), "ann", "guest"))(v)
		for user, want := range map[string]int{"ann": orders, "guest": 0} {
			if got := must(client.Collect(v.api().UserOrders(v.Context(), user)))(v); len(got) != want {
				v.Errorf("%s has %d orders, want %d", user, len(got), want)
			}
		}
		v.wantCleanAudit()
	})
}
