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
	// refunds has the order and the details of each payment that could not be used.
	refunds map[[2]string]bool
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
	quantity int64
	// cents is set when the line is ordered.
	cents          int64
	added, expires time.Time
}

type modelOrder struct {
	id, user string
	payBy    time.Time
	lines    map[string]modelLine
	history  []client.OrderStatus // newest first
	// guests had the order before, oldest first, and it still counts for them.
	guests  []string
	listed  bool
	payment string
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

func (m *model) unpaid() (orders int) {
	for _, order := range m.orders {
		if order.status() == client.Created {
			orders++
		}
	}
	return orders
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
	for key, line := range m.lines {
		if key.user == user {
			extra = append(slices.Clip(extra), units(key.sku, line.quantity))
		}
	}
	return m.orderedPastLimit(user, sku, extra...)
}

// orderedPastLimit is by how much a user's orders and extra pass sku's limit.
func (m *model) orderedPastLimit(user, sku string, extra ...cart.Item) int64 {
	product := m.products[sku]
	if product.limit == 0 {
		return 0
	}
	var units int64
	count := func(other string, quantity int64) {
		if m.shareLimit(sku, other) {
			units += quantity
		}
	}
	for _, item := range extra {
		count(item.SKU, item.Quantity)
	}
	for _, order := range m.orders {
		for other, line := range order.lines {
			if (order.user == user || slices.Contains(order.guests, user)) && order.status() != client.Cancelled {
				count(other, line.quantity)
			}
		}
	}
	return max(units-product.limit, 0)
}

func (m *model) shareLimit(sku, other string) bool {
	p := m.products[other]
	return other == sku || p != nil && p.group != "" && p.group == m.products[sku].group
}

// add returns every outcome that would be true, as nothing says which of
// several reasons a refusal gives.
func (m *model) add(user string, items []cart.Item, accepted time.Time) (allowed []cart.Outcome) {
	for _, item := range items {
		product := m.products[item.SKU]
		if product == nil {
			allowed = append(allowed, cart.Outcome{Reason: cart.UnknownSKU, SKU: item.SKU})
			continue
		}
		if accepted.Before(product.starts) || !product.ends.IsZero() && !accepted.Before(product.ends) {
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
	line.quantity += quantity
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

// checkOut returns the order, or the code of the refusal.
func (m *model) checkOut(user string) (*modelOrder, string) {
	order := &modelOrder{user: user, payBy: m.now.Add(paymentWindow), lines: map[string]modelLine{}}
	for key, line := range m.lines {
		if key.user == user && m.pastLimit(user, key.sku) > 0 {
			return nil, "limit_exceeded"
		} else if key.user == user {
			order.lines[key.sku] = modelLine{quantity: line.quantity, cents: m.products[key.sku].cents}
		}
	}
	if len(order.lines) == 0 {
		return nil, "cart_empty"
	}
	maps.DeleteFunc(m.lines, func(key lineKey, _ *modelLine) bool { return key.user == user })
	order.reach(client.Created)
	m.orders = append(m.orders, order)
	return order, ""
}

var progress = []client.OrderStatus{client.Created, client.Paid, client.Shipped, client.Delivered}

// move returns the code of the refusal, if there is one.
func (m *model) move(order *modelOrder, change client.StatusChange) string {
	from, to := order.status(), change.Status
	at, next := slices.Index(progress, from), slices.Index(progress, to)
	if to == client.Paid && from == client.Created {
		order.payment = change.Details
	} else if to == client.Paid && (from == client.Cancelled || change.Details != "" && change.Details != order.payment) {
		m.refunds[[2]string{order.id, change.Details}] = true
	}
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
