package inventory_test

import (
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// The steps that tests of carts and orders share. Those that change something first
// let a second pass, so that everything has an age of its own.

func units(sku string, quantity int64) cart.Item { return cart.Item{SKU: sku, Quantity: quantity} }

func limited(limit int64, group string) client.ProductUpdate {
	return client.ProductUpdate{PerUserLimit: client.Set(limit), LimitGroup: setOrClear(group)}
}

func (v *inventory) put(sku string, update client.ProductUpdate) {
	v.Helper()
	must(v.api().PutProduct(v.Context(), sku, update))(v)
}

// accept makes a request that is decided later, by reserve.
func (v *inventory) accept(user string, items ...cart.Item) cart.Request {
	v.advance(time.Second)
	return v.request(user, items...)
}

func (v *inventory) acceptRaise(user string, total cart.Item) cart.Request {
	v.Helper()
	raise := v.accept(user, total)
	raise.LineRevision = must(v.instances[0].Lower(v.Context(), cart.LineChange{UserID: user, Item: total}))(v).LineRevision
	v.want("whether it is a raise", raise.LineRevision != 0, true)
	return raise
}

func (v *inventory) hold(user string, items ...cart.Item) {
	v.Helper()
	v.want("the outcome for "+user, v.reserve(v.accept(user, items...)), cart.Outcome{})
}

// order holds items, checks out, and takes the order through statuses.
func (v *inventory) order(user string, items []cart.Item, statuses ...client.OrderStatus) (id string) {
	v.Helper()
	v.hold(user, items...)
	id = must(v.api().CreateOrder(v.Context(), client.Checkout{UserID: user}))(v).ID
	for _, status := range statuses {
		must(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: status}))(v)
	}
	return id
}

func one(sku string) []cart.Item { return []cart.Item{units(sku, 1)} }

func (v *inventory) signIn(guest, member string) client.Cart {
	v.Helper()
	v.advance(time.Second)
	return must(v.api().MergeCart(v.Context(), member, guest))(v)
}

func (v *inventory) cart(user string) client.Cart {
	v.Helper()
	return must(v.api().Cart(v.Context(), user))(v)
}

func (v *inventory) wantHeld(user string, want ...cart.Item) {
	v.Helper()
	var held []cart.Item
	for _, line := range v.cart(user).Items {
		held = append(held, units(line.SKU, line.Quantity))
	}
	v.want("the cart of "+user, held, want)
}

func (v *inventory) wantStatus(id string, want client.OrderStatus) {
	v.Helper()
	v.want("the order's status", must(v.api().Order(v.Context(), id))(v).Status, want)
}

func (v *inventory) eventsOf(kind string) (events []client.Event) {
	v.Helper()
	for _, event := range v.events() {
		if event.Type == kind {
			events = append(events, event)
		}
	}
	return events
}

func (v *inventory) wantRefunds(want ...string) {
	v.Helper()
	var reasons []string
	for _, event := range v.eventsOf("payment_refused") {
		reasons = append(reasons, event.Reason)
	}
	v.want("the refund list", reasons, want)
}

// codeOf is the problem code of a call's error.
func codeOf[T any](_ T, err error) string { return client.Code(err) }
