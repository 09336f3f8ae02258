package pause

import (
	"math/rand/v2"
	"time"
)

// Backoff spaces retries. Its pause starts at First and doubles up to Longest.
type Backoff struct{ First, Longest time.Duration }

// After returns the pause, with jitter, after a number of failures in a row.
func (b Backoff) After(failures int) time.Duration {
	const maxDoublings = 20 // so that the shift cannot overflow
	return Jitter(min(b.First<<min(max(failures-1, 0), maxDoublings), b.Longest))
}

// Jitter returns from half to one and a half times d, so that instances do not act in step.
func Jitter(d time.Duration) time.Duration { return d/2 + rand.N(d) }
