package inventory

import (
	"context"
	"time"

	"cartq/pkg/cart"
)

// Reserver keeps the stock: cartq's own inventory, or a shop's procedure. The
// Backend calls it under the caps, so each call may use only one database
// connection at a time.
type Reserver interface {
	// Reserve decides requests in order and stores each outcome, refusals too,
	// in the transaction that reserves. A request whose ID and nonce have an
	// outcome, from this batch or an earlier one, gets that outcome. A request
	// with no items is being settled: its outcome is cart.Failed.
	Reserve(ctx context.Context, requests []cart.Request) ([]cart.Outcome, error)
	// Availability reports what is known of the SKUs, leaving out the others.
	Availability(ctx context.Context, skus []string) ([]cart.Availability, error)
	// TrimOutcomes forgets a bounded number of outcomes of requests accepted
	// before the given time, and reports whether more may be left.
	TrimOutcomes(ctx context.Context, before time.Time) (more bool, err error)
}
