package storetest

import (
	"fmt"
	"math"
	"slices"
	"time"

	"cartq/storedproc/rules"
)

func (s *suite) searchesSummarizedEvents() {
	// Some rare events lie where one summary ends and the next begins.
	rare := []int{3, 8191, 8192, 24_576 + 10}
	s.apply(rules.Scope{}, func(state *rules.State) {
		for i := range 24_576 + 20 {
			e := rules.Event{At: s.now, Type: rules.CartAdded, SKU: fmt.Sprint("common-", i%7), Quantity: int64(i)}
			if slices.Contains(rare, i) {
				e.SKU, e.OrderID = "rare", fmt.Sprint("order-", i)
			}
			state.Changes().Events = append(state.Changes().Events, e)
		}
	})
	horizon, err := s.store.EventHorizon(s.Context())
	s.check(err)
	found := func(filter rules.EventFilter) (positions []int) {
		events, err := s.store.Events(s.Context(), filter)
		s.check(err)
		for _, e := range events {
			positions = append(positions, int(e.Quantity))
		}
		return positions
	}
	steps := 0
	for more := true; more; steps++ {
		s.want("a SKU's", found(rules.EventFilter{SKU: "rare", Through: horizon, Limit: 10}), rare)
		s.want("its newest", found(rules.EventFilter{SKU: "rare", Through: math.MaxInt64, NewestFirst: true, Limit: 2}), []int{rare[3], rare[2]})
		s.want("those in a range", found(rules.EventFilter{SKU: "rare", After: horizon - 24_000, Through: horizon - 100, Limit: 10}), rare[1:3])
		s.want("an order's", found(rules.EventFilter{OrderID: "order-8192", Through: horizon, Limit: 10}), []int{8192})
		s.want("an unknown SKU's", found(rules.EventFilter{SKU: "none", Through: horizon, Limit: 10}), []int(nil))
		more, err = s.store.SummarizeEvents(s.Context())
		s.check(err)
	}
	s.want("whether anything was summarized", steps > 1, true)
	for more := true; more; s.check(err) {
		more, err = s.store.TrimEvents(s.Context(), s.now.Add(time.Hour), s.now)
	}
	s.want("what is left", found(rules.EventFilter{SKU: "rare", Through: horizon, Limit: 10}), []int(nil))
}
