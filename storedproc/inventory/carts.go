package inventory

import (
	"context"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

func cartCall(userID string) call {
	return call{class: capacity.Shopper, scope: rules.Scope{Users: []string{userID}, WholeCarts: true}}.check(cart.CheckName("user_id", userID))
}

// Cart returns what a user holds.
func (b *Backend) Cart(ctx context.Context, userID string) (wire.Cart, error) {
	return view(ctx, b, cartCall(userID), func(state *rules.State) (wire.Cart, error) { return state.View(userID) })
}

// Lower implements cart.Backend.
func (b *Backend) Lower(ctx context.Context, line cart.LineChange) (lowered cart.Lowered, err error) {
	c := cartCall(line.UserID).
		check(b.CheckOwnInventory(), cart.CheckName("sku", line.SKU), cart.CheckRange("quantity", line.Quantity, 1, cart.MaxQuantity)).
		once(line.IdempotencyKey, "lower", line.UserID, line.Item)
	after, err := change(ctx, b, c, func(state *rules.State) (_ wire.Cart, err error) {
		if lowered.LineRevision, err = state.Lower(line.UserID, line.Item); err != nil {
			return wire.Cart{}, err
		}
		if lowered.LineRevision != 0 {
			// A raise goes through the queue, which remembers its key.
			return wire.Cart{}, commitAnd{nil}
		}
		return state.View(line.UserID)
	})
	if err == nil && lowered.LineRevision == 0 {
		lowered.Cart, err = json.Marshal(after)
	}
	return lowered, err
}

// RemoveLine puts one line's units back on sale.
func (b *Backend) RemoveLine(ctx context.Context, userID, sku string) (wire.Cart, error) {
	return b.remove(ctx, cartCall(userID).check(cart.CheckName("sku", sku)), userID, sku)
}

// EmptyCart puts all of a cart's units back on sale.
func (b *Backend) EmptyCart(ctx context.Context, userID string) (wire.Cart, error) {
	return b.remove(ctx, cartCall(userID), userID, "")
}

func (b *Backend) remove(ctx context.Context, c call, userID, sku string) (wire.Cart, error) {
	return change(ctx, b, c, func(state *rules.State) (wire.Cart, error) {
		state.Remove(userID, sku)
		return state.View(userID)
	})
}
