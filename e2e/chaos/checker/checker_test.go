package checker

import "testing"

// soundRun is one shopper who got a unit and paid for it, and one who came too late.
func soundRun() ([]*Visit, *Shop) {
	won := &Request{Key: "won", Items: Units{"A": 1}, Told: [][]Answer{
		{{Code: 503}, {}, {202, "w", "is_queuing", ""}, {Code: 500}, {200, "w", "is_requested", ""}, {200, "w", "succeeded", ""}},
		{{200, "w", "succeeded", ""}},
	}}
	lost := &Request{Key: "lost", Items: Units{"A": 1}, Told: [][]Answer{{{200, "l", "timed_out", ""}}}}
	order := Order{ID: "o", User: "winner", Status: "paid", Items: Units{"A": 1}}
	return []*Visit{
			{User: "winner", Requests: []*Request{won}, Cart: Units{"A": 1}, Ordered: Units{"A": 1}, Order: &order},
			{User: "loser", Requests: []*Request{lost}, Cart: Units{}},
		}, &Shop{
			Stocked: Units{"A": 2},
			Stock:   map[string]Stock{"A": {OnHand: 2, Available: 1, Paid: 1}},
			Carts:   map[string]Units{},
			Orders:  []Order{order},
			Events:  []Event{{"stock_counted", "A", "", "", "", 2}, {"cart_added", "A", "w", "", "", -1}},
		}
}

func TestASoundRunPasses(t *testing.T) {
	if visits, shop := soundRun(); len(Check(visits, *shop)) > 0 {
		t.Error(Check(visits, *shop))
	}
}

func TestEachViolationIsReported(t *testing.T) {
	tell := func(visit int, answers ...Answer) func([]*Visit, *Shop) {
		return func(visits []*Visit, _ *Shop) {
			request := visits[visit].Requests[0]
			request.Told = append(request.Told, answers)
		}
	}
	record := func(events ...Event) func([]*Visit, *Shop) {
		return func(_ []*Visit, shop *Shop) { shop.Events = append(shop.Events, events...) }
	}
	for name, test := range map[string]struct {
		want  Kind
		spoil func([]*Visit, *Shop)
	}{
		"two final answers":          {Contradicted, tell(0, Answer{200, "w", "rejected", "failed"})},
		"a final answer reopened":    {Contradicted, tell(0, Answer{200, "w", "succeeded", ""}, Answer{200, "w", "is_requested", ""})},
		"a timeout after a claim":    {Contradicted, tell(1, Answer{200, "l", "is_requested", ""}, Answer{200, "l", "timed_out", ""})},
		"an accepted one is gone":    {Contradicted, tell(0, Answer{202, "w", "is_queuing", ""}, Answer{Code: 404})},
		"a second reservation":       {ReservedTwice, record(Event{"cart_added", "A", "w", "", "", -1})},
		"a timeout that reserved":    {Untrue, record(Event{"cart_added", "A", "l", "", "", -1})},
		"oversold for a moment":      {Oversold, record(Event{"cart_added", "A", "x", "", "", -2}, Event{"cart_removed", "A", "", "", "", 2})},
		"oversold at the end":        {Oversold, func(_ []*Visit, s *Shop) { s.Carts["loser"] = Units{"A": 2} }},
		"a hold nobody was told":     {Untrue, func(_ []*Visit, s *Shop) { s.Carts["loser"] = Units{"A": 1} }},
		"told before it was held":    {Untrue, func(v []*Visit, _ *Shop) { v[0].Cart = Units{} }},
		"a lost payment":             {Untrue, func(_ []*Visit, s *Shop) { s.Orders[0].Status = "created" }},
		"a lost shipment":            {Untrue, func(v []*Visit, _ *Shop) { v[0].Changes = []Change{{Kind: "shipped", SKU: "A"}} }},
		"a cancellation nobody made": {Untrue, func(v []*Visit, s *Shop) { s.Orders[0].Cancelled = Units{"A": 1}; v[0].Order = &s.Orders[0] }},
		"a lost order":               {Untrue, func(_ []*Visit, s *Shop) { s.Orders = nil }},
		"a unit held by no cart":     {Leaked, func(_ []*Visit, s *Shop) { s.Stock["A"] = Stock{OnHand: 2, Held: 1, Paid: 1} }},
		"a request with no ending":   {Stranded, func(v []*Visit, _ *Shop) { v[1].Requests[0].Told[0][0].Status = "is_requested" }},
	} {
		visits, shop := soundRun()
		test.spoil(visits, shop)
		if got := Check(visits, *shop); len(got[test.want]) == 0 {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}
