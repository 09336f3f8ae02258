package inventory

import (
	"context"
	"sync"

	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// Each step here is one short transaction that checks what it finds under the draw's
// lock. So any backend can take up a draw at any point, and several may at once.

// advanceDraw does all that is due on one draw.
func (b *Backend) advanceDraw(ctx context.Context, id string) error {
	var d *rules.Draw
	c := drawStep(rules.DrawScope{ID: id, Products: true})
	step, err := change(ctx, b, c, func(state *rules.State) (rules.DrawStep, error) {
		d = state.Draw
		return state.AdvanceDraw(), nil
	})
	if step == rules.OrderEntries && err == nil {
		step, err = rules.ServeEntries, b.orderEntries(ctx, d)
	}
	for more := step != rules.NothingDue; more && err == nil && ctx.Err() == nil; {
		if step == rules.ServeEntries {
			more, err = b.serveSome(ctx, id)
		} else if more, err = b.deleteSome(ctx, &d); more {
			sleep(ctx, trimRest)
		}
	}
	return err
}

func drawStep(scope rules.DrawScope) call { return drawCall(capacity.Upkeep, scope) }

func (b *Backend) orderEntries(ctx context.Context, d *rules.Draw) error {
	c := drawStep(rules.DrawScope{ID: d.ID})
	ctx, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer stop()
	renewing.Go(func() {
		for sleep(ctx, rules.RenewOrderingEvery) {
			_ = apply(ctx, b, c, (*rules.State).KeepOrdering) // at worst, another backend does the same work
		}
	})

	if err := b.draws.orderingRoom.Acquire(ctx, d.OnTime); err != nil {
		return err
	}
	defer b.draws.orderingRoom.Release(d.OnTime)
	ordering := rules.NewOrdering(d)
	if err := b.eachEntry(ctx, c.class, d.ID, 0, d.OnTime, all(ordering.Consider)); err != nil {
		return err
	}
	for pages := range ordering.Steps() {
		if err := apply(ctx, b, c, func(state *rules.State) { state.StorePages(pages) }); err != nil {
			return err
		}
	}
	return nil
}

// serveSome reads who is next without a lock, and then locks and serves them.
func (b *Backend) serveSome(ctx context.Context, id string) (more bool, err error) {
	c := drawStep(rules.DrawScope{ID: id, Products: true})
	for _, narrow := range []func(*rules.State){
		func(state *rules.State) { c.scope.Draw.Pages = state.NextPages() },
		func(state *rules.State) { c.scope.Draw = state.NextInLine() },
		func(state *rules.State) {
			for _, e := range state.Entries {
				c.scope.Users = append(c.scope.Users, e.UserID)
			}
		},
	} {
		state, err := load(ctx, b, c)
		if err != nil {
			return false, err
		}
		narrow(state)
	}
	c.scope.Limits = true
	return change(ctx, b, c, func(state *rules.State) (bool, error) { return state.ServeLine(), nil })
}

// deleteSome leaves in d what is left of the draw.
func (b *Backend) deleteSome(ctx context.Context, d **rules.Draw) (more bool, err error) {
	c := drawStep(rules.DrawScope{ID: (*d).ID, Numbers: (*d).LastNumbers()})
	return change(ctx, b, c, func(state *rules.State) (bool, error) {
		*d = state.Draw
		return state.DeleteSome(), nil
	})
}
