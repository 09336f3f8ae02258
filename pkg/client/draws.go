package client

import (
	"context"
	"iter"

	"cartq/pkg/wire"
)

// Draw reads a draw.
func (c *Client) Draw(ctx context.Context, id string) (Draw, error) {
	return fetch[Draw](ctx, c, to(wire.GetDraw, id))
}

// EnterDraw enters a user for one unit. Entering again before the draw changes only
// the choices. Its refusals are draw_not_open and draw_full.
func (c *Client) EnterDraw(ctx context.Context, id string, entry NewEntry) (Entry, error) {
	return fetch[Entry](ctx, c, to(wire.EnterDraw, id).with(entry))
}

// Entry reads a user's entry. The unit of one that has won is in the user's cart.
func (c *Client) Entry(ctx context.Context, id, userID string) (Entry, error) {
	return fetch[Entry](ctx, c, to(wire.GetEntry, id, userID))
}

// WithdrawEntry takes a user out of a draw. A winner gives up the unit, if it is still in the cart.
func (c *Client) WithdrawEntry(ctx context.Context, id, userID string) (Entry, error) {
	return fetch[Entry](ctx, c, to(wire.WithdrawEntry, id, userID))
}

// PutDraw makes a draw, or replaces its settings. It needs an admin key, as do the calls below.
func (c *Client) PutDraw(ctx context.Context, id string, settings DrawSettings) (Draw, error) {
	return fetch[Draw](ctx, c, to(wire.PutDraw, id).with(settings))
}

// EndDraw ends a draw's line, or calls off a draw whose time has not come.
func (c *Client) EndDraw(ctx context.Context, id string) (Draw, error) {
	return fetch[Draw](ctx, c, to(wire.EndDraw, id))
}

// Draws lists the draws by ID.
func (c *Client) Draws(ctx context.Context) iter.Seq2[Draw, error] {
	return list[Draw](ctx, c, to(wire.ListDraws))
}

// DrawEntries lists the entries that have a status, or with "" all of them. Once the
// draw is drawn they come in its order.
func (c *Client) DrawEntries(ctx context.Context, id string, status EntryStatus) iter.Seq2[ListedEntry, error] {
	return list[ListedEntry](ctx, c, to(wire.ListEntries, id).where("status", string(status), "limit", "1000"))
}

// DrawSummary counts a draw's entries by status, product and source.
func (c *Client) DrawSummary(ctx context.Context, id string) (DrawSummary, error) {
	return fetch[DrawSummary](ctx, c, to(wire.GetDrawSummary, id))
}

// Disqualify takes a user or a source out of a draw. What they won and have not ordered goes to the line.
func (c *Client) Disqualify(ctx context.Context, id string, who Disqualification) (DisqualificationResult, error) {
	return fetch[DisqualificationResult](ctx, c, to(wire.Disqualify, id).with(who))
}
