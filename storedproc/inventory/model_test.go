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
	lost     []modelLoss
	draw     *modelDraw
	// refunds has the order and the details of each payment that could not be used.
	refunds map[[2]string]bool
}

type modelProduct struct {
	onHand, cents, limit int64
	group                string
	hold                 time.Duration
	places               map[string]int64
	starts, ends         time.Time
	withdrawn            bool
}

type lineKey struct{ user, sku string }

type modelLine struct {
	quantity       int64
	added, expires time.Time
}

type modelLoss struct {
	lineKey
	quantity int64
	at       time.Time
	lapsed   bool
}

func money(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func (m *model) advance(by time.Duration) {
	m.now = m.now.Add(by)
	for key, line := range m.lines {
		if !m.now.Before(line.expires) {
			m.lost = append(m.lost, modelLoss{key, line.quantity, line.expires, true})
			delete(m.lines, key)
		}
	}
	m.lost = slices.DeleteFunc(m.lost, func(loss modelLoss) bool { return m.now.Sub(loss.at) >= time.Hour })
	for _, order := range m.orders {
		if order.status() == client.Created && !m.now.Before(order.payBy) {
			order.lapsed = order.cancel()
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
		for _, item := range order.items {
			if item.sku == sku {
				ordered[order.status()] += item.open()
			}
		}
	}
	stock.Locked, stock.Paid = ordered[client.Created], ordered[client.Paid]
	free := stock.OnHand - stock.Held - stock.Locked - stock.Paid
	stock.Available, stock.Shortfall = max(free, 0), max(-free, 0)
	return stock
}

// pastLimit is by how much a user would pass sku's limit with extra in the cart.
func (m *model) pastLimit(user, sku string, extra ...cart.Item) int64 {
	return m.orderedPastLimit(user, sku, append(m.held(user), extra...)...)
}

func (m *model) held(user string) (items []cart.Item) {
	for _, sku := range skus {
		if line := m.lines[lineKey{user, sku}]; line != nil {
			items = append(items, units(sku, line.quantity))
		}
	}
	return items
}

// lacks has a refusal for each item that a user does not hold.
func (m *model) lacks(user string, items []cart.Item) (refusals []cart.Outcome) {
	for _, item := range items {
		if line := m.lines[lineKey{user, item.SKU}]; line == nil || line.quantity < item.Quantity {
			refusals = append(refusals, cart.Outcome{Reason: cart.CartChanged, SKU: item.SKU})
		}
	}
	return refusals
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
		for _, item := range order.items {
			if order.user == user || slices.Contains(order.guests, user) {
				count(item.sku, item.counted())
			}
		}
	}
	return max(units-product.limit, 0)
}

func (m *model) shareLimit(sku, other string) bool {
	p := m.products[other]
	return other == sku || p != nil && p.group != "" && p.group == m.products[sku].group
}

// anyTime is inside every sale's window.
var anyTime time.Time

// refusals returns every one that would be true, as nothing says which of several
// reasons a refusal gives.
func (m *model) refusals(user string, items, givenUp []cart.Item, accepted time.Time) (allowed []cart.Outcome) {
	net := slices.Clone(items)
	for _, item := range givenUp {
		net = append(net, units(item.SKU, -item.Quantity))
	}
	for _, item := range items {
		product := m.products[item.SKU]
		if product == nil {
			allowed = append(allowed, cart.Outcome{Reason: cart.UnknownSKU, SKU: item.SKU})
			continue
		}
		if m.draw.keeps(item.SKU) {
			allowed = append(allowed, cart.Outcome{Reason: cart.DrawOnly, SKU: item.SKU, DrawID: m.draw.id})
			continue
		}
		if product.withdrawn || accepted != anyTime && (accepted.Before(product.starts) || !product.ends.IsZero() && !accepted.Before(product.ends)) {
			allowed = append(allowed, cart.Outcome{Reason: cart.NotOnSale, SKU: item.SKU})
		}
		if m.pastLimit(user, item.SKU, net...) > 0 {
			allowed = append(allowed, cart.Outcome{Reason: cart.LimitExceeded, SKU: item.SKU})
		}
		if stock := m.stock(item.SKU); stock.Available < item.Quantity {
			allowed = append(allowed, cart.Outcome{Reason: cart.SoldOut, SKU: item.SKU, MayReturn: stock.Held+stock.Locked > 0})
		}
	}
	return allowed
}

// add returns every outcome that would be true.
func (m *model) add(user string, items []cart.Item, accepted time.Time, replaces ...cart.Item) []cart.Outcome {
	if refusals := m.lacks(user, replaces); refusals != nil {
		return refusals
	}
	change := map[string]int64{}
	for _, item := range items {
		change[item.SKU] += item.Quantity
	}
	for _, item := range replaces {
		change[item.SKU] -= item.Quantity
	}
	var gained, givenUp []cart.Item
	for sku, by := range change {
		if by > 0 {
			gained = append(gained, units(sku, by))
		} else if by < 0 {
			givenUp = append(givenUp, units(sku, -by))
		}
	}
	if refusals := m.refusals(user, gained, givenUp, accepted); refusals != nil {
		return refusals
	}
	for _, item := range givenUp {
		m.release(lineKey{user, item.SKU}, item.Quantity)
	}
	m.holdItems(user, gained)
	return []cart.Outcome{{}}
}

func (m *model) holdItems(user string, items []cart.Item) {
	for _, item := range items {
		key := lineKey{user, item.SKU}
		m.lines[key] = cmp.Or(m.lines[key], &modelLine{added: m.now})
		m.topUp(item.SKU, m.lines[key], item.Quantity, m.now.Add(m.hold(item.SKU)))
	}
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
	m.releaseUnfit()
}

// releaseUnfit releases the holds of withdrawn products, and the newest that the stock has no units for.
func (m *model) releaseUnfit() {
	for _, key := range m.newestFirst() {
		short := m.lines[key].quantity
		if !m.products[key.sku].withdrawn {
			short = min(short, m.stock(key.sku).Shortfall)
		}
		if short > 0 {
			m.lost = append(m.lost, modelLoss{key, short, m.now, false})
			m.release(key, short)
		}
	}
}
