package inventory

import (
	"context"
	"errors"
	"slices"
	"time"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// inventory runs rules on a Store, giving them the time and the settings.
type inventory struct {
	store.Store
	damage   *damageReports
	defaults rules.Defaults
	now      func() time.Time
	reopen   func(context.Context, []string)
	// committed hears of the changes of each transaction.
	committed func(*rules.Changes)
}

var errNeedsMore = errors.New("the rule needs a wider scope")

// update runs a rule in a transaction, and again for as long as it needs more locked.
func (v *inventory) update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	var changes *rules.Changes
	err := errNeedsMore
	for errors.Is(err, errNeedsMore) {
		err = v.Update(ctx, scope, func(state *rules.State) error {
			// The clock is read while the locks are held, so that changes to one row
			// get their times in the order in which they commit.
			state.Now, state.Defaults = rules.Stored(v.now()), v.defaults
			err := rule(state)
			if wider, again := state.Wider(); again {
				scope, err = wider, errNeedsMore
			}
			changes = state.Changes()
			return err
		})
	}
	if err != nil {
		return err
	}
	v.committed(changes)
	if reopened := reopenedBy(changes); len(reopened) > 0 && v.reopen != nil {
		v.reopen(ctx, reopened)
	}
	return nil
}

// reopenedBy returns the SKUs whose early answer a commit may have changed.
func reopenedBy(changes *rules.Changes) []string {
	skus := slices.Clone(changes.BackOnSale)
	for _, e := range changes.Events {
		if e.Delta > 0 || e.Type == rules.ProductUpdated || e.Type == rules.ProductDeleted || e.Type == rules.OrderPaid {
			skus = append(skus, e.SKU)
		}
	}
	slices.Sort(skus)
	return slices.Compact(skus)
}

func (v *inventory) read(ctx context.Context, scope rules.Scope) (*rules.State, error) {
	state, err := v.Read(ctx, scope)
	if err == nil {
		state.Now, state.Defaults = rules.Stored(v.now()), v.defaults
	}
	return state, err
}
