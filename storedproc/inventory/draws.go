package inventory

import (
	"context"

	"cartq/pkg/cart"
	"cartq/pkg/draworder"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

func drawCall(class capacity.Class, scope rules.DrawScope) call {
	return call{class: class, scope: rules.Scope{Draw: scope}}.check(cart.CheckName("id", scope.ID))
}

// changeDraw runs a rule on a draw and its products, and shows the draw.
func (b *Backend) changeDraw(ctx context.Context, c call, rule func(*rules.State) error) (wire.Draw, error) {
	c.scope.Draw.Products = true
	return change(ctx, b, c, func(state *rules.State) (wire.Draw, error) {
		if err := rule(state); err != nil {
			return wire.Draw{}, err
		}
		return state.Draw.View(state.Now), nil
	})
}

// PutDraw makes a draw, or changes its settings.
func (b *Backend) PutDraw(ctx context.Context, id string, update rules.DrawUpdate) (wire.Draw, error) {
	settings, err := update.Settings()
	c := drawCall(capacity.Admin, rules.DrawScope{ID: id}).check(err)
	// A draw that does not exist has no row to lock. No user's ID has a tab in it.
	c.scope.Users, c.scope.SKUs = []string{"draw\t" + id}, settings.SKUs
	return b.changeDraw(ctx, c, func(state *rules.State) error { return state.PutDraw(settings, draworder.NewSeed()) })
}

// EndDraw ends a draw, and puts its products on ordinary sale.
func (b *Backend) EndDraw(ctx context.Context, id string) (wire.Draw, error) {
	return b.changeDraw(ctx, drawCall(capacity.Admin, rules.DrawScope{ID: id}), (*rules.State).EndDraw)
}

// Draws lists the draws whose ID sorts behind after.
func (b *Backend) Draws(ctx context.Context, after string, limit int) (views []wire.Draw, err error) {
	if err := cart.CheckText("after", after, cart.MaxNameBytes); err != nil {
		return nil, err
	}
	draws, err := query(ctx, b, capacity.Admin, func(ctx context.Context) ([]*rules.Draw, error) { return b.inventory.Draws(ctx, after, limit) })
	for _, d := range draws {
		views = append(views, d.View(b.config.Now()))
	}
	return views, err
}

func (b *Backend) readDraw(ctx context.Context, scope rules.DrawScope) (*rules.State, error) {
	return view(ctx, b, drawCall(capacity.Admin, scope), func(state *rules.State) (*rules.State, error) {
		_, err := state.LoadedDraw()
		return state, err
	})
}
