package storetest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

func (s *suite) orderIDs(filter rules.OrderFilter) []string {
	s.Helper()
	filter.Limit = 10
	return keysOf(s, func(o *rules.Order) string { return o.ID })(s.store.Orders(s.Context(), filter))
}

func (s *suite) eventUsers(filter rules.EventFilter) []string {
	s.Helper()
	filter.Through, filter.Limit = math.MaxInt64, 10
	return keysOf(s, func(e rules.Event) string { return e.UserID })(s.store.Events(s.Context(), filter))
}

func (s *suite) lists() {
	s.stock(wire.ProductUpdate{}, "b2", "a", "B", "b1", "b3", "c")
	s.want("the first products", s.skus(rules.ProductFilter{Limit: 3}), []string{"B", "a", "b1"})
	s.want("the rest of a prefix", s.skus(rules.ProductFilter{Prefix: "b", After: "b1"}), []string{"b2", "b3"})

	first := s.order("1", "ann", "a")
	second := s.order("2", "bob", "a", rules.Paid)
	s.order("3", "ann", "a")
	s.want("all orders", s.orderIDs(rules.OrderFilter{}), []string{"3", "2", "1"})
	s.want("the next page", s.orderIDs(rules.OrderFilter{After: rules.OrderFilter{}.Position(&second.Order)}), []string{"1"})
	s.want("a user's", s.orderIDs(rules.OrderFilter{UserID: "ann"}), []string{"3", "1"})
	s.want("the paid ones", s.orderIDs(rules.OrderFilter{Status: rules.Paid}), []string{"2"})
	s.want("by reference", s.orderIDs(rules.OrderFilter{Reference: "for bob"}), []string{"2"})
	s.want("changed since", s.orderIDs(rules.OrderFilter{UpdatedSince: first.UpdatedAt.Add(time.Second)}), []string{"2", "3"})
}

func (s *suite) pagesOrders() {
	const orders = 1200
	s.stock(wire.ProductUpdate{}, "tee")
	s.order("another's", "bob", "tee")
	var want, got []string
	s.apply(rules.Scope{}, func(state *rules.State) {
		want = nil
		for i := range orders {
			// Several share each moment, so that a page can end among them.
			o := wire.Order{ID: fmt.Sprintf("%04d", i), UserID: "ann", CreatedAt: s.now.Add(time.Duration(i/7) * time.Second)}
			state.Changes().Orders, want = append(state.Changes().Orders, &rules.Order{Order: o}), append(want, o.ID)
		}
	})
	pages := 0
	for page, more := (rules.OrderPage{UserID: "ann"}), true; more; pages++ {
		state := s.read(rules.Scope{OrdersOf: page})
		slices.SortFunc(state.Orders, func(a, b *rules.Order) int { return strings.Compare(b.ID, a.ID) })
		for _, o := range state.Orders {
			got, page.Before = append(got, o.ID), rules.OrderFilter{UserID: "ann"}.Position(&o.Order)
		}
		more = state.MoreOrders
	}
	slices.Reverse(want)
	s.want("the orders, and whether there were several pages", []any{got, pages > 1}, []any{want, true})
}

func (s *suite) findsHolders() {
	s.stock(wire.ProductUpdate{}, `"tee"`, "cap", "mug")
	s.reserve("ann", `"tee"`, "cap")
	s.reserve("bob", "cap")
	s.reserve("cat", "mug")
	for want, skus := range map[string][]string{"ann": {`"tee"`}, "bob": {"cap"}, "cat": {"mug", "cap"}} {
		var users []string
		s.check(s.store.Holders(s.Context(), skus, func(c *rules.Cart) { users = append(users, c.UserID) }))
		s.want("whether "+want+" is shown", slices.Contains(users, want), true)
	}
}

func (s *suite) filtersEvents() {
	s.stock(wire.ProductUpdate{}, "tee")
	s.reserve("ann", "tee")
	s.reserve("bob", "cap")
	s.order("1", "cat", "tee")
	s.want("all", s.eventUsers(rules.EventFilter{}), []string{"", "ann", "bob", "cat", "cat"})
	s.want("a user's", s.eventUsers(rules.EventFilter{UserID: "cat"}), []string{"cat", "cat"})
	s.want("a SKU's", s.eventUsers(rules.EventFilter{SKU: "cap"}), []string{"bob"})
	s.want("an order's", s.eventUsers(rules.EventFilter{OrderID: "1"}), []string{"cat"})
	s.want("two types, newest first", s.eventUsers(rules.EventFilter{Types: []rules.EventType{rules.CartAdded, rules.RequestRejected}, NewestFirst: true}),
		[]string{"cat", "bob", "ann"})
	horizon, err := s.store.EventHorizon(s.Context())
	s.check(err)
	s.want("the event at the horizon", s.eventUsers(rules.EventFilter{After: horizon - 1}), []string{"cat"})
}

