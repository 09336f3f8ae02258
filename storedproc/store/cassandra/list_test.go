package cassandra

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A list that grows to three levels and shrinks to nothing always scans as a sorted map does.
func TestAListMatchesAMap(t *testing.T) {
	const l list = "test"
	random := rand.New(rand.NewPCG(1, 0))
	// Every row that the list can reach is in the view, so it needs no database.
	v := &view{entry: &entry{}, rows: rows{l.root(): ""}}
	model, deepest := map[string]string{}, 0
	anyKey := func() string { return fmt.Sprintf("%04d%s", random.IntN(3000), strings.Repeat("k", 300)) }
	for round := 0; round < 40 || len(model) > 0; round++ {
		tx := newTx(t.Context(), v)
		keys := slices.Sorted(maps.Keys(model))
		for range random.IntN(100) {
			if key := anyKey(); round < 40 {
				model[key] = strings.Repeat("v", random.IntN(200))
				tx.insert(l, key, model[key])
			}
		}
		for _, key := range append(keys[:min(len(keys), random.IntN(round+1))], anyKey(), anyKey()) {
			delete(model, key)
			tx.remove(l, key)
		}
		from, keys := anyKey(), slices.Sorted(maps.Keys(model))
		var got, all []item
		for each := range tx.scan(l, from, true) {
			got = slices.Insert(got, 0, each)
		}
		got = slices.AppendSeq(got, tx.scan(l, from, false))
		for _, key := range keys {
			all = append(all, item{key, model[key]})
		}
		check(t, tx.err)
		if !slices.Equal(got, all) {
			t.Fatalf("round %d: the list's %d items are not the map's %d", round, len(got), len(all))
		}
		depth := 1
		for p := tx.page(l.root()); p.branch; p = tx.page(p.items[0].page()) {
			depth++
		}
		deepest = max(deepest, depth)
		maps.Copy(v.rows, tx.writes)
	}
	want(t, "the most levels", deepest, 3)
	maps.DeleteFunc(v.rows, func(_ row, value string) bool { return value == "" })
	want(t, "the pages left", len(v.rows), 0)
}

func TestAnEntryIsWholeOrRefused(t *testing.T) {
	e := &entry{number: 7, id: "b", previous: "a", marks: marks{LastEvent: 3}, writes: rows{
		cartRow("ann"): strings.Repeat("x", 3*pieceBytes), {actions, "user/\x00", "n"}: "",
	}}
	pieces := must(e.pieces())(t)
	joined := must(joinPieces(7, "b", pieces))(t)
	want(t, "whether it is the same", len(pieces) == 4 && joined.previous == "a" && joined.marks == e.marks && maps.Equal(joined.writes, e.writes), true)
	for r := range pieces {
		others := maps.Clone(pieces)
		delete(others, r)
		if _, err := joinPieces(7, "b", others); err == nil {
			t.Errorf("it is read without the piece %s", r.name)
		}
	}
}
