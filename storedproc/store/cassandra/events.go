package cassandra

import (
	"context"
	"iter"
	"slices"
	"strings"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// Events are kept as lines of JSON, in pages that their IDs pick. IDs have long gaps, so a
// list has the stretches of IDs that are in use.
const (
	// pageEvents is small, as every commit writes the last page again.
	pageEvents    = 64
	stretchEvents = 128 * pageEvents

	stretches list = "event stretches"
	// refusedPayments is the partition of cartq_actions that has those events, as each user's has their own.
	refusedPayments = "refused payments"
)

func eventPageRow(page int64) row { return record("events/" + stamp(page)) }

func (t *tx) saveEvents(events []rules.Event) {
	pages := map[int64][]string{}
	for _, e := range events {
		e.ID = max(t.marks.LastEvent+1, t.view.log.nextEvent.Load())
		page, line := e.ID/pageEvents, t.must(store.Encode(&e))
		if pages[page] == nil && page == t.marks.LastEvent/pageEvents {
			pages[page] = []string{t.get(eventPageRow(page))}
		}
		if e.ID/stretchEvents != t.marks.LastEvent/stretchEvents {
			t.insert(stretches, stamp(e.ID/stretchEvents), "")
		}
		pages[page], t.marks.LastEvent = append(pages[page], line, "\n"), e.ID
		if e.UserID != "" {
			t.put(row{actions, userPrefix + e.UserID, stamp(e.ID)}, line)
		}
		if e.Type == rules.PaymentRefused {
			t.put(row{actions, refusedPayments, stamp(e.ID)}, line)
		}
	}
	for page, lines := range pages {
		t.put(eventPageRow(page), strings.Join(lines, ""))
	}
}

// Events implements store.EventLog.
func (s *Store) Events(ctx context.Context, filter rules.EventFilter) ([]rules.Event, error) {
	return read(ctx, s, func(t *tx) (found []rules.Event) {
		for e := range t.events(filter) {
			if found = append(found, e); len(found) >= filter.Limit {
				break
			}
		}
		return found
	})
}

// events goes through all that a filter picks, whatever its limit.
func (t *tx) events(filter rules.EventFilter) iter.Seq[rules.Event] {
	filter.After, filter.Through = max(filter.After, t.marks.Trimmed), min(filter.Through, t.marks.LastEvent)
	lines := t.pagedLines(filter)
	if filter.UserID != "" {
		lines = t.actionLines(userPrefix+filter.UserID, filter)
	} else if slices.Equal(filter.Types, []rules.EventType{rules.PaymentRefused}) {
		lines = t.actionLines(refusedPayments, filter)
	}
	return func(yield func(rules.Event) bool) {
		if filter.After >= filter.Through {
			return
		}
		for line := range lines {
			e, err := store.Decode[rules.Event]("an event", "in the log", line)
			if t.fail(err); err != nil {
				return
			}
			picked := e.ID > filter.After && e.ID <= filter.Through && isOrAny(e.SKU, filter.SKU) && isOrAny(e.OrderID, filter.OrderID) &&
				(len(filter.Types) == 0 || slices.Contains(filter.Types, e.Type))
			if picked && !yield(*e) {
				return
			}
		}
	}
}

// pagedLines goes through the pages that may have a filter's events.
func (t *tx) pagedLines(filter rules.EventFilter) iter.Seq[string] {
	pages := func(yield func(int64) bool) {
		for stretch := range t.likelyStretches(filter) {
			first, last := max(filter.After+1, stretch*stretchEvents), min(filter.Through, (stretch+1)*stretchEvents-1)
			for page := range numbers(first/pageEvents, last/pageEvents, filter.NewestFirst) {
				if !yield(page) {
					return
				}
			}
		}
	}
	return func(yield func(string) bool) {
		for page := range fetched(t, pages, eventPageRow) {
			lines := slices.Collect(strings.Lines(t.get(eventPageRow(page))))
			if filter.NewestFirst {
				slices.Reverse(lines)
			}
			if slices.ContainsFunc(lines, func(line string) bool { return !yield(line) }) {
				return
			}
		}
	}
}

// EventHorizon implements store.EventLog.
func (s *Store) EventHorizon(ctx context.Context) (int64, error) {
	return read(ctx, s, func(t *tx) int64 { return t.marks.LastEvent })
}

// EventsTrimmed implements store.EventLog.
func (s *Store) EventsTrimmed(ctx context.Context) (int64, error) {
	return read(ctx, s, func(t *tx) int64 { return t.marks.Trimmed })
}
