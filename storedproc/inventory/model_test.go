package inventory_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/wire"
)

// model is the shop as the manual describes it, sharing no code with package
// rules. It keeps no counters: stock is summed from carts and orders when asked.
type model struct {
	now      time.Time
	products map[string]*modelProduct
	lines    map[lineKey]*modelLine
	orders   []*modelOrder
}

type modelProduct struct {
	onHand, cents, limit int64
	group                string
	hold                 time.Duration
	places               map[string]int64
	starts, ends         time.Time
}

type lineKey struct{ user, sku string }

type modelLine struct {
	quantity, cents int64
	added, expires  time.Time
}

type modelOrder struct {
	id, user string
	payBy    time.Time
	lines    map[string]modelLine
	history  []client.OrderStatus // newest first
}

func (o *modelOrder) status() client.OrderStatus { return o.history[0] }

func (o *modelOrder) reach(status client.OrderStatus) {
	o.history = slices.Insert(o.history, 0, status)
}

func money(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func (m *model) advance(by time.Duration) {
	m.now = m.now.Add(by)
	maps.DeleteFunc(m.lines, func(_ lineKey, line *modelLine) bool { return !m.now.Before(line.expires) })
	for _, order := range m.orders {
		if order.status() == client.Created && !m.now.Before(order.payBy) {
			order.reach(client.Cancelled)
		}
	}
}

func (m *model) stock(sku string) client.Stock {
	stock := client.Stock{OnHand: m.products[sku].onHand, Locations: wire.NewLocations(m.products[sku].places)}
	for key, line := range m.lines {
		if key.sku == sku {
			stock.Held += line.quantity
		}
	}
	ordered := map[client.OrderStatus]int64{}
	for _, order := range m.orders {
		ordered[order.status()] += order.lines[sku].quantity
	}
	stock.Locked, stock.Paid = ordered[client.Created], ordered[client.Paid]
	free := stock.OnHand - stock.Held - stock.Locked - stock.Paid
	stock.Available, stock.Shortfall = max(free, 0), max(-free, 0)
	return stock
}

// pastLimit is by how much a user would pass sku's limit with extra in the cart.
func (m *model) pastLimit(user, sku string, extra ...cart.Item) int64 {
	product := m.products[sku]
	if product.limit == 0 {
		return 0
	}
	var units int64
	count := func(other string, quantity int64) {
		if p := m.products[other]; other == sku || p != nil && p.group != "" && p.group == product.group {
			units += quantity
		}
	}
	for _, item := range extra {
		count(item.SKU, item.Quantity)
	}
	for key, line := range m.lines {
		if key.user == user {
			count(key.sku, line.quantity)
		}
	}
	for _, order := range m.orders {
		for other, line := range order.lines {
			if order.user == user && order.status() != client.Cancelled {
				count(other, line.quantity)
			}
		}
	}
	return max(units-product.limit, 0)
}

// add returns every outcome that would be true, as nothing says which of
// several reasons a refusal gives.
func (m *model) add(user string, items []cart.Item) (allowed []cart.Outcome) {
	for _, item := range items {
		product := m.products[item.SKU]
		if product == nil {
			allowed = append(allowed, cart.Outcome{Reason: cart.UnknownSKU, SKU: item.SKU})
			continue
		}
		if m.now.Before(product.starts) || !product.ends.IsZero() && !m.now.Before(product.ends) {
			allowed = append(allowed, cart.Outcome{Reason: cart.NotOnSale, SKU: item.SKU})
		}
		if m.pastLimit(user, item.SKU, items...) > 0 {
			allowed = append(allowed, cart.Outcome{Reason: cart.LimitExceeded, SKU: item.SKU})
		}
		if stock := m.stock(item.SKU); stock.Available < item.Quantity {
			allowed = append(allowed, cart.Outcome{Reason: cart.SoldOut, SKU: item.SKU, MayReturn: stock.Held+stock.Locked > 0})
		}
	}
	if allowed != nil {
		return allowed
	}
	for _, item := range items {
		key := lineKey{user, item.SKU}
		m.lines[key] = cmp.Or(m.lines[key], &modelLine{added: m.now})
		m.topUp(item.SKU, m.lines[key], item.Quantity, m.now.Add(m.hold(item.SKU)))
	}
	return []cart.Outcome{{}}
}

func (m *model) hold(sku string) time.Duration { return cmp.Or(m.products[sku].hold, cartHold) }

// topUp never shortens a hold, even if the product's hold time was cut since.
func (m *model) topUp(sku string, line *modelLine, quantity int64, until time.Time) {
	line.quantity, line.cents = line.quantity+quantity, m.products[sku].cents
	if latest := line.added.Add(2 * m.hold(sku)); until.After(latest) {
		until = latest
	}
	if until.After(line.expires) {
		line.expires = until
	}
}

// release takes up to quantity off a line.
func (m *model) release(key lineKey, quantity int64) {
	if m.lines[key].quantity -= quantity; m.lines[key].quantity <= 0 {
		delete(m.lines, key)
	}
}

func (m *model) newestFirst() []lineKey {
	return slices.SortedFunc(maps.Keys(m.lines), func(a, b lineKey) int {
		return cmp.Or(m.lines[b].added.Compare(m.lines[a].added), cmp.Compare(b.sku, a.sku))
	})
}

func (m *model) count(sku string, onHand int64) {
	m.products[sku].onHand = onHand
	for _, key := range m.newestFirst() {
		if key.sku == sku {
			m.release(key, m.stock(sku).Shortfall)
		}
	}
}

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

// merge puts both carts' lines into the user's again, oldest first, as far as the limits allow.
func (m *model) merge(user, guest string) (released map[string]int64) {
	released = map[string]int64{}
	keys := slices.DeleteFunc(m.newestFirst(), func(key lineKey) bool { return key.user != user && key.user != guest })
	moves := slices.ContainsFunc(keys, func(key lineKey) bool { return key.user == guest })
	for _, order := range m.orders {
		if order.user == guest {
			order.user, moves = user, true
		}
	}
	if !moves {
		return released
	}
	before := maps.Clone(m.lines)
	maps.DeleteFunc(m.lines, func(key lineKey, _ *modelLine) bool { return slices.Contains(keys, key) })
	for _, key := range slices.Backward(keys) {
		line := before[key]
		if excess := min(line.quantity, m.pastLimit(user, key.sku, cart.Item{SKU: key.sku, Quantity: line.quantity})); excess > 0 {
			released[key.sku] += excess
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

// checkOut returns nil for an empty cart.
func (m *model) checkOut(user string) *modelOrder {
	order := &modelOrder{user: user, payBy: m.now.Add(paymentWindow), lines: map[string]modelLine{}}
	for key, line := range m.lines {
		if key.user == user {
			order.lines[key.sku] = *line
			delete(m.lines, key)
		}
	}
	if len(order.lines) == 0 {
		return nil
	}
	order.reach(client.Created)
	m.orders = append(m.orders, order)
	return order
}

var progress = []client.OrderStatus{client.Created, client.Paid, client.Shipped, client.Delivered}

// move returns the code of the refusal, if there is one.
func (m *model) move(order *modelOrder, change client.StatusChange) string {
	from, to := order.status(), change.Status
	at, next := slices.Index(progress, from), slices.Index(progress, to)
	switch {
	case from == to || to != client.Cancelled && next < at:
		return ""
	case from == client.Cancelled:
		return "order_cancelled"
	case change.ExpectedStatus != "" && change.ExpectedStatus != from:
		return "status_changed"
	case to == client.Cancelled && from != client.Created && (from != client.Paid || change.ExpectedStatus == ""),
		to != client.Cancelled && next != at+1:
		return "invalid_transition"
	}
	if order.reach(to); to == client.Shipped {
		for sku, line := range order.lines {
			m.products[sku].ship("", line.quantity)
		}
	}
	return ""
}
