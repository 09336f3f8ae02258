package storetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// draw makes a draw for a new product of the same name, to be drawn in an hour.
func (s *suite) draw(id string) {
	s.Helper()
	s.stock(wire.ProductUpdate{}, id)
	settings := wire.DrawSettings{SKUs: []string{id}, OpensAt: s.now, DrawsAt: s.now.Add(time.Hour), EntriesPerSource: 3}
	s.update(rules.Scope{SKUs: settings.SKUs, Draw: rules.DrawScope{ID: id}}, func(state *rules.State) error {
		return state.PutDraw(settings, strings.Repeat("0", 64))
	})
}

func drawScope(id string, users ...string) rules.Scope {
	return rules.Scope{Draw: rules.DrawScope{ID: id, Products: true, Entrants: users, Places: true, LastPage: true}}
}

func (s *suite) enter(id, user string) error {
	return s.try(drawScope(id, user), func(state *rules.State) error { return state.Enter(wire.NewEntry{UserID: user, SKUs: []string{id}}) })
}

func entryKey(e *rules.Entry) string { return fmt.Sprint(e.DrawID, " ", e.Number, " ", e.UserID) }

func (s *suite) keepsDraws() {
	const odd = `湯 "'\%_`
	s.draw("b")
	s.draw(odd)
	s.want("the draws after a", keysOf(s, func(d *rules.Draw) string { return d.ID })(s.store.Draws(s.Context(), "a", 5)), []string{"b", odd})
	s.want("the draws after b", keysOf(s, func(d *rules.Draw) string { return d.ID })(s.store.Draws(s.Context(), "b", 1)), []string{odd})
	for _, user := range []string{"ann", odd, "guest"} {
		s.check(s.enter("b", user))
	}
	s.check(s.enter(odd, "ann"))
	loaded := func(scope rules.DrawScope) []string {
		return slices.Sorted(slices.Values(keysOf(s, entryKey)(s.read(rules.Scope{Draw: scope}).Entries, nil)))
	}
	s.want("a range", keysOf(s, entryKey)(s.store.Entries(s.Context(), "b", 1, 2)), []string{"b 2 " + odd})
	s.want("by number", loaded(rules.DrawScope{ID: "b", Numbers: []int64{3, 1, 9}}), []string{"b 1 ann", "b 3 guest"})
	s.want("by user", loaded(rules.DrawScope{ID: "b", Entrants: []string{"ann", "nobody"}}), []string{"b 1 ann"})
	s.want("in every draw", loaded(rules.DrawScope{Entrants: []string{"ann"}}), []string{"b 1 ann", odd + " 1 ann"})

	s.apply(drawScope("b", "member", "guest"), func(state *rules.State) { state.MergeEntries("member", "guest") })
	s.want("after a merge", loaded(rules.DrawScope{ID: "b", Entrants: []string{"member", "guest"}}), []string{"b 3 member"})

	request := s.reserve("bob", "b")
	s.want("the stored refusal", s.read(rules.Scope{Requests: []cart.Request{request}}).Outcomes[rules.RequestKey{ID: request.ID, Nonce: request.Nonce}],
		cart.Outcome{Reason: cart.DrawOnly, SKU: "b", DrawID: "b"})

	s.now = s.now.Add(time.Hour)
	s.check(s.enter("b", "late"))
	pages := rules.Scope{Draw: rules.DrawScope{ID: "b", Pages: []int64{0, 2}}}
	s.want("the pages", s.read(pages).Pages, map[int]*rules.Page{2: {Index: 2, Numbers: []int64{4}, Wanted: []rules.Choices{"0"}}})
}

func (s *suite) deletesDraws() {
	s.draw("kept")
	s.draw("old")
	s.check(s.enter("kept", "ann"))
	s.now = s.now.Add(time.Hour)
	s.update(rules.Scope{SKUs: []string{"old"}}, func(state *rules.State) error {
		_, err := state.Count("old", wire.StockCount{})
		return err
	})
	s.check(s.enter("old", "ann"))
	s.update(drawScope("old"), (*rules.State).EndDraw)
	s.apply(rules.Scope{Draw: rules.DrawScope{ID: "old", Numbers: []int64{1}}}, func(state *rules.State) { state.DeleteSome() })
	s.want("the draw", s.read(drawScope("old")).Draw, (*rules.Draw)(nil))
	s.want("the entries", keysOf(s, entryKey)(s.read(drawScope("", "ann")).Entries, nil), []string{"kept 1 ann"})

	settings := wire.DrawSettings{SKUs: []string{"old"}, OpensAt: s.now, DrawsAt: s.now}
	s.update(rules.Scope{SKUs: settings.SKUs, Draw: rules.DrawScope{ID: "old"}}, func(state *rules.State) error { return state.PutDraw(settings, "") })
	s.want("the pages of a new draw with its ID", len(s.read(drawScope("old")).Pages), 0)
}

func (s *suite) entriesTakeTurns() {
	s.draw("shoe")
	var entrants errgroup.Group
	for i := range 16 {
		entrants.Go(func() error { return s.enter("shoe", fmt.Sprint("user", i/2)) })
	}
	s.check(entrants.Wait())
	s.want("the count", s.read(drawScope("shoe")).Draw.Entries, int64(8))
	s.want("the entries", len(keysOf(s, entryKey)(s.store.Entries(s.Context(), "shoe", 0, 100))), 8)
}
