package pause

import (
	"math"
	"testing"
	"time"
)

func TestBackoffDoublesUpToItsLongest(t *testing.T) {
	backoff := Backoff{First: time.Second, Longest: 5 * time.Second}
	for failures, seconds := range map[int]time.Duration{0: 1, 1: 1, 2: 2, 3: 4, 4: 5, math.MaxInt: 5} {
		want := seconds * time.Second
		for range 100 {
			if got := backoff.After(failures); got < want/2 || got >= want*3/2 {
				t.Fatalf("after %d failures the pause is %v, want about %v", failures, got, want)
			}
		}
	}
}
