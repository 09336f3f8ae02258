package client

import "context"

const capacityPath = "/v1/admin/capacity"

// Capacity reads the caps and the load. It needs an admin key.
func (c *Client) Capacity(ctx context.Context) (Capacity, error) {
	return fetch[Capacity](ctx, c, get(capacityPath))
}

// SetCapacity changes caps or pauses lanes, on every instance. It needs an admin key.
func (c *Client) SetCapacity(ctx context.Context, update CapacityUpdate) (Capacity, error) {
	return fetch[Capacity](ctx, c, put(capacityPath, update))
}
