package inventory_test

import (
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func (v *inventory) replace(old []cart.Item, items ...cart.Item) cart.Reason {
	v.Helper()
	request := v.accept("ann", items...)
	request.Replaces = old
	return v.reserve(request).Reason
}

// wantNeverOnSale checks that no event gave a SKU's units back.
func (v *inventory) wantNeverOnSale(sku string) {
	v.Helper()
	for _, event := range v.events() {
		if event.SKU == sku && event.UserID != "" && event.Delta > 0 {
			v.Fatalf("%+v put units on sale", event)
		}
	}
}

func TestAShopperChangesSizeWithoutRiskingThePair(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe-8", 1, limited(1, "shoes"))
		v.stockProduct("shoe-9", 1, limited(1, "shoes"))
		v.stockProduct("shoe-10", 0, limited(1, "shoes"))
		v.hold("ann", units("shoe-8", 1))
		v.want("a size that is sold out", v.replace(one("shoe-8"), units("shoe-10", 1)), cart.SoldOut)
		v.want("a size that is not held", v.replace(one("shoe-10"), units("shoe-9", 1)), cart.CartChanged)
		v.want("the last pair for itself", v.replace(one("shoe-8"), units("shoe-8", 1)), cart.Reason(""))
		v.wantHeld("ann", units("shoe-8", 1))
		v.wantNeverOnSale("shoe-8")

		v.want("a size that is there", v.replace(one("shoe-8"), units("shoe-9", 1)), cart.Reason(""))
		v.wantHeld("ann", units("shoe-9", 1))
		v.want("the old size", v.stockOf("shoe-8").Available, int64(1))
		v.want("the losses", v.cart("ann").Lost, []client.LostLine{})
	})
}

func TestACartTellsOfALapseForAnHour(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 5, client.ProductUpdate{})
		v.hold("ann", units("tee", 2))
		lost := []client.LostLine{{SKU: "tee", Quantity: 2, At: v.cart("ann").Items[0].ExpiresAt, Reason: "hold_expired"}}
		v.advance(cartHold + time.Minute)
		v.want("the losses before the sweep", v.cart("ann").Lost, lost)
		check(v, v.instances[0].Lapse(v.Context()))
		v.want("the losses after it", v.cart("ann").Lost, lost)
		v.want("the losses after signing in", v.signIn("ann", "bob").Lost, lost)
		v.advance(time.Hour - time.Minute)
		v.want("the losses an hour later", v.cart("bob").Lost, []client.LostLine{})
	})
}

func TestAFullCartCanSwapALineButTakesNoOrderBack(t *testing.T) {
	v := onSQLite(t)
	items := v.stockMany(cart.MaxItems + 1)
	extra, full := items[0], items[1:]
	id := v.order("ann", []cart.Item{extra})
	v.hold("ann", full...)
	v.want("a return to the cart", codeOf(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Cancelled, ReturnToCart: true})), "cart_full")
	v.wantStatus(id, client.Created)
	v.want("one more line", v.replace(nil, extra), cart.CartFull)
	v.want("one line for another", v.replace(full[:1], extra), cart.Reason(""))
}
