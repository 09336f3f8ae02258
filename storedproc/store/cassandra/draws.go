package cassandra

import (
	"context"
	"slices"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// Draws implements store.Lists.
func (s *Store) Draws(ctx context.Context, after string, limit int) ([]*rules.Draw, error) {
	return read(ctx, s, func(t *tx) (found []*rules.Draw) {
		for listed := range fetched(t, t.scan(allDraws, justAfter(after), false), func(listed item) row { return drawRow(listed.key) }) {
			if found = append(found, decoded[rules.Draw](t, drawRow(listed.key))); len(found) >= limit {
				break
			}
		}
		return found
	})
}

// Entries implements store.Lists.
func (s *Store) Entries(ctx context.Context, drawID string, after, through int64) ([]*rules.Entry, error) {
	return read(ctx, s, func(t *tx) (found []*rules.Entry) {
		if d := decoded[rules.Draw](t, drawRow(drawID)); d != nil {
			wanted := entryRows(drawID, slices.Collect(numbers(after+1, min(through, d.Entries), false)))
			t.eachEntry(wanted, func(e *rules.Entry) { found = append(found, e) })
		}
		return found
	})
}

func entryRows(drawID string, numbers []int64) []row {
	return rowsOf(numbers, func(number int64) row { return drawEntryRow(drawID, number) })
}

// eachEntry shows use the entry in each row once.
func (t *tx) eachEntry(wanted []row, use func(*rules.Entry)) {
	t.fetch(wanted...)
	shown := make(map[row]bool, len(wanted))
	for _, r := range wanted {
		if e := decoded[rules.Entry](t, r); e != nil && !shown[r] {
			e.StoredKey, shown[r] = e.Key(), true
			use(e)
		}
	}
}

// drawRows is a draw's part of firstRows.
func drawRows(scope rules.DrawScope) []row {
	first := rowsOf(scope.Entrants, func(userID string) row { return entriesOf(userID).root() })
	if scope.ID != "" {
		first = append(append(first, drawRow(scope.ID)), entryRows(scope.ID, scope.Numbers)...)
	}
	return first
}

func (t *tx) loadDraw(scope rules.DrawScope, state *rules.State) {
	if scope.ID != "" {
		state.Draw = decoded[rules.Draw](t, drawRow(scope.ID))
	}
	wanted := entryRows(scope.ID, scope.Numbers)
	for _, userID := range scope.Entrants {
		for listed := range t.scan(entriesOf(userID), "", false) {
			if number, drawID := unstamp(listed.key); scope.ID == "" || scope.ID == drawID {
				wanted = append(wanted, drawEntryRow(drawID, number))
			}
		}
	}
	if t.eachEntry(wanted, state.AddEntry); state.Draw == nil || t.err != nil {
		return
	}
	pages := rowsOf(state.WantedPages(), func(index int64) row { return drawPageRow(scope.ID, index) })
	t.fetch(pages...)
	for _, r := range pages {
		if page := decoded[rules.Page](t, r); page != nil {
			state.AddPage(page)
		}
	}
}

func (t *tx) saveDraw(changes *rules.DrawChanges) {
	d := changes.Draw
	if d == nil {
		return
	}
	for _, e := range changes.Entries {
		t.put(drawEntryRow(d.ID, e.Number), t.must(store.Encode(e)))
		t.relist(entryListings(e, e.StoredKey), entryListings(e, e.Key()))
	}
	for _, e := range changes.DeletedEntries {
		t.put(drawEntryRow(d.ID, e.Number), "")
		t.relist(entryListings(e, e.StoredKey), nil)
	}
	for _, index := range changes.DeletedPages {
		t.put(drawPageRow(d.ID, index), "")
	}
	for _, page := range changes.Pages {
		t.put(drawPageRow(d.ID, int64(page.Index)), t.must(store.Encode(page)))
	}
	if changes.DeletesDraw {
		t.put(drawRow(d.ID), "")
		t.remove(allDraws, d.ID)
	} else {
		t.put(drawRow(d.ID), t.must(store.Encode(d)))
		t.insert(allDraws, d.ID, "")
	}
}

func entryListings(e *rules.Entry, userID string) []listing {
	if userID == "" {
		return nil
	}
	return []listing{{entriesOf(userID), item{key: stamp(e.Number) + e.DrawID}}}
}
