package inventory_test

import (
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/storedproc/rules"
)

func TestACartFollowsTodaysPrice(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 10, client.ProductUpdate{})
		v.hold("ann", units("tee", 2))
		seen := v.cart("ann")
		v.put("tee", client.ProductUpdate{UnitPrice: "1.0", Name: "Renamed"})
		v.want("the version at the same price", v.cart("ann").Version, seen.Version)

		v.put("tee", client.ProductUpdate{UnitPrice: "100.00"})
		now := v.cart("ann")
		v.want("the total", now.Total, "200.00")
		v.want("checkout as first seen", codeOf(v.api().CreateOrder(v.Context(), client.Checkout{UserID: "ann", CartVersion: &seen.Version})), "cart_changed")
		v.want("the order's total", must(v.api().CreateOrder(v.Context(), client.Checkout{UserID: "ann", CartVersion: &now.Version}))(v).Total, "200.00")
		v.want("whether the version grew", v.cart("ann").Version > now.Version, true)
	})
}

func TestCheckoutChecksALimitThatCameAfterTheHold(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe-8", 200, client.ProductUpdate{})
		v.stockProduct("shoe-9", 200, limited(3, "shoes"))
		v.order("ann", one("shoe-9"))
		v.hold("ann", units("shoe-8", 100))
		v.put("shoe-8", limited(3, "shoes"))
		for _, step := range []struct {
			held int64
			code string
		}{{100, "limit_exceeded"}, {3, "limit_exceeded"}, {2, ""}} {
			must(v.instances[0].Lower(v.Context(), cart.LineChange{UserID: "ann", Item: units("shoe-8", step.held)}))(v)
			v.want("the refusal", codeOf(v.api().CreateOrder(v.Context(), client.Checkout{UserID: "ann"})), step.code)
		}
	})
}

func TestASecondPaymentGoesOnTheRefundListOnce(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 10, client.ProductUpdate{})
		id := v.order("ann", one("tee"))
		pay := func(details ...string) {
			for _, text := range details {
				must(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Paid, Details: text}))(v)
			}
		}
		pay("card", "card", "")
		v.wantRefunds()
		pay("store", "store", "card")
		v.wantRefunds("already_paid: store")
		must(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Shipped, Details: "parcel"}))(v)
		pay("card", "bank")
		v.wantRefunds("already_paid: store", "already_paid: bank")
	})
}

func TestALineThatAReleaseFrozeAtAnOldPriceChangesTheVersion(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("tee", 10, client.ProductUpdate{})
	v.hold("ann", units("tee", 1))
	seen := v.cart("ann").Version
	check(v, v.store.Update(v.Context(), rules.Scope{Users: []string{"ann"}}, func(state *rules.State) error {
		state.Carts["ann"].Lines[0].FrozenPrice = new(int64(5000))
		state.Changes().Carts = []*rules.Cart{state.Carts["ann"]}
		return nil
	}))
	for _, price := range []string{"1.00", "0.50", "1.00"} {
		v.put("tee", client.ProductUpdate{UnitPrice: price})
		now := v.cart("ann")
		v.want("the total, and whether the version grew", []any{now.Total, now.Version > seen}, []any{price, true})
		seen = now.Version
	}
}
