package cassandra

import (
	"context"
	"slices"
	"strconv"
	"time"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// trimmedOrders is how many orders one step of a trim deletes. Each is in several lists.
const trimmedOrders = 200

// DueCarts implements store.Upkeep.
func (s *Store) DueCarts(ctx context.Context, after, now time.Time) ([]store.Due, error) {
	return s.due(ctx, dueCarts, after, now, store.PageDueCarts, store.CartPageBytes)
}

// DueOrders implements store.Upkeep.
func (s *Store) DueOrders(ctx context.Context, after, now time.Time) ([]store.Due, error) {
	return s.due(ctx, dueOrders, after, now, store.PageDueOrders, store.OrderPageBytes)
}

// due ends its page at limit records, or once they have about so many bytes.
func (s *Store) due(ctx context.Context, l list, after, now time.Time, limit, bytes int) ([]store.Due, error) {
	return read(ctx, s, func(t *tx) (found []store.Due) {
		room := bytes >> 10
		for listed := range t.scan(l, stamp(store.Micros(after)+1), false) {
			at, key := unstamp(listed.key)
			if at > store.Micros(now) || len(found) == limit || room <= 0 {
				break
			}
			size, _ := strconv.Atoi(listed.value)
			found, room = append(found, store.Due{Key: key, At: store.FromMicros(at)}), room-size
		}
		return found
	})
}

// DueTasks implements store.Upkeep.
func (s *Store) DueTasks(ctx context.Context, kind rules.TaskKind, now time.Time) ([]rules.Task, error) {
	return read(ctx, s, func(t *tx) (found []rules.Task) {
		for listed := range t.scan(tasksOf(kind), "", false) {
			if at, detail := unstamp(listed.value); at <= store.Micros(now) {
				found = append(found, rules.Task{Kind: kind, Subject: listed.key, DueAt: store.FromMicros(at), Detail: detail})
			}
		}
		slices.SortStableFunc(found, func(a, b rules.Task) int { return a.DueAt.Compare(b.DueAt) })
		return found[:min(len(found), store.PageDueTasks)]
	})
}

// TrimOutcomes implements store.Upkeep. It only stops reading them, and their TTL deletes them.
func (s *Store) TrimOutcomes(_ context.Context, before, _ time.Time) (more bool, err error) {
	s.forgottenBefore.Store(store.Micros(before))
	return false, nil
}

// TrimOrders implements store.Upkeep.
func (s *Store) TrimOrders(ctx context.Context, before, _ time.Time) (more bool, err error) {
	err = s.changeIfNeeded(ctx, func(t *tx) {
		var old []string
		for _, status := range []rules.OrderStatus{rules.Shipped, rules.Delivered, rules.Cancelled} {
			for listed := range t.scan(ordersAt(status), "", false) {
				if len(old) == trimmedOrders || listed.key >= stamp(store.Micros(before)) {
					break
				}
				old = append(old, listed.orderID())
			}
		}
		t.fetch(rowsOf(old, orderRow)...)
		for _, id := range old {
			t.saveOrder(id, nil)
		}
		more = len(old) == trimmedOrders
	})
	return more, err
}
