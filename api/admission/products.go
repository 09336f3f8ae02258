package admission

import (
	"context"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

const (
	// An automatic mark lasts hotFor, and is renewed once less than coolAfter is
	// left. So a product cools 30 to 40 s after its rush, and a busy one costs a
	// write every 10 s.
	hotFor    = 40 * time.Second
	coolAfter = 30 * time.Second
	// heatedItems of a basket count towards becoming hot. Drops are bought in small
	// baskets, and a run of huge ones must not use up the automatic marks.
	heatedItems = 20
)

// Products counts the requests for each SKU, and knows which are hot.
type Products struct {
	threshold            int
	marks                *marks
	perMinute, perSecond counter
}

func newProducts(cfg Config, marks *marks) *Products {
	return &Products{
		threshold: cfg.HotThreshold, marks: marks,
		perMinute: counter{newTally(time.Minute, talliedProducts), func(now time.Time) map[string]int { return cfg.Cluster.Elsewhere(now).Products }},
		perSecond: counter{newTally(time.Second, talliedProducts), func(now time.Time) map[string]int { return cfg.Cluster.Elsewhere(now).ProductRate }},
	}
}

// IsHot reports whether a SKU belongs in the hot lane.
func (p *Products) IsHot(now time.Time, sku string) bool { return p.marks.has(now, hotMark, sku) }

// HotSKU returns a basket's partition key in the hot lane, or "" if nothing in it
// is hot. It is the lowest hot SKU, so that the order of the items does not matter.
func (p *Products) HotSKU(now time.Time, items []cart.Item) (lowest string) {
	for _, item := range items {
		if p.IsHot(now, item.SKU) && (lowest == "" || item.SKU < lowest) {
			lowest = item.SKU
		}
	}
	return lowest
}

// Hot lists the hot marks by SKU.
func (p *Products) Hot(now time.Time) []Mark { return p.marks.list(now, hotMark) }

// Top lists the SKUs most asked for in the last minute, busiest first.
func (p *Products) Top(now time.Time) []cluster.Count { return p.perMinute.busiest(now, 1) }

// Requests returns how often a SKU was asked for in the last minute.
func (p *Products) Requests(now time.Time, sku string) int { return p.perMinute.total(now, sku) }

// MarkHot makes a product hot until UnmarkHot.
func (p *Products) MarkHot(ctx context.Context, sku string) (Mark, error) {
	mark, marked := p.marks.find(time.Now(), hotMark, sku)
	if !marked || mark.By != byOperator {
		mark = newMark(markID{hotMark, byOperator, sku}, time.Now(), 0)
	}
	return mark, p.marks.putNamed(ctx, mark, "sku", p.perMinute)
}

// UnmarkHot removes a product's marks. If it is still busy it becomes hot again.
func (p *Products) UnmarkHot(ctx context.Context, sku string) error {
	return p.marks.remove(ctx, hotMark, sku)
}

// note counts a basket. A SKU that passes the threshold here alone is hot from this call on.
func (p *Products) note(now time.Time, items []cart.Item) {
	for i, item := range items {
		p.perMinute.note(now, item.SKU)
		if p.threshold > 0 && i < heatedItems && p.perSecond.note(now, item.SKU) > p.threshold {
			p.heat(now, item.SKU)
		}
	}
}

func (p *Products) heat(now time.Time, sku string) {
	p.marks.addUnshared(now, newMark(markID{hotMark, automatic, sku}, now, hotFor))
}

// markBusy marks the SKUs whose rate on all instances passes the threshold, renews
// the marks of those above half of it, and stores the marks that requests made.
func (p *Products) markBusy(ctx context.Context) error {
	if p.threshold == 0 {
		return nil
	}
	now := time.Now()
	var renewed []Mark
	for _, busy := range p.perSecond.busiest(now, p.threshold/2+1) {
		if busy.N > p.threshold {
			p.heat(now, busy.Name)
		}
		mark, hot := p.marks.find(now, hotMark, busy.Name)
		if hot && mark.By == automatic && mark.ExpiresAt.Sub(now) < coolAfter {
			mark.ExpiresAt = cart.Stamp(now).Add(hotFor)
			renewed = append(renewed, mark)
		}
	}
	for _, mark := range append(p.marks.listUnshared(now), renewed...) {
		if err := p.marks.put(ctx, mark); err != nil {
			return err
		}
	}
	return nil
}
