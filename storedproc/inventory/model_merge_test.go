package inventory_test

import (
	"maps"
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// hasTie reports whether two of the users' holds in one limit group are of the
// same age. Nothing says which of those a merge keeps.
func (m *model) hasTie(users ...string) bool {
	seen := map[string]bool{}
	for key, line := range m.lines {
		if group := m.products[key.sku].group; group != "" && slices.Contains(users, key.user) {
			age := group + line.added.String()
			if seen[age] {
				return true
			}
			seen[age] = true
		}
	}
	return false
}

// mergeOrders gives a guest's orders to a user, and then brings the user within the
// limits that they passed.
func (m *model) mergeOrders(user, guest string) (moved bool, cancelled, listed []string) {
	var brought []string
	for _, order := range m.orders {
		if order.user == guest {
			order.guests = append(slices.DeleteFunc(order.guests, func(former string) bool { return former == user }), guest)
			order.user, moved = user, true
			for _, item := range order.units((*modelItem).counted) {
				brought = append(brought, item.SKU)
			}
		}
	}
	brought = slices.DeleteFunc(brought, func(sku string) bool { return m.orderedPastLimit(user, sku) == 0 })
	var excused []cart.Item
	over := func(order *modelOrder) bool {
		return order.user == user && !order.noLimit && slices.ContainsFunc(order.units((*modelItem).counted), func(item cart.Item) bool {
			return m.orderedPastLimit(user, item.SKU, excused...) > 0 &&
				slices.ContainsFunc(brought, func(other string) bool { return m.shareLimit(item.SKU, other) })
		})
	}
	cancelled, listed = []string{}, []string{}
	for _, order := range slices.Backward(m.orders) {
		if order.status() == client.Created && over(order) {
			order.cancel()
			cancelled = append(cancelled, order.id)
		}
	}
	for _, order := range slices.Backward(m.orders) {
		if !over(order) {
			continue
		}
		for _, item := range order.items {
			excused = append(excused, units(item.sku, -item.counted()))
		}
		if !order.listed {
			order.listed, listed = true, append(listed, order.id)
		}
	}
	return moved, cancelled, listed
}

// mergeHolds puts both carts' lines into the user's again, oldest first, as far as the limits allow.
func (m *model) mergeHolds(user, guest string, ordersMoved bool) (released map[string]int64) {
	released = map[string]int64{}
	for i := range m.lost {
		if m.lost[i].user == guest {
			m.lost[i].user = user
		}
	}
	keys := slices.DeleteFunc(m.newestFirst(), func(key lineKey) bool { return key.user != user && key.user != guest })
	if !ordersMoved && !slices.ContainsFunc(keys, func(key lineKey) bool { return key.user == guest }) {
		return released
	}
	before := maps.Clone(m.lines)
	maps.DeleteFunc(m.lines, func(key lineKey, _ *modelLine) bool { return slices.Contains(keys, key) })
	for _, key := range slices.Backward(keys) {
		line := before[key]
		if excess := min(line.quantity, m.pastLimit(user, key.sku, cart.Item{SKU: key.sku, Quantity: line.quantity})); excess > 0 {
			released[key.sku] += excess
			m.lost = append(m.lost, modelLoss{lineKey{user, key.sku}, excess, m.now, false})
			line.quantity -= excess
		}
		switch older := m.lines[lineKey{user, key.sku}]; {
		case line.quantity == 0:
		case older == nil:
			m.lines[lineKey{user, key.sku}] = line
		default:
			m.topUp(key.sku, older, line.quantity, line.expires)
		}
	}
	return released
}
