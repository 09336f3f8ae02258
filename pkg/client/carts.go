package client

import (
	"context"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Cart reads a user's cart. A user who has none has an empty one.
func (c *Client) Cart(ctx context.Context, userID string) (Cart, error) {
	return fetch[Cart](ctx, c, to(wire.GetCart, userID))
}

// SetQuantity sets the total of a line that is in the cart, and waits for the
// result as [Client.Add] does. Lowering always succeeds; raising can be
// rejected or time out.
func (c *Client) SetQuantity(ctx context.Context, change QuantityChange, options ...Option) (Result, error) {
	call := to(wire.SetCartItemQuantity, change.UserID, change.SKU).with(change).keyed(options).waiting(longPoll)
	result, err := fetch[Result](ctx, c, call)
	if err != nil {
		return Result{}, err
	}
	if result.Status == "" { // the change needed no queue, so the answer was the cart
		return Result{Status: cart.Succeeded}, nil
	}
	return c.await(ctx, call, result)
}

// RemoveLine puts one line's units back on sale.
func (c *Client) RemoveLine(ctx context.Context, userID, sku string) (Cart, error) {
	return fetch[Cart](ctx, c, to(wire.RemoveCartItem, userID, sku))
}

// EmptyCart puts all of a cart's units back on sale.
func (c *Client) EmptyCart(ctx context.Context, userID string) (Cart, error) {
	return fetch[Cart](ctx, c, to(wire.ClearCart, userID))
}

// MergeCart moves a guest's holds and orders to the user they signed in as.
func (c *Client) MergeCart(ctx context.Context, userID, guestID string, options ...Option) (Cart, error) {
	return fetch[Cart](ctx, c, to(wire.MergeCart, userID).with(wire.Merge{From: guestID}).keyed(options))
}
