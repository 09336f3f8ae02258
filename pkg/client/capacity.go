package client

import (
	"context"

	"cartq/pkg/cart"
)

const capacityPath = "/v1/admin/capacity"

// Capacity is the backend's caps and its load, summed over its instances.
type Capacity struct {
	MaxTransactions int64 `json:"max_transactions"`
	// MaxRequestsPerSecond is zero when there is no such cap.
	MaxRequestsPerSecond float64     `json:"max_requests_per_second"`
	PausedLanes          []cart.Lane `json:"paused_lanes"`
	Instances            int         `json:"instances"`
	Load                 Load        `json:"load"`
}

// Load is what the backend did in the last second.
type Load struct {
	// Transactions is the mean number in flight.
	Transactions      float64 `json:"transactions"`
	RequestsPerSecond float64 `json:"requests_per_second"`
}

// CapacityUpdate changes the fields that are given. Clearing a cap returns it
// to the backend's flag.
type CapacityUpdate struct {
	MaxTransactions      Field[int64]       `json:"max_transactions,omitzero"`
	MaxRequestsPerSecond Field[int64]       `json:"max_requests_per_second,omitzero"`
	PausedLanes          Field[[]cart.Lane] `json:"paused_lanes,omitzero"`
}

// Capacity reads the caps and the load. It needs an admin key.
func (c *Client) Capacity(ctx context.Context) (Capacity, error) {
	return fetch[Capacity](ctx, c, get(capacityPath))
}

// SetCapacity changes caps or pauses lanes, on every instance. It needs an admin key.
func (c *Client) SetCapacity(ctx context.Context, update CapacityUpdate) (Capacity, error) {
	return fetch[Capacity](ctx, c, put(capacityPath, update))
}
