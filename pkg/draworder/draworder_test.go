package draworder_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"cartq/pkg/draworder"
	"cartq/pkg/wire"
)

func seed(n int) string { return draworder.SeedHash(fmt.Sprint(n)) }

func sorted[T any](order *draworder.Order[T], perSource int64) (values []T) {
	for _, value := range order.Sorted(perSource) {
		values = append(values, value)
	}
	return values
}

// The order that is wanted came from the program in docs/draws.md.
func TestTheOrderIsTheOneThatIsPublished(t *testing.T) {
	order := draworder.New[string](strings.Repeat("0123456789abcdef", 4), 0)
	for _, user := range strings.Fields("a1 a2 a3 a4 a5 b1 b2 b3 c1 靴1") {
		order.Add(user, user[:len(user)-1], user == "b1", user)
	}
	if got, want := strings.Join(sorted(order, 2), " "), "b2 b3 靴1 a1 c1 a2 b1 a3 a4 a5"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// 600 bot accounts on 20 sources enter first, and then 2,400 people, for 500 units.
func TestNeitherSpeedNorAccountsBuyAChance(t *testing.T) {
	const draws, bots, people, units, tenths = 200, 600, 2400, 500, 10
	var botWins int
	var wins [tenths]float64
	for n := range draws {
		order := draworder.New[int](seed(n), bots+people)
		for i := range bots {
			order.Add(fmt.Sprint("bot", i), fmt.Sprint("address", i%20), false, -1)
		}
		for i := range people {
			order.Add(fmt.Sprint("person", i), fmt.Sprint("phone", i), false, i*tenths/people)
		}
		for _, tenth := range sorted(order, 3)[:units] {
			if tenth < 0 {
				botWins++
			} else {
				wins[tenth]++
			}
		}
	}
	if mean, fair := float64(botWins)/draws, units*60.0/(people+60); math.Abs(mean-fair) > 1 {
		t.Errorf("bots win %.1f units a draw, but their 60 picks should win %.1f", mean, fair)
	}
	var chiSquared float64
	expected := float64(draws*units-botWins) / tenths
	for _, won := range wins {
		chiSquared += (won - expected) * (won - expected) / expected
	}
	t.Logf("bots win %.1f a draw; people's wins by tenth of arrival %v, chi-squared %.1f", float64(botWins)/draws, wins, chiSquared)
	if chiSquared > 21.7 { // the 1% point for nine degrees of freedom
		t.Errorf("people's wins depend on when they entered: %v", wins)
	}
}

func TestVerifyFindsEachKindOfCheating(t *testing.T) {
	order := draworder.New[wire.ListedEntry](seed(1), 0)
	for i := range 6 {
		e := wire.ListedEntry{Entry: wire.Entry{UserID: fmt.Sprint("user", i), SKUs: []string{"shoe"}, Status: wire.Waiting}, Source: fmt.Sprint(i % 2)}
		order.Add(e.UserID, e.Source, false, e)
	}
	fair := sorted(order, 1)
	fair[0].Status, fair[0].SKU = wire.Won, "shoe"
	type entries = []wire.ListedEntry
	for cause, cheat := range map[string]func(*wire.Draw, entries){
		"":                    func(*wire.Draw, entries) {},
		"still secret":        func(d *wire.Draw, _ entries) { d.Seed = "" },
		"does not match":      func(d *wire.Draw, _ entries) { d.Seed = seed(2) },
		"but lists 6":         func(d *wire.Draw, _ entries) { d.Entries++ },
		"gives place 3":       func(_ *wire.Draw, e entries) { e[2], e[3] = e[3], e[2] },
		"behind a late entry": func(_ *wire.Draw, e entries) { e[1].Late = true },
		"who waits for it":    func(_ *wire.Draw, e entries) { e[4].Status, e[4].SKU = wire.Won, "shoe" },
	} {
		d := wire.Draw{DrawSettings: wire.DrawSettings{EntriesPerSource: 1}, Entries: 6, Seed: seed(1), SeedHash: draworder.SeedHash(seed(1))}
		listed := slices.Clone(fair)
		cheat(&d, listed)
		_, err := draworder.Verify(d, func(yield func(wire.ListedEntry, error) bool) {
			for _, entry := range listed {
				if !yield(entry, nil) {
					return
				}
			}
		}, func(string) (wire.Entry, error) { return wire.Entry{Status: wire.Waiting}, nil })
		if (err == nil) != (cause == "") || !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
