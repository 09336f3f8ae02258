package client

import (
	"context"
	"io"
	"iter"
	"time"

	"cartq/pkg/wire"
)

// OrderFilter narrows [Client.Orders]. The zero value is every order.
type OrderFilter struct {
	Status    OrderStatus
	Reference string
	UserID    string
	// Search is an order's ID or its last six characters, its reference, or the details of a payment.
	Search string
	// UpdatedSince also turns the list to oldest first.
	UpdatedSince time.Time
}

// CreateOrder checks out a cart. Its refusals are cart_empty, cart_changed and limit_exceeded.
func (c *Client) CreateOrder(ctx context.Context, checkout Checkout, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.CreateOrder).with(checkout).keyed(options))
}

// Order reads an order.
func (c *Client) Order(ctx context.Context, id string) (Order, error) {
	return fetch[Order](ctx, c, to(wire.GetOrder, id))
}

// SetOrderStatus moves an order on. A status that it has or has passed changes
// nothing. If paying is refused with order_cancelled, refund the shopper.
func (c *Client) SetOrderStatus(ctx context.Context, id string, change StatusChange, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.SetOrderStatus, id).with(change).keyed(options))
}

// UserOrders lists a user's orders, newest first.
func (c *Client) UserOrders(ctx context.Context, userID string) iter.Seq2[Order, error] {
	return list[Order](ctx, c, to(wire.ListUserOrders, userID))
}

// Orders lists everyone's orders, latest update first. It needs an admin key.
func (c *Client) Orders(ctx context.Context, filter OrderFilter) iter.Seq2[Order, error] {
	return list[Order](ctx, c, filter.on(wire.ListOrders))
}

// ExportOrders writes orders to w as CSV, with a row for each item. After an error,
// what was written is incomplete. It needs an admin key.
func (c *Client) ExportOrders(ctx context.Context, w io.Writer, filter OrderFilter) error {
	return c.download(ctx, filter.on(wire.ExportOrders), w)
}

func (f OrderFilter) on(route *wire.Route) *call {
	var since string
	if !f.UpdatedSince.IsZero() {
		since = f.UpdatedSince.UTC().Format(time.RFC3339Nano)
	}
	return to(route).where("status", string(f.Status), "reference", f.Reference, "user_id", f.UserID, "q", f.Search, "updated_since", since)
}
