package capacity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/wire"
)

// The bounds on the caps.
const (
	MaxTransactions      = 10_000
	MaxRequestsPerSecond = 10_000_000
)

// settings are the operator's caps. Each has its own document, so that two operators
// who change different ones do not undo each other.
func settings[T any](c *Controller) cluster.Kind[T] {
	return cluster.Kind[T]{Documents: c.config.Documents, Name: "capacity", Field: "value"}
}

// checkUpdate reports the first cap that is out of bounds.
func checkUpdate(change wire.CapacityUpdate) error {
	for _, lane := range change.PausedLanes.Value {
		if !slices.Contains(cart.Lanes[:], lane) {
			return cart.Invalid("paused_lanes may list only hot and normal")
		}
	}
	return cmp.Or(
		wire.CheckNumber("max_transactions", change.MaxTransactions, 1, MaxTransactions),
		wire.CheckNumber("max_requests_per_second", change.MaxRequestsPerSecond, 0, MaxRequestsPerSecond),
	)
}

// Apply stores a change. It holds here on return, and elsewhere after a heartbeat.
func (c *Controller) Apply(ctx context.Context, change wire.CapacityUpdate) error {
	if err := checkUpdate(change); err != nil {
		return err
	}
	change.PausedLanes.Value = slices.Compact(slices.Sorted(slices.Values(change.PausedLanes.Value)))
	// This takes no slot, as it is how an operator gets an instance some.
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	err := cmp.Or(
		store(ctx, c, "max_transactions", change.MaxTransactions),
		store(ctx, c, "max_requests_per_second", change.MaxRequestsPerSecond),
		store(ctx, c, "paused_lanes", change.PausedLanes),
	)
	if err != nil {
		return err
	}
	return c.beat(ctx)
}

func store[T any](ctx context.Context, c *Controller, key string, field wire.Field[T]) error {
	switch {
	case !field.Given:
		return nil
	case field.Null:
		return settings[T](c).Delete(ctx, key)
	}
	return settings[T](c).Put(ctx, key, field.Value, time.Time{})
}

func (c *Controller) readCaps(ctx context.Context) (Caps, error) {
	caps := c.config.Defaults
	docs, err := settings[jsontext.Value](c).List(ctx)
	targets := map[string]any{
		"max_transactions":        &caps.MaxTransactions,
		"max_requests_per_second": &caps.MaxRequestsPerSecond,
		"paused_lanes":            &caps.PausedLanes,
	}
	for _, doc := range docs {
		if doc.Err == nil && targets[doc.Key] != nil {
			doc.Err = json.Unmarshal(doc.Value, targets[doc.Key])
		}
		if doc.Err != nil {
			return caps, fmt.Errorf("the stored %s is not readable, so set it again: %w", doc.Key, doc.Err)
		}
	}
	return caps, err
}
