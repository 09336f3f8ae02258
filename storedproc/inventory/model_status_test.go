package inventory_test

import (
	"slices"
	"strconv"
	"strings"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// draft prices items, and returns them as units too.
func (m *model) draft(user string, items []client.OrderItem) (order *modelOrder, wanted []cart.Item) {
	order = &modelOrder{user: user, payBy: m.now.Add(paymentWindow), history: []client.OrderStatus{client.Created}}
	for _, item := range items {
		cents, err := strconv.ParseInt(strings.Replace(item.UnitPrice, ".", "", 1), 10, 64)
		if product := m.products[item.SKU]; err != nil && product != nil {
			cents = product.cents
		}
		order.add(item.SKU, item.Quantity, cents)
		wanted = append(wanted, units(item.SKU, item.Quantity))
	}
	return order, wanted
}

// checkOut returns the order, or the code of the refusal.
func (m *model) checkOut(user string, items []client.OrderItem) (*modelOrder, string) {
	held := m.held(user)
	if items == nil {
		for _, item := range held {
			items = append(items, client.OrderItem{SKU: item.SKU, Quantity: item.Quantity})
		}
	}
	order, wanted := m.draft(user, items)
	switch {
	case len(held) == 0:
		return nil, "cart_empty"
	case m.lacks(user, wanted) != nil:
		return nil, "cart_changed"
	case slices.ContainsFunc(wanted, func(item cart.Item) bool { return m.orderedPastLimit(user, item.SKU, wanted...) > 0 }):
		return nil, "limit_exceeded"
	}
	for _, item := range wanted {
		m.release(lineKey{user, item.SKU}, item.Quantity)
	}
	m.orders = append(m.orders, order)
	return order, ""
}

// staffOrder returns the order, and every code that would be true.
func (m *model) staffOrder(staff client.StaffOrder) (*modelOrder, []string) {
	order, wanted := m.draft(staff.UserID, staff.Items)
	order.noLimit = slices.Contains(staff.Ignore, "limit")
	at := m.now
	if slices.Contains(staff.Ignore, "sale_window") {
		at = anyTime
	}
	if refusals := codes(m.refusals(order.user, wanted, nil, at), order.ignores()); refusals != nil {
		return nil, refusals
	}
	m.orders = append(m.orders, order)
	return order, []string{""}
}

var progress = []client.OrderStatus{client.Created, client.Paid, client.Shipped, client.Delivered}

// move returns the code of the refusal, if there is one.
func (m *model) move(order *modelOrder, change client.StatusChange) string {
	from, to := order.status(), change.Status
	at, next := slices.Index(progress, from), slices.Index(progress, to)
	if change.Revive && m.revive(order) || to == client.Paid && from == client.Created {
		order.payment = change.Details
	} else if to == client.Paid && (from == client.Cancelled || change.Details != "" && change.Details != order.payment) {
		m.refunds[[2]string{order.id, change.Details}] = true
	}
	switch {
	case order.status() == to || to != client.Cancelled && next < at:
	case from == client.Cancelled:
		return "order_cancelled"
	case change.ExpectedStatus != "" && change.ExpectedStatus != from:
		return "status_changed"
	case to == client.Cancelled && from != client.Created && (order.anyShipped() || change.ExpectedStatus == "" || change.ReturnToCart),
		to != client.Cancelled && next != at+1:
		return "invalid_transition"
	case to == client.Shipped:
		return m.shipItems(order, order.units((*modelItem).open), "")
	case to == client.Cancelled:
		items := order.units((*modelItem).open)
		if order.cancel(); change.ReturnToCart {
			m.holdItems(order.user, items)
			m.releaseUnfit()
		}
	default:
		order.reach(to)
	}
	return ""
}

func (m *model) revive(order *modelOrder) bool {
	wanted := order.units(func(item *modelItem) int64 { return order.lapsed[item] })
	if wanted == nil || codes(m.refusals(order.user, wanted, nil, anyTime), order.ignores()) != nil {
		return false
	}
	for item, units := range order.lapsed {
		item.cancelled -= units
	}
	order.lapsed = nil
	order.reach(client.Paid)
	return true
}
