package client

import (
	"context"
	"net/http"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Cart reads a user's cart. A user who has none has an empty one.
func (c *Client) Cart(ctx context.Context, userID string) (Cart, error) {
	return fetch[Cart](ctx, c, get(cartPath(userID)))
}

// SetQuantity sets the total of a line that is in the cart, and waits for the
// result as [Client.Add] does. Lowering always succeeds; raising can be
// rejected or time out.
func (c *Client) SetQuantity(ctx context.Context, change QuantityChange, options ...Option) (Result, error) {
	call := keyed(http.MethodPatch, linePath(change.UserID, change.SKU), change, options)
	call.wait = longPoll
	result, err := fetch[Result](ctx, c, call)
	if err != nil {
		return Result{}, err
	}
	if result.Status == "" { // the answer was the cart: done without the queue
		return Result{Status: cart.Succeeded}, nil
	}
	return c.await(ctx, call, result)
}

// RemoveLine puts one line's units back on sale.
func (c *Client) RemoveLine(ctx context.Context, userID, sku string) (Cart, error) {
	return fetch[Cart](ctx, c, remove(linePath(userID, sku)))
}

// EmptyCart puts all of a cart's units back on sale.
func (c *Client) EmptyCart(ctx context.Context, userID string) (Cart, error) {
	return fetch[Cart](ctx, c, remove(cartPath(userID)))
}

// MergeCart moves a guest's holds and orders to the user they signed in as.
func (c *Client) MergeCart(ctx context.Context, userID, guestID string, options ...Option) (Cart, error) {
	return fetch[Cart](ctx, c, keyed(http.MethodPost, cartPath(userID)+"/merge", wire.Merge{From: guestID}, options))
}

func cartPath(userID string) string { return "/v1/carts/" + segment(userID) }

func linePath(userID, sku string) string { return cartPath(userID) + "/items/" + segment(sku) }
