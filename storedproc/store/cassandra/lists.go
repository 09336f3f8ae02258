package cassandra

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// justAfter returns the first key that follows one.
func justAfter(key string) string { return key + "\x00" }

// Products implements store.Lists.
func (s *Store) Products(ctx context.Context, filter rules.ProductFilter) ([]*rules.Product, error) {
	search := store.Fold(filter.Search)
	return read(ctx, s, func(t *tx) (found []*rules.Product) {
		var skus []string
		for listed := range t.scan(allProducts, max(filter.Prefix, justAfter(filter.After)), false) {
			if len(skus) == filter.Limit || !strings.HasPrefix(listed.key, filter.Prefix) {
				break
			}
			if strings.Contains(listed.value, search) {
				skus = append(skus, listed.key)
			}
		}
		t.eachProduct(skus, func(p *rules.Product) { found = append(found, p) })
		return found
	})
}

func (listed item) orderID() string { return listed.key[stampBytes:] }
func (listed item) order() row      { return orderRow(listed.orderID()) }

// orderQuery is a filter, with its order and its start as keys.
type orderQuery struct {
	rules.OrderFilter
	from      string
	backwards bool
}

func newOrderQuery(filter rules.OrderFilter) orderQuery {
	after := stamp(filter.After.Micros) + filter.After.ID
	switch {
	case filter.ByID:
		return orderQuery{filter, justAfter(stamp(0) + filter.After.ID), false}
	case !filter.UpdatedSince.IsZero():
		return orderQuery{filter, max(stamp(store.Micros(filter.UpdatedSince)), justAfter(after)), false}
	case filter.After == rules.OrderPosition{}:
		after = afterAll
	}
	return orderQuery{filter, after, true}
}

func (q orderQuery) key(o *rules.Order) string {
	if q.ByID {
		return stamp(0) + o.ID
	}
	return stamp(q.Position(&o.Order).Micros) + o.ID
}

// lists returns the shortest lists that have all the orders, and whether that is one list in the query's order.
func (q orderQuery) lists() (lists []list, sorted bool) {
	switch {
	case q.Search != "":
		return []list{ordersEndingLike(store.IDEnding(q.Search)), ordersWithReference(q.Search), ordersWithPayment(store.PaymentKey(q.Search))}, false
	case q.UserID != "":
		return []list{ordersOf(q.UserID)}, q.ByCreation() && !q.ByID
	case q.Reference != "":
		return []list{ordersWithReference(q.Reference)}, !q.ByID
	case q.ByID:
		return []list{ordersByID}, true
	case q.Status != "":
		return []list{ordersAt(q.Status)}, true
	}
	return []list{allOrders}, true
}

// likely passes on the items that the status and the time let through, which spares reading the others' records.
func (q orderQuery) likely(items iter.Seq[item]) iter.Seq[item] {
	return func(yield func(item) bool) {
		for listed := range items {
			updated, status := unstamp(listed.value)
			if updated >= store.Micros(q.UpdatedSince) && isOrAny(status, string(q.Status)) && !yield(listed) {
				return
			}
		}
	}
}

// matches checks the rest of the query.
func (q orderQuery) matches(o *rules.Order) bool {
	ending := store.IDEnding(q.Search)
	found := q.Search == "" || q.Search == o.Reference || len(ending) >= shortID && strings.HasSuffix(o.ID, ending) ||
		slices.Contains(store.PaymentKeys(o), store.PaymentKey(q.Search))
	return found && isOrAny(o.UserID, q.UserID) && isOrAny(o.Reference, q.Reference) && q.key(o) < q.from == q.backwards
}

// isOrAny compares a value with a filter's, which picks all when it is empty.
func isOrAny(value, wanted string) bool { return wanted == "" || value == wanted }

// Orders implements store.Lists.
func (s *Store) Orders(ctx context.Context, filter rules.OrderFilter) ([]*rules.Order, error) {
	q := newOrderQuery(filter)
	lists, sorted := q.lists()
	from := ""
	if sorted {
		from = q.from
	}
	return read(ctx, s, func(t *tx) (found []*rules.Order) {
		for _, l := range lists {
			for listed := range fetched(t, q.likely(t.scan(l, from, sorted && q.backwards)), item.order) {
				if o := t.order(listed.orderID()); o != nil && q.matches(o) {
					found = append(found, o)
				}
				if sorted && len(found) >= q.Limit {
					break
				}
			}
		}
		slices.SortFunc(found, func(a, b *rules.Order) int { return cmp.Compare(q.key(a), q.key(b)) })
		if found = slices.CompactFunc(found, func(a, b *rules.Order) bool { return a.ID == b.ID }); q.backwards {
			slices.Reverse(found)
		}
		return found[:min(len(found), q.Limit)]
	})
}
