package control

import (
	"math"
	"slices"
	"sync"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// The sizes of the tallies, at about 80 bytes a name. At 60,000 new names a
// second, one that returns within a second still finds its entry.
const (
	talliedShoppers = 1 << 16
	talliedProducts = 1 << 13
)

// heatedItems of a basket count towards becoming hot. Drops are bought in small
// baskets, and a run of huge ones must not use up the automatic marks.
const heatedItems = 20

// maxListed bounds a list of top names.
const maxListed = 1000

// traffic is what an API instance has counted itself.
type traffic struct {
	sources     *tally // by the minute
	users       *tally // new requests only, by the minute
	products    *tally // by the minute
	productRate *tally // by the second
	arrivals    perLane[arrivals]

	mu      sync.Mutex
	flagged map[string]time.Time // suspected bots, and until when
}

func newTraffic(requestTimeout time.Duration) *traffic {
	t := &traffic{
		sources:     newTally(time.Minute, talliedShoppers),
		users:       newTally(time.Minute, talliedShoppers),
		products:    newTally(time.Minute, talliedProducts),
		productRate: newTally(time.Second, talliedProducts),
		flagged:     map[string]time.Time{},
	}
	for _, lane := range cart.Lanes {
		t.arrivals.of(lane).slots.WidthMS = max(1, requestTimeout.Milliseconds()/arrivalSlotCount)
	}
	return t
}

// Seen counts a call for its source and SKUs, whatever its answer will be. A SKU
// that passes the threshold here alone is hot from this call on.
func (h *Hub) Seen(now time.Time, source string, items []cart.Item) {
	t := h.traffic.Load()
	t.sources.add(now, source, math.MaxInt32)
	for i, item := range items {
		t.products.add(now, item.SKU, math.MaxInt32)
		if h.cfg.HotThreshold == 0 || i >= heatedItems {
			continue
		}
		if perSecond, _ := t.productRate.add(now, item.SKU, math.MaxInt32); perSecond > h.cfg.HotThreshold {
			h.heat(now, item.SKU)
		}
	}
}

// UserRequests returns how many new requests a user is known to have made in
// the last minute, on all instances. It is never too high.
func (h *Hub) UserRequests(now time.Time, userID string) int {
	return h.traffic.Load().users.count(now, userID) + h.peersAt(now).users[userID]
}

// ChargeUser counts a new request, unless the user has made limit of them.
func (h *Hub) ChargeUser(now time.Time, userID string, limit int) bool {
	_, charged := h.traffic.Load().users.add(now, userID, limit-h.peersAt(now).users[userID])
	return charged
}

// UserWait is how long until a user's oldest requests stop counting.
func (h *Hub) UserWait(now time.Time, userID string) time.Duration {
	return h.traffic.Load().users.nextLapse(now, userID)
}

// RefundUser takes back a charge, for a request that was not new after all.
func (h *Hub) RefundUser(userID string) { h.traffic.Load().users.undo(userID) }

// Sources lists the suspected bots and then the other top sources, busiest first.
func (h *Hub) Sources(now time.Time) []wire.Source {
	t, elsewhere := h.traffic.Load(), h.peersAt(now).sources
	counts := summed(now, t.sources, elsewhere, 1)
	t.flag(now, counts, h.cfg.BotThreshold)
	marks, bots := h.Marks(), t.suspects()
	counts = slices.DeleteFunc(counts, func(c Count) bool { return !bots[c.Name].IsZero() })
	for name := range bots { // some have gone quiet, and are in no top list
		counts = append(counts, Count{Name: name, N: t.sources.count(now, name) + elsewhere[name]})
	}

	var suspects, others []wire.Source
	for _, count := range highest(counts, len(counts)) {
		_, blocked := marks.Block(now, count.Name)
		row := wire.Source{Source: count.Name, RequestsPerMinute: int64(count.N), Blocked: blocked}
		if _, row.SuspectedBot = bots[count.Name]; row.SuspectedBot {
			suspects = append(suspects, row)
		} else {
			others = append(others, row)
		}
	}
	return slices.Concat(suspects, others)
}

// TopProducts lists the SKUs most asked for in the last minute, busiest first.
func (h *Hub) TopProducts(now time.Time) []Count {
	return summed(now, h.traffic.Load().products, h.peersAt(now).products, 1)
}

// ProductRequests returns how often a SKU was asked for in the last minute.
func (h *Hub) ProductRequests(now time.Time, sku string) int {
	return h.traffic.Load().products.count(now, sku) + h.peersAt(now).products[sku]
}

// summed returns the highest counts of at least floor, over this instance and
// the others.
func summed(now time.Time, here *tally, elsewhere map[string]int, floor int) []Count {
	counts := slices.DeleteFunc(here.top(now, maxListed, floor), func(c Count) bool { return elsewhere[c.Name] > 0 })
	for name, n := range elsewhere {
		if n += here.count(now, name); n >= floor {
			counts = append(counts, Count{Name: name, N: n})
		}
	}
	return highest(counts, maxListed)
}
