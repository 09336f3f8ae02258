package drill

import (
	"context"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestClosedLoopMakesEachCallOnceWithinItsConnections(t *testing.T) {
	var (
		tally    Tally
		made     [500]atomic.Int32
		inFlight atomic.Int32
	)
	Load{Connections: 8, Count: len(made), Duration: time.Minute}.Run(t.Context(), &tally, func(_ context.Context, n int) Outcome {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > 8 {
			t.Error("more than 8 calls are in flight")
		}
		made[n].Add(1)
		time.Sleep(50 * time.Microsecond)
		return Succeeded
	})
	for n := range made {
		if times := made[n].Load(); times != 1 {
			t.Fatalf("call %d was made %d times", n, times)
		}
	}
	if got := tally.Summary().Outcomes[Succeeded]; got != len(made) {
		t.Errorf("%d calls were recorded", got)
	}
}

// runFake runs a load on a fake clock, with call n taking takes(n).
func runFake(t *testing.T, load Load, stopAfter time.Duration, takes func(n int) time.Duration) (s Summary, elapsed time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), stopAfter)
		defer cancel()
		var tally Tally
		elapsed = load.Run(ctx, &tally, func(_ context.Context, n int) Outcome {
			time.Sleep(takes(n))
			return Succeeded
		})
		s = tally.Summary()
	})
	return s, elapsed
}

func always(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }

func TestAStallIsChargedToEveryCallThatItHeldUp(t *testing.T) {
	got, _ := runFake(t, Load{Connections: 1, Rate: 100, Duration: time.Second}, time.Hour, func(n int) time.Duration {
		if n == 0 {
			return time.Second
		}
		return 0
	})
	// The calls waited 1000, 990, ... 10 ms. Timed from their sending, 99 would show zero.
	if got.Requests != 100 || math.Abs(got.Latency.P50-500) > 5 {
		t.Errorf("got %d calls with a median of %v ms, want 100 and 500", got.Requests, got.Latency.P50)
	}
}

func TestLoadEndsOnTime(t *testing.T) {
	for name, test := range map[string]struct {
		load               Load
		stopAfter, elapsed time.Duration
		made, notSent      int
	}{
		"closed loop": {Load{Connections: 2, Duration: 3 * time.Second}, time.Hour, 3 * time.Second, 6, 0},
		"overrun":     {Load{Connections: 1, Rate: 10, Duration: 2 * time.Second}, time.Hour, 2*time.Second + grace, 12, 8},
		"cancelled":   {Load{Connections: 4, Rate: 0.1, Duration: time.Hour}, 15 * time.Second, 15 * time.Second, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			got, elapsed := runFake(t, test.load, test.stopAfter, always(time.Second))
			if elapsed != test.elapsed || got.Outcomes[Succeeded] != test.made || got.Outcomes[NotSent] != test.notSent {
				t.Errorf("got %s in %s, want %+v", got, elapsed, test)
			}
		})
	}
}

func TestPercentilesAreAtMostOnePercentHigh(t *testing.T) {
	var tally Tally
	if got := tally.Summary().Latency; got != (Latency{}) {
		t.Errorf("an empty tally has latency %+v", got)
	}
	for ms := range 1000 {
		tally.Record(Succeeded, time.Duration(ms+1)*time.Millisecond)
	}
	got := tally.Summary().Latency
	for want, got := range map[float64]float64{500: got.P50, 900: got.P90, 990: got.P99, 1000: got.Max} {
		if got < want || got > want*1.01 {
			t.Errorf("got %v ms, want %v", got, want)
		}
	}
}
