package inventory

import (
	"context"
	"slices"
	"strings"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// disqualifiedAtOnce is small, as each entry may be on a page of its own.
const disqualifiedAtOnce = 64

// Disqualify takes a user's entry, or all of a source's, out of a draw.
func (b *Backend) Disqualify(ctx context.Context, id string, who wire.Disqualification) (result wire.DisqualificationResult, err error) {
	c := drawCall(capacity.Admin, rules.DrawScope{ID: id}).check(cart.CheckText("user_id", who.UserID, cart.MaxNameBytes),
		cart.CheckText("source", who.Source, cart.MaxNameBytes), cart.CheckText("reason", who.Reason, maxNoteBytes))
	switch {
	case (who.UserID == "") == (who.Source == ""):
		return result, cart.Invalid("give either user_id or source")
	case who.Reason == "":
		return result, cart.Invalid("reason is required")
	case who.UserID != "":
		c.scope.Draw.Entrants, c.scope.Draw.Places = []string{who.UserID}, true
		result, err = change(ctx, b, c, func(state *rules.State) (wire.DisqualificationResult, error) {
			return wire.DisqualificationResult{Disqualified: 1}, state.DisqualifyUser(who.UserID, who.Reason)
		})
	default:
		var task rules.Task
		if task, err = change(ctx, b, c, func(state *rules.State) (rules.Task, error) { return state.DisqualifySource(who.Source, who.Reason) }); err != nil {
			return result, err
		}
		if result.Disqualified, err = b.disqualifyEntries(ctx, capacity.Admin, task); err != nil {
			err = cart.InDoubt("disqualify a source's entries", err)
		}
	}
	b.awaitServing(ctx, id)
	return result, err
}

// disqualifyEntries goes through a draw for the entries of a disqualified source, and counts them.
func (b *Backend) disqualifyEntries(ctx context.Context, class capacity.Class, task rules.Task) (count int64, err error) {
	id, source, _ := strings.Cut(task.Subject, "\t")
	err = b.eachEntryOf(ctx, class, id, func(entries []*rules.Entry) (bool, error) {
		var numbers []int64
		for _, e := range entries {
			if e.Source == source {
				if count++; e.Status != wire.Disqualified {
					numbers = append(numbers, e.Number)
				}
			}
		}
		for some := range slices.Chunk(numbers, disqualifiedAtOnce) {
			c := drawCall(class, rules.DrawScope{ID: id, Numbers: some, Places: true})
			if err := apply(ctx, b, c, func(state *rules.State) { state.DisqualifyLoaded(task.Detail) }); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	if err == nil {
		err = apply(ctx, b, call{class: class}, func(state *rules.State) { state.Finish(task) })
	}
	return count, err
}

// eachEntryOf is eachEntry for all that a draw has now. A draw that is gone has none.
func (b *Backend) eachEntryOf(ctx context.Context, class capacity.Class, id string, use func([]*rules.Entry) (bool, error)) error {
	d, err := view(ctx, b, drawCall(class, rules.DrawScope{ID: id}), func(state *rules.State) (*rules.Draw, error) { return state.Draw, nil })
	if err != nil || d == nil {
		return err
	}
	return b.eachEntry(ctx, class, id, 0, d.Entries, use)
}
