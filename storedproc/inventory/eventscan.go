package inventory

import (
	"context"
	"slices"
	"time"

	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// A filter with no index reads the log scanIDs at a time for up to scanTime, and then
// answers with what it has and a cursor.
const (
	scanIDs  = 100_000
	scanTime = time.Second
)

// scan returns a page of the filter's events, and narrows its range of IDs to
// what is left to read.
func (b *Backend) scan(ctx context.Context, filter *rules.EventFilter) (found []rules.Event, err error) {
	for started := time.Now(); filter.After < filter.Through && len(found) < filter.Limit && time.Since(started) < scanTime; {
		part, err := b.nextStretch(ctx, *filter)
		if err != nil {
			return nil, err
		}
		part.Limit -= len(found)
		events, err := b.events(ctx, capacity.Admin, part)
		if err != nil {
			return nil, err
		}
		found = append(found, events...)
		if len(events) == part.Limit {
			last := events[len(events)-1].ID
			part.After, part.Through = last-1, last
		}
		if filter.NewestFirst {
			filter.Through = part.After
		} else {
			filter.After = part.Through
		}
	}
	return found, nil
}

// nextStretch narrows a filter to as much as one query should read. IDs have gaps of any
// size, so the stretch is measured from an event. Going forwards it also ends at one,
// because its end may become a cursor.
func (b *Backend) nextStretch(ctx context.Context, part rules.EventFilter) (rules.EventFilter, error) {
	indexed := part.UserID != "" || part.SKU == "" && part.OrderID == "" && len(part.Types) == 0 ||
		slices.Equal(part.Types, []rules.EventType{rules.PaymentRefused})
	if indexed || part.Through-part.After <= scanIDs {
		return part, nil
	}
	start, found, err := b.edge(ctx, part.After, part.Through, part.NewestFirst)
	switch {
	case !found:
	case part.NewestFirst:
		part.After = max(part.After, start-scanIDs)
	default:
		part.Through, _, err = b.edge(ctx, start-1, min(part.Through, start+scanIDs), true)
		part.Through = max(part.Through, start) // in case they were trimmed meanwhile
	}
	return part, err
}

// edge returns the ID of the oldest or the newest event that is after one ID and up to another.
func (b *Backend) edge(ctx context.Context, after, through int64, newest bool) (id int64, found bool, err error) {
	events, err := b.events(ctx, capacity.Admin, rules.EventFilter{After: after, Through: through, NewestFirst: newest, Limit: 1})
	if len(events) == 0 {
		return 0, false, err
	}
	return events[0].ID, true, err
}

// summarizeEvents lets later scans skip what cannot match.
func (b *Backend) summarizeEvents(ctx context.Context) error {
	return b.takeTurns(ctx, trimRest, b.inventory.SummarizeEvents)
}
