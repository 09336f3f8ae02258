package inventory_test

import (
	"cmp"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// some picks from items, now and then more than there are. With no items it makes some up.
func (d dice) some(items []cart.Item) (picked []cart.Item) {
	if len(items) == 0 {
		return []cart.Item{units(pick(d, skus...), 1)}
	}
	for _, i := range d.Perm(len(items))[:1+d.IntN(len(items))] {
		all := items[i].Quantity
		picked = append(picked, units(items[i].SKU, pick(d, 1, 1, 1, 1, all, all, all, all+1)))
	}
	return picked
}

func (d dice) priced(items []cart.Item) (priced []client.OrderItem) {
	for _, item := range items {
		priced = append(priced, client.OrderItem{SKU: item.SKU, Quantity: item.Quantity, UnitPrice: pick(d, "", "", "0.00", "7.50")})
	}
	return priced
}

// sharedLocation names none unless all the items may have one.
func (d dice) sharedLocation(items []cart.Item) string {
	if slices.ContainsFunc(items, func(item cart.Item) bool { return !slices.Contains(locatedSKUs, item.SKU) }) {
		return ""
	}
	return d.location(items[0].SKU)
}

func (g *game) checkOut() {
	user := pick(g.dice, users...)
	checkout := client.Checkout{UserID: user, CartVersion: new(g.cart(user).Version)}
	if g.IntN(3) == 0 {
		checkout.Items = g.priced(g.some(g.model.held(user)))
	}
	g.note("%s checks out %v", user, checkout.Items)
	got, err := g.at.api.CreateOrder(g.Context(), checkout)
	want, refusal := g.model.checkOut(user, checkout.Items)
	g.wantOrder("checkout", got, err, want, refusal)
}

func (g *game) orderAsStaff() {
	order := client.StaffOrder{
		UserID: pick(g.dice, users...), Items: g.priced(g.basket()),
		Ignore: pick(g.dice, nil, []string{"limit"}, []string{"sale_window"}, []string{"sale_window", "limit"}),
	}
	g.note("staff order %+v", order)
	got, err := g.at.api.CreateStaffOrder(g.Context(), order)
	want, refusals := g.model.staffOrder(order)
	g.wantOrder("staff order", got, err, want, refusals...)
}

// recentOrder prefers an order for which a change can succeed. It is nil if there is none at all.
func (g *game) recentOrder(fits func(*modelOrder) bool) *modelOrder {
	orders := slices.DeleteFunc(slices.Clone(g.model.orders), func(order *modelOrder) bool { return !fits(order) })
	if len(orders) == 0 || g.IntN(5) == 0 {
		orders = g.model.orders
	}
	if len(orders) == 0 {
		return nil
	}
	order := pick(g.dice, orders[max(0, len(orders)-4):]...)
	g.note("an order of %s, with history %v and %v to ship, gets:", order.user, order.history, order.units((*modelItem).open))
	return order
}

func isOpen(order *modelOrder) bool { return order.units((*modelItem).open) != nil }

func (g *game) moveOrder() {
	change, fits := g.statusChange(), func(*modelOrder) bool { return true }
	change.Revive, change.ReturnToCart = change.Status == client.Paid && g.IntN(3) == 0, change.Status == client.Cancelled && g.IntN(2) == 0
	if change.Revive {
		fits = func(order *modelOrder) bool { return order.lapsed != nil }
	} else if g.IntN(2) == 0 {
		fits = isOpen
	}
	if order := g.recentOrder(fits); order != nil {
		g.note("%+v", change)
		got, err := g.at.api.SetOrderStatus(g.Context(), order.id, change)
		g.wantOrder("status", got, err, order, g.model.move(order, change))
	}
}

func (g *game) changeOrder() {
	pick(g.dice, g.cancelItems, g.shipItems, g.returnItems, g.exchange, g.updateOrder, g.orderAsStaff)()
}

func (g *game) cancelItems() {
	if order := g.recentOrder(isOpen); order != nil {
		items := g.some(order.units((*modelItem).open))
		g.note("a cancellation of %v", items)
		got, err := g.at.api.CancelItems(g.Context(), order.id, client.Cancellation{Items: items})
		g.wantOrder("cancellation", got, err, order, order.cancelItems(items))
	}
}

func (g *game) shipItems() {
	if order := g.recentOrder(func(order *modelOrder) bool { return order.status() == client.Paid }); order != nil {
		items := g.some(order.units((*modelItem).open))
		location := g.sharedLocation(items)
		g.note("a shipment of %v from %q", items, location)
		got, err := g.at.api.ShipItems(g.Context(), order.id, client.Shipment{Items: items, Location: location})
		g.wantOrder("shipment", got, err, order, g.model.shipItems(order, items, location))
	}
}

func (g *game) returnItems() {
	if order := g.recentOrder(func(order *modelOrder) bool { return order.units((*modelItem).away) != nil }); order != nil {
		items, restock := g.some(order.units((*modelItem).away)), g.IntN(2) == 0
		location := g.sharedLocation(items)
		g.note("a return of %v to %q, restock %t", items, location, restock)
		got, err := g.at.api.ReturnItems(g.Context(), order.id, client.Return{Items: items, Restock: &restock, Location: location})
		g.wantOrder("return", got, err, order, g.model.returnItems(order, items, restock, location))
	}
}

func (g *game) exchange() {
	if order := g.recentOrder(isOpen); order != nil {
		old := g.some(order.units((*modelItem).open))[0]
		others := slices.DeleteFunc(slices.Clone(skus), func(sku string) bool { return sku == old.SKU })
		swap := client.Exchange{SKU: old.SKU, Quantity: old.Quantity, ForSKU: pick(g.dice, others...)}
		g.note("%+v", swap)
		got, err := g.at.api.ExchangeItems(g.Context(), order.id, swap)
		g.wantOrder("exchange", got, err, order, g.model.exchange(order, swap)...)
	}
}

func (g *game) updateOrder() {
	if order := g.recentOrder(isOpen); order != nil {
		update := client.OrderUpdate{
			PayBy: pick(g.dice, time.Time{}, g.now().Add(3*time.Second), g.now().Add(time.Hour)), Reference: setOrClear(pick(g.dice, "", "R-1")),
		}
		g.note("%+v", update)
		got, err := g.at.api.UpdateOrder(g.Context(), order.id, update)
		g.wantOrder("update", got, err, order, order.update(update))
	}
}

// wantOrder compares the answer to a call with the model's order, or its refusals.
func (g *game) wantOrder(call string, got client.Order, err error, want *modelOrder, refusals ...string) {
	g.Helper()
	if !slices.Contains(refusals, client.Code(err)) || client.Code(err) == "" && err != nil {
		g.Fatalf("the %s gave %v, want one of %q", call, err, refusals)
	}
	if err == nil {
		want.id = cmp.Or(want.id, got.ID)
		g.compareOrder(got, want)
	}
}

func (g *game) compareOrder(got client.Order, want *modelOrder) {
	g.Helper()
	var history []client.OrderStatus
	for _, step := range got.History {
		history = append(history, step.Status)
	}
	var lines []client.OrderLine
	for _, item := range want.items {
		lines = append(lines, client.OrderLine{
			SKU: item.sku, Name: "Product " + item.sku, UnitPrice: money(item.cents),
			Quantity: item.quantity, Cancelled: item.cancelled, Shipped: item.shipped, Returned: item.returned,
		})
	}
	bySKU := func(lines []client.OrderLine) []client.OrderLine {
		return slices.SortedStableFunc(slices.Values(lines), func(a, b client.OrderLine) int { return cmp.Compare(a.SKU, b.SKU) })
	}
	g.want("the order", []any{got.UserID, got.Status, history, got.PayBy, got.Reference, got.Total, bySKU(got.Items)},
		[]any{want.user, want.status(), want.history, want.payBy, want.reference, money(want.cents), bySKU(lines)})
}
