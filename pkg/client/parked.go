package client

import (
	"context"
	"iter"

	"cartq/pkg/wire"
)

// The calls in this file need an admin key.

// Parked lists the parked records, newest first.
func (c *Client) Parked(ctx context.Context) iter.Seq2[Parked, error] {
	return list[Parked](ctx, c, to(wire.ListParked))
}

// ReplayParked queues a parked record again. A request that is final by now stays as it is.
func (c *Client) ReplayParked(ctx context.Context, id string, options ...Option) (Parked, error) {
	return fetch[Parked](ctx, c, to(wire.ReplayParked, id).keyed(options))
}

// DeleteParked discards a parked record.
func (c *Client) DeleteParked(ctx context.Context, id string) error {
	return c.do(ctx, to(wire.DeleteParked, id), nil)
}
