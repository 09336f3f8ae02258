package client

import (
	"context"

	"cartq/pkg/wire"
)

// Capacity reads the caps and the load. It needs an admin key.
func (c *Client) Capacity(ctx context.Context) (Capacity, error) {
	return fetch[Capacity](ctx, c, to(wire.GetCapacity))
}

// SetCapacity changes caps or pauses lanes, on every instance. It needs an admin key.
func (c *Client) SetCapacity(ctx context.Context, update CapacityUpdate) (Capacity, error) {
	return fetch[Capacity](ctx, c, to(wire.SetCapacity).with(update))
}
