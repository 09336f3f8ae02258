package checker

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
)

// soundDraw has one unit. The first entry wins it and gives it back, and the second wins it.
func soundDraw() (*Draw, []Event) {
	d := &Draw{ID: "d", SKUs: []string{"A"}, Seed: "seed", SeedHash: fmt.Sprintf("%x", sha256.Sum256([]byte("seed"))), PerSource: 1}
	for _, user := range []string{"ann", "bob", "cy"} {
		d.Confirmed = append(d.Confirmed, Entry{User: user, Source: "home", SKUs: d.SKUs})
	}
	d.Listed = d.Confirmed
	d.Listed = d.order()
	d.Listed[0].Won, d.Listed[1].Won = "A", "A"
	win := func(e Entry) Event { return Event{Type: "draw_won", SKU: "A", UserID: e.User, DrawID: "d", Delta: -1} }
	return d, []Event{
		{Type: "stock_counted", SKU: "A", Delta: 1}, win(d.Listed[0]), {Type: "draw_drawn", DrawID: "d"},
		{Type: "cart_removed", SKU: "A", Delta: 1}, win(d.Listed[1]),
	}
}

func TestEachUnfairnessIsReported(t *testing.T) {
	for name, test := range map[string]struct {
		want  Kind
		spoil func(*Draw, []Event)
	}{
		"nothing":                  {"", func(*Draw, []Event) {}},
		"another seed":             {Unfair, func(d *Draw, _ []Event) { d.SeedHash = "other" }},
		"another order":            {Unfair, func(d *Draw, _ []Event) { slices.Reverse(d.Listed) }},
		"an entry after the seed":  {Unfair, func(d *Draw, _ []Event) { d.Confirmed[0].SentAfterSeed = true }},
		"a winner out of turn":     {Unfair, func(d *Draw, e []Event) { e[4].UserID = d.Listed[2].User }},
		"a request round the line": {Unfair, func(_ *Draw, e []Event) { e[4].Type = "cart_added" }},
		"a second draw":            {Unfair, func(_ *Draw, e []Event) { e[3] = e[2] }},
		"a lost entry":             {Untrue, func(d *Draw, _ []Event) { d.Listed = d.Listed[:2] }},
		"a unit nobody got":        {Stranded, func(_ *Draw, e []Event) { e[4] = Event{} }},
	} {
		d, events := soundDraw()
		test.spoil(d, events)
		got := Violations{}
		if got.checkDraw(*d, events); (len(got) == 0) != (test.want == "") || test.want != "" && len(got[test.want]) == 0 {
			t.Errorf("%s: got %v, want %q", name, got, test.want)
		}
	}
}
