package api

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
)

// poll reads the status items of the waiting calls, in shared batches, until ctx ends.
// Each lane has its own, so that a crowd in one does not hold up the other's results.
func (s *Server) poll(ctx context.Context, lane cart.Lane) {
	var reads errgroup.Group
	reads.SetLimit(remoteBatches)
	defer func() { _ = reads.Wait() }() // no read returns an error
	ticker := time.NewTicker(s.waiters.tick())
	defer ticker.Stop()
	arrivals := make(chan struct{}, 1)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-arrivals:
		}
		for ids := range slices.Chunk(s.waiters.due(time.Now(), lane), cart.MaxBatchRequests) {
			reads.Go(func() error {
				if s.pollOnce(ctx, ids) {
					select {
					case arrivals <- struct{}{}:
					default:
					}
				}
				return nil
			})
		}
	}
}

// pollOnce hands on the status items that are final, and reports whether a convoy has arrived.
func (s *Server) pollOnce(ctx context.Context, ids []string) bool {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	statusItems, err := s.cfg.Statuses.Get(call, ids)
	if ctx.Err() == nil {
		s.warn("poll statuses", err)
	}
	arrived := s.waiters.sight(statusItems, time.Now())
	s.Notify(statusItems)
	return arrived
}