func (s *suite) listsDue() {
	s.stock(wire.ProductUpdate{}, "tee")
	bob := s.reserve("bob", "tee").AcceptedAt.Add(hold)
	s.reserve("ann", "tee")
	s.order("unpaid", "cat", "tee")
	s.order("paid", "dan", "tee", rules.Paid)
	keys, ctx, later := keysOf(s, func(due store.Due) string { return due.Key }), s.Context(), s.now.Add(time.Hour)
	s.want("the carts just before", keys(s.store.DueCarts(ctx, time.Time{}, bob.Add(-time.Microsecond))), []string{})
	s.want("the carts", keys(s.store.DueCarts(ctx, time.Time{}, later)), []string{"bob", "ann"})
	s.want("the carts after the first", keys(s.store.DueCarts(ctx, bob, later)), []string{"ann"})
	s.want("the orders", keys(s.store.DueOrders(ctx, time.Time{}, later)), []string{"unpaid"})
}

func (s *suite) keepsTasks() {
	task := rules.Task{Kind: rules.ReleaseHolds, Subject: "tee", DueAt: s.now.Add(time.Minute), Detail: "why"}
	due := func(kind rules.TaskKind, by time.Time) []rules.Task {
		tasks, err := s.store.DueTasks(s.Context(), kind, by)
		s.check(err)
		return tasks
	}
	for _, task.Detail = range []string{"first", "second"} {
		s.apply(rules.Scope{}, func(state *rules.State) { state.Schedule(task) })
	}
	s.want("the tasks that are due", due(task.Kind, task.DueAt), []rules.Task{task})
	s.want("the tasks of an earlier time or another kind", len(due(task.Kind, s.now))+len(due(rules.PauseLanes, task.DueAt)), 0)
	s.apply(rules.Scope{}, func(state *rules.State) { state.Finish(task) })
	s.want("the tasks left", len(due(task.Kind, task.DueAt)), 0)
}

func (s *suite) trimAll(before time.Time) {
	s.Helper()
	_, err := s.store.TrimOutcomes(s.Context(), before, s.now)
	s.check(err)
	_, err = s.store.TrimEvents(s.Context(), before, s.now)
	s.check(err)
	_, err = s.store.TrimOrders(s.Context(), before, s.now)
	s.check(err)
}

func (s *suite) trims() {
	s.stock(wire.ProductUpdate{}, "tee")
	s.order("open", "ann", "tee", rules.Paid)
	s.order("closed", "ann", "tee", rules.Cancelled)
	old := s.reserve("ann", "tee")
	last, err := s.store.EventHorizon(s.Context())
	s.check(err)
	recent := s.reserve("bob", "tee")
	s.trimAll(recent.AcceptedAt)

	s.want("the orders", s.orderIDs(rules.OrderFilter{}), []string{"open"})
	s.want("the events", s.eventUsers(rules.EventFilter{}), []string{"bob"})
	trimmed, err := s.store.EventsTrimmed(s.Context())
	s.want("the last event deleted", []any{trimmed, err}, []any{last, nil})
	s.want("the outcomes", s.read(rules.Scope{Requests: []cart.Request{old, recent}}).Outcomes,
		map[rules.RequestKey]cart.Outcome{{ID: recent.ID, Nonce: recent.Nonce}: {}})
}

func (s *suite) trimsPastTheFuture() {
	s.now = s.now.AddDate(10, 0, 0)
	s.reserve("misdated", "tee")
	s.now = s.now.AddDate(-10, 0, 0)
	old := s.reserve("old", "tee")
	s.trimAll(s.reserve("recent", "tee").AcceptedAt)
	s.want("the events", s.eventUsers(rules.EventFilter{}), []string{"recent"})
	s.want("the old outcomes", len(s.read(rules.Scope{Requests: []cart.Request{old}}).Outcomes), 0)
}

func (s *suite) keepsChanges() {
	s.stock(wire.ProductUpdate{}, "tee")
	s.stock(wire.ProductUpdate{PerUserLimit: wire.Set[int64](2)}, "tee")
	events, err := s.store.Events(s.Context(), rules.EventFilter{Through: math.MaxInt64, Limit: 10})
	s.check(err)
	s.want("a new product's changes", events[0].Changes == nil, true)
	s.want("an edit's", events[1].Changes, &wire.Changes{{Field: "per_user_limit", To: "2"}})
}
