package cluster

import (
	"context"

	"cartq/pkg/cart"
)

// probeID is a well-formed request ID to read; it need not exist.
var probeID = cart.RequestID("readiness", "probe")

// Probe checks the two parts that both an API and a worker need. Its error is
// safe to show without a key.
func Probe(ctx context.Context, statuses cart.Statuses, backend cart.Backend) error {
	if _, err := statuses.Get(ctx, []string{probeID}); err != nil {
		return cart.NotReady("the status store is not answering")
	}
	state, err := backend.State(ctx, nil)
	switch {
	case err != nil:
		return cart.NotReady("the backend is not answering")
	case !state.Healthy:
		return cart.NotReady("the backend's database is not answering")
	}
	return nil
}
