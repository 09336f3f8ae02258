package cassandra

import (
	"cmp"
	"context"
	"iter"
	"math"
	"strings"
	"time"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// summaryRow has the hashes of the SKUs and order IDs in a finished stretch of events.
func summaryRow(stretch int64) row { return record("event summary/" + stamp(stretch)) }

// likelyStretches goes through the stretches in a filter's range that no summary rules out.
func (t *tx) likelyStretches(filter rules.EventFilter) iter.Seq[int64] {
	first, last, name := (filter.After+1)/stretchEvents, filter.Through/stretchEvents, cmp.Or(filter.OrderID, filter.SKU)
	from, hash := stamp(first), string(store.AppendNameHash(nil, name))
	if filter.NewestFirst {
		from = stamp(last + 1)
	}
	return func(yield func(int64) bool) {
		for listed := range t.scan(stretches, from, filter.NewestFirst) {
			stretch, _ := unstamp(listed.key)
			ruledOut := name != "" && stretch*stretchEvents < t.marks.Summarized && !strings.Contains(t.get(summaryRow(stretch)), hash)
			if stretch < first || stretch > last || !ruledOut && !yield(stretch) {
				return
			}
		}
	}
}

// SummarizeEvents implements store.Upkeep.
func (s *Store) SummarizeEvents(ctx context.Context) (more bool, err error) {
	var after, through int64
	hashes, err := read(ctx, s, func(t *tx) (hashes []byte) {
		after, through = t.marks.Summarized, 0
		for listed := range t.scan(stretches, stamp((after+1)/stretchEvents), false) {
			if stretch, _ := unstamp(listed.key); stretch < t.marks.LastEvent/stretchEvents {
				through = (stretch+1)*stretchEvents - 1
			}
			break
		}
		seen := map[string]bool{"": true}
		for e := range t.events(rules.EventFilter{After: after, Through: through}) {
			for _, name := range []string{e.SKU, e.OrderID} {
				if !seen[name] {
					seen[name], hashes = true, store.AppendNameHash(hashes, name)
				}
			}
		}
		return hashes
	})
	if err != nil || through == 0 {
		return false, err
	}
	return true, s.change(ctx, rules.Scope{}, func(t *tx) error {
		if t.marks.Summarized == after && t.marks.Trimmed/stretchEvents <= through/stretchEvents {
			t.put(summaryRow(through/stretchEvents), string(hashes))
			t.marks.Summarized = through
		}
		return nil
	})
}

// trimmedEvents is how many events one step of a trim deletes.
const trimmedEvents = stretchEvents

// TrimEvents implements store.Upkeep. Their copies in cartq_actions are left to their TTL.
func (s *Store) TrimEvents(ctx context.Context, before, now time.Time) (more bool, err error) {
	// An event dated well after now was written under a wrong clock. It goes with those that follow it.
	misdated := now.Add(time.Hour)
	expired, err := read(ctx, s, func(t *tx) (ids []int64) {
		old := 0
		for e := range t.events(rules.EventFilter{Through: math.MaxInt64}) {
			if old >= trimmedEvents || !e.At.Before(before) && e.At.Before(misdated) {
				break
			}
			if ids = append(ids, e.ID); e.At.Before(before) {
				old = len(ids)
			}
		}
		return ids[:old]
	})
	if err != nil || len(expired) == 0 {
		return false, err
	}
	return len(expired) >= trimmedEvents, s.change(ctx, rules.Scope{}, func(t *tx) error {
		for _, id := range expired {
			if id > t.marks.Trimmed { // another backend may have been quicker
				t.trimThrough(id)
			}
		}
		return nil
	})
}

// trimThrough moves the mark to the next event, and deletes the page and the stretch that this leaves.
func (t *tx) trimThrough(id int64) {
	last := t.marks.Trimmed
	if t.marks.Trimmed = id; last == 0 {
		return
	}
	if last/pageEvents != id/pageEvents {
		t.put(eventPageRow(last/pageEvents), "")
	}
	if last/stretchEvents != id/stretchEvents {
		t.put(summaryRow(last/stretchEvents), "")
		t.remove(stretches, stamp(last/stretchEvents))
	}
}
