package control

import (
	"context"
	"slices"
	"time"
)

// An automatic mark lasts hotFor, and is renewed once less than coolAfter is
// left. So a product cools 30 to 40 s after its rush, and a busy one costs a
// write every 10 s.
const (
	hotFor    = 40 * time.Second
	coolAfter = 30 * time.Second
)

// MarkHot makes a product hot until UnmarkHot.
func (h *Hub) MarkHot(ctx context.Context, sku string) (Mark, error) {
	id := markID{hotMark, Operator, sku}
	mark, marked := h.Marks().byID[id]
	if !marked {
		if err := h.checkName(hotMark, "sku", sku, h.traffic.Load().products, h.peersAt(time.Now()).products); err != nil {
			return mark, err
		}
		mark = newMark(id, time.Now(), 0)
	}
	return mark, h.putMark(ctx, mark)
}

// UnmarkHot removes a product's marks. If it is still busy it becomes hot again.
func (h *Hub) UnmarkHot(ctx context.Context, sku string) error {
	return h.removeMarks(ctx, hotMark, sku)
}

// heat makes a product hot on this instance without waiting for the document store.
func (h *Hub) heat(now time.Time, sku string) {
	id := markID{hotMark, Automatic, sku}
	needed := func() bool { return !h.Marks().IsHot(now, sku) && h.Marks().hasRoomFor(id) }
	if !needed() {
		return
	}
	s := &h.marks
	s.mu.Lock()
	defer s.mu.Unlock()
	if needed() {
		mark := newMark(id, now, hotFor)
		s.forget(id)
		s.unshared = append(s.unshared, mark)
		s.edit(func(byID map[markID]Mark) { byID[id] = mark })
	}
}

// markBusyProducts marks the SKUs whose summed rate passes the threshold, renews
// the marks of those above half of it, and shares what heat marked.
func (h *Hub) markBusyProducts(ctx context.Context) error {
	if h.cfg.HotThreshold == 0 {
		return nil
	}
	now := time.Now()
	var due []Mark
	for _, busy := range summed(now, h.traffic.Load().productRate, h.peersAt(now).productRate, h.cfg.HotThreshold/2+1) {
		if busy.N > h.cfg.HotThreshold {
			h.heat(now, busy.Name)
		}
		mark, hot := h.Marks().find(now, hotMark, busy.Name)
		if hot && mark.By == Automatic && mark.ExpiresAt.Sub(now) < coolAfter {
			mark.ExpiresAt = newMark(mark.markID, now, hotFor).ExpiresAt
			due = append(due, mark)
		}
	}

	s := &h.marks
	s.mu.Lock()
	s.unshared = slices.DeleteFunc(s.unshared, func(mark Mark) bool { return !mark.inForce(now) })
	due = slices.Concat(s.unshared, due)
	s.mu.Unlock()
	for _, mark := range due {
		if err := h.putMark(ctx, mark); err != nil {
			return err
		}
	}
	return nil
}
