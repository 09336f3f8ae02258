package client

import (
	"context"

	"cartq/pkg/wire"
)

// CancelItems takes units that have not shipped out of an order. Like the other
// changes, it refuses with invalid_quantity if the order has too few.
func (c *Client) CancelItems(ctx context.Context, id string, cancellation Cancellation, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.CancelOrderItems, id).with(cancellation).keyed(options))
}

// ShipItems sends some units of a paid order.
func (c *Client) ShipItems(ctx context.Context, id string, shipment Shipment, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.ShipOrderItems, id).with(shipment).keyed(options))
}

// ReturnItems takes shipped units back.
func (c *Client) ReturnItems(ctx context.Context, id string, back Return, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.ReturnOrderItems, id).with(back).keyed(options))
}

// ExchangeItems swaps unshipped units for another product at the same price. After
// a refusal, such as insufficient_stock, the order has what it had.
func (c *Client) ExchangeItems(ctx context.Context, id string, exchange Exchange, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.ExchangeOrderItems, id).with(exchange).keyed(options))
}

// UpdateOrder changes an order's reference, or the time that is left to pay it.
func (c *Client) UpdateOrder(ctx context.Context, id string, update OrderUpdate, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.UpdateOrder, id).with(update).keyed(options))
}

// CreateStaffOrder makes an order from available units, and leaves the user's cart
// alone. It needs an admin key.
func (c *Client) CreateStaffOrder(ctx context.Context, order StaffOrder, options ...Option) (Order, error) {
	return fetch[Order](ctx, c, to(wire.CreateStaffOrder).with(order).keyed(options))
}
