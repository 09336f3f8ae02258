package client

import (
	"context"
	"iter"
	"net/http"
	"time"

	"cartq/pkg/cart"
)

// The calls in this file need an admin key.

// Parked is a queued record that a worker set aside, so as not to stall its shard.
type Parked struct {
	ID string `json:"id"`
	// Kind is "unreadable", "refused" or "forgotten".
	Kind       string    `json:"kind"`
	Lane       cart.Lane `json:"lane"`
	Shard      string    `json:"shard"`
	Sequence   string    `json:"sequence,omitzero"`
	RequestID  string    `json:"request_id,omitzero"`
	Cause      string    `json:"cause"`
	ParkedAt   time.Time `json:"parked_at"`
	ReplayedAt time.Time `json:"replayed_at,omitzero"`
	SizeBytes  int       `json:"size_bytes"`
	// Preview is the record's first KiB as text.
	Preview string `json:"preview"`
}

// Parked lists the parked records, newest first.
func (c *Client) Parked(ctx context.Context) iter.Seq2[Parked, error] {
	return list[Parked](ctx, c, "/v1/admin/parked")
}

// ReplayParked queues a parked record again. A request that is final by now stays as it is.
func (c *Client) ReplayParked(ctx context.Context, id string, options ...Option) (Parked, error) {
	return fetch[Parked](ctx, c, keyed(http.MethodPost, "/v1/admin/parked/"+segment(id)+"/replay", nil, options))
}

// DeleteParked discards a parked record.
func (c *Client) DeleteParked(ctx context.Context, id string) error {
	return c.do(ctx, remove("/v1/admin/parked/"+segment(id)), nil)
}
