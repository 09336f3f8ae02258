// Package pause has the sleep and the backoff that retry loops share.
package pause

import (
	"context"
	"time"
)

// For waits for d. If ctx ends first it returns ctx's error.
func For(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
