package inventory_test

import (
	"cmp"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// Each change to an order in the model returns the code of its refusal, if there is one.

type modelOrder struct {
	id, user, reference string
	payBy               time.Time
	items               []*modelItem
	history             []client.OrderStatus // newest first
	cents               int64
	payment             string
	// guests had the order before, oldest first, and it still counts for them.
	guests          []string
	listed, noLimit bool
	// lapsed has the units that each item had when the order lapsed.
	lapsed map[*modelItem]int64
}

type modelItem struct {
	sku                                           string
	cents, quantity, cancelled, shipped, returned int64
}

func (i *modelItem) open() int64    { return i.quantity - i.cancelled - i.shipped }
func (i *modelItem) away() int64    { return i.shipped - i.returned }
func (i *modelItem) counted() int64 { return i.open() + i.away() }

func (o *modelOrder) status() client.OrderStatus { return o.history[0] }

func (o *modelOrder) reach(status client.OrderStatus) {
	o.history = slices.Insert(o.history, 0, status)
}

// units sums what the items have, by SKU.
func (o *modelOrder) units(have func(*modelItem) int64) (sums []cart.Item) {
	for _, sku := range skus {
		sum := units(sku, 0)
		for _, item := range o.items {
			if item.sku == sku {
				sum.Quantity += have(item)
			}
		}
		if sum.Quantity > 0 {
			sums = append(sums, sum)
		}
	}
	return sums
}

func (o *modelOrder) add(sku string, quantity, cents int64) {
	o.cents += quantity * cents
	for _, item := range o.items {
		if item.sku == sku && item.cents == cents {
			item.quantity += quantity
			return
		}
	}
	o.items = append(o.items, &modelItem{sku: sku, quantity: quantity, cents: cents})
}

func (o *modelOrder) has(wanted []cart.Item, have func(*modelItem) int64) bool {
	return !slices.ContainsFunc(wanted, func(want cart.Item) bool {
		return !slices.ContainsFunc(o.units(have), func(sum cart.Item) bool { return sum.SKU == want.SKU && sum.Quantity >= want.Quantity })
	})
}

// each does something to the wanted units, one at a time.
func (o *modelOrder) each(wanted []cart.Item, have func(*modelItem) int64, do func(*modelItem)) {
	for _, want := range wanted {
		for range want.Quantity {
			do(o.items[slices.IndexFunc(o.items, func(item *modelItem) bool { return item.sku == want.SKU && have(item) > 0 })])
		}
	}
}

func (o *modelOrder) anyShipped() bool {
	return slices.ContainsFunc(o.items, func(item *modelItem) bool { return item.shipped > 0 })
}

// changed adds a step, with the status that the counts call for.
func (o *modelOrder) changed() {
	switch {
	case len(o.units((*modelItem).open)) > 0 || o.status() == client.Delivered:
		o.reach(o.status())
	case o.anyShipped():
		o.reach(client.Shipped)
	default:
		o.reach(client.Cancelled)
	}
}

// cancel returns the units that each item had.
func (o *modelOrder) cancel() (had map[*modelItem]int64) {
	had = map[*modelItem]int64{}
	for _, item := range o.items {
		had[item], item.cancelled = item.open(), item.quantity
	}
	o.reach(client.Cancelled)
	return had
}

func (o *modelOrder) cancelItems(items []cart.Item) string {
	if !o.has(items, (*modelItem).open) {
		return "invalid_quantity"
	}
	o.each(items, (*modelItem).open, func(item *modelItem) { item.cancelled, o.cents = item.cancelled+1, o.cents-item.cents })
	o.changed()
	return ""
}

func (m *model) shipItems(o *modelOrder, items []cart.Item, location string) string {
	switch {
	case o.status() == client.Cancelled:
		return "order_cancelled"
	case o.status() == client.Created:
		return "invalid_transition"
	case !o.has(items, (*modelItem).open):
		return "invalid_quantity"
	case slices.ContainsFunc(items, func(item cart.Item) bool { return !m.products[item.SKU].canShip(location, item.Quantity) }):
		return "insufficient_stock"
	}
	o.each(items, (*modelItem).open, func(item *modelItem) { item.shipped++ })
	for _, item := range items {
		m.products[item.SKU].ship(location, item.Quantity)
	}
	o.changed()
	return ""
}

func (m *model) returnItems(o *modelOrder, items []cart.Item, restock bool, location string) string {
	if !o.has(items, (*modelItem).away) {
		return "invalid_quantity"
	}
	for _, item := range items {
		if _, _, refusal := m.products[item.SKU].place(location); restock && refusal != "" {
			return refusal
		}
	}
	o.each(items, (*modelItem).away, func(item *modelItem) {
		if item.returned++; restock {
			name, onHand, _ := m.products[item.sku].place(location)
			m.products[item.sku].put(name, onHand+1)
		}
	})
	o.changed()
	return ""
}

// codes turns the refusals of a cart request into those of a call.
func codes(refusals []cart.Outcome, ignored ...cart.Reason) (codes []string) {
	for _, refusal := range refusals {
		if !slices.Contains(ignored, refusal.Reason) {
			code := map[cart.Reason]string{cart.SoldOut: "insufficient_stock", cart.UnknownSKU: "not_found"}[refusal.Reason]
			codes = append(codes, cmp.Or(code, string(refusal.Reason)))
		}
	}
	return codes
}

func (o *modelOrder) ignores() cart.Reason {
	if o.noLimit {
		return cart.LimitExceeded
	}
	return ""
}

// exchange returns every code that would be true.
func (m *model) exchange(o *modelOrder, swap client.Exchange) []string {
	old := []cart.Item{units(swap.SKU, swap.Quantity)}
	if !o.has(old, (*modelItem).open) {
		return []string{"invalid_quantity"}
	}
	if refusals := codes(m.refusals(o.user, []cart.Item{units(swap.ForSKU, swap.Quantity)}, old, m.now), o.ignores()); refusals != nil {
		return refusals
	}
	o.each(old, (*modelItem).open, func(item *modelItem) {
		item.cancelled, o.cents = item.cancelled+1, o.cents-item.cents
		o.add(swap.ForSKU, 1, item.cents)
	})
	o.changed()
	return []string{""}
}

func (o *modelOrder) update(update client.OrderUpdate) string {
	newTime := !update.PayBy.IsZero() && !update.PayBy.Equal(o.payBy)
	switch {
	case !update.PayBy.IsZero() && o.status() == client.Cancelled:
		return "order_cancelled"
	case newTime && o.status() != client.Created:
		return "invalid_transition"
	case newTime || update.Reference.Value != o.reference:
		o.payBy, o.reference = cmp.Or(update.PayBy, o.payBy), update.Reference.Value
		o.reach(o.status())
	}
	return ""
}
