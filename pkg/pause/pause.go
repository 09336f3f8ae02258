// Package pause is a sleep that a context can cut short.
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
