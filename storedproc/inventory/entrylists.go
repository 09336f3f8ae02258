package inventory

import (
	"cmp"
	"context"
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// scanEntries is how many entries one read takes, when a draw's are gone through.
const scanEntries = 5000

// eachEntry reads a draw's entries after one number and through another, without a
// lock. It gives use each read's worth, until that returns false.
func (b *Backend) eachEntry(ctx context.Context, class capacity.Class, id string, after, through int64, use func([]*rules.Entry) (bool, error)) error {
	for more := true; more && after < through; after += scanEntries {
		entries, err := query(ctx, b, class, func(ctx context.Context) ([]*rules.Entry, error) {
			return b.inventory.Entries(ctx, id, after, min(after+scanEntries, through))
		})
		if err == nil {
			more, err = use(entries)
		}
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

// all makes eachEntry show use every entry.
func all(use func(*rules.Entry)) func([]*rules.Entry) (bool, error) {
	return func(entries []*rules.Entry) (bool, error) {
		for _, e := range entries {
			use(e)
		}
		return true, nil
	}
}

// DrawEntries lists a draw's entries that have a status, or with none all of them.
func (b *Backend) DrawEntries(ctx context.Context, id string, status wire.EntryStatus, after rules.EntryCursor, limit int) (listed []rules.ListedEntry, err error) {
	if status != "" && !slices.Contains(wire.EntryStatuses, status) {
		return nil, cart.Invalid("status must be one of %v", wire.EntryStatuses)
	}
	if after.Number < 0 || after.Page < 0 {
		return nil, cart.Invalid("after is not a cursor of this list")
	}
	state, err := b.readDraw(ctx, rules.DrawScope{ID: id})
	if err != nil {
		return nil, err
	}
	d := state.Draw
	add := func(e rules.ListedEntry) {
		if len(listed) < limit && (status == "" || e.Status == status) {
			listed = append(listed, e)
		}
	}
	if !d.Drawn || after.Number > 0 {
		err = b.eachEntry(ctx, capacity.Admin, id, after.Number, d.Entries, func(entries []*rules.Entry) (bool, error) {
			for _, e := range entries {
				add(rules.ListedEntry{ListedEntry: d.ViewEntry(e), Next: rules.EntryCursor{Number: e.Number}})
			}
			return len(listed) < limit, nil
		})
		return listed, err
	}
	for from := after.Slot; len(listed) < limit && err == nil; {
		pages := d.PagesFrom(from.Page, status == wire.Waiting)
		if len(pages) == 0 {
			break
		}
		from, err = b.listPages(ctx, rules.DrawScope{ID: id, Pages: pages}, from, status, max(limit, fewestListed), add)
	}
	return listed, err
}

// fewestListed keeps a short list of a rare status from taking a read for every few entries.
const fewestListed = 1000

func (b *Backend) listPages(ctx context.Context, scope rules.DrawScope, from rules.Slot, status wire.EntryStatus, limit int, add func(rules.ListedEntry)) (rules.Slot, error) {
	order, err := b.readDraw(ctx, scope)
	if err != nil {
		return from, err
	}
	numbers, places, next := order.Candidates(from, status, limit)
	found, err := b.readDraw(ctx, rules.DrawScope{ID: scope.ID, Numbers: numbers})
	for i := 0; i < len(numbers) && err == nil; i++ {
		if e := found.EntryAt(numbers[i]); e != nil {
			add(order.ViewAt(places[i], e))
		}
	}
	return next, cmp.Or(err, ctx.Err())
}

// DrawSummary counts a draw's entries by status, product and source.
func (b *Backend) DrawSummary(ctx context.Context, id string) (counts wire.DrawSummary, err error) {
	state, err := b.readDraw(ctx, rules.DrawScope{ID: id})
	if err != nil {
		return counts, err
	}
	if err := b.draws.summaryRoom.Acquire(ctx, state.Draw.Entries); err != nil {
		return counts, err
	}
	defer b.draws.summaryRoom.Release(state.Draw.Entries)
	summary := rules.NewSummary(state.Draw)
	err = b.eachEntry(ctx, capacity.Admin, id, 0, state.Draw.Entries, all(summary.Consider))
	return summary.Counts(), err
}
