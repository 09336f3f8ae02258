package admission

import (
	"math"
	"strconv"
	"testing"
	"time"

	"cartq/pkg/cluster"

	"pgregory.net/rapid"
)

func TestTallyNeverCountsTooHigh(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Up to 8 names fit, and must then be exact but for the window's last slot.
		names := rapid.IntRange(1, 20).Draw(t, "names")
		counts := newTally(time.Minute, tallyWays)
		now, events := counts.start, map[string][]time.Time{}
		for range 200 {
			now = now.Add(time.Duration(rapid.IntRange(0, 9000).Draw(t, "ms")) * time.Millisecond)
			name := strconv.Itoa(rapid.IntRange(1, names).Draw(t, "name"))
			events[name] = append(events[name], now)
			counts.add(now, name, math.MaxInt32)
			for name, times := range events {
				within := func(window time.Duration) (n int) {
					for _, at := range times {
						if now.Sub(at) < window {
							n++
						}
					}
					return n
				}
				got := counts.count(now, name)
				if got > within(time.Minute) || names <= tallyWays && got < within(54*time.Second) {
					t.Fatalf("counted %d of %s, which had %d in the last minute", got, name, within(time.Minute))
				}
			}
		}
	})
}

func TestBotsStandOutAmidMillions(t *testing.T) {
	const passersPerMS = 40 // 2.4 million in the minute
	counts := newTally(time.Minute, talliedShoppers)
	for ms := range 60_000 {
		now := counts.start.Add(time.Duration(ms) * time.Millisecond)
		for i := range passersPerMS {
			counts.add(now, strconv.Itoa(ms*passersPerMS+i), math.MaxInt32)
		}
		counts.add(now, "shopper-"+strconv.Itoa(ms%5000), math.MaxInt32)
		if ms%200 < 3 {
			counts.add(now, "bot-"+strconv.Itoa(ms%200), math.MaxInt32)
		}
	}
	flagged := counts.top(counts.start.Add(time.Minute), 10, 201)
	if len(flagged) != 3 {
		t.Fatalf("flagged %v, want the three bots", flagged)
	}
	for _, source := range flagged {
		if source.Name[:4] != "bot-" {
			t.Errorf("flagged %v", source)
		}
	}
}

func TestANewcomerToAFullTallyIsListedFromItsSecondEvent(t *testing.T) {
	counts := newTally(time.Minute, tallyWays)
	for n := range tallyWays + 1 {
		counts.add(counts.start, strconv.Itoa(n), math.MaxInt32)
	}
	if top := counts.top(counts.start, 100, 1); len(top) != tallyWays-1 {
		t.Errorf("top = %v", top)
	}
	counts.add(counts.start, "8", math.MaxInt32)
	if top := counts.top(counts.start, 100, 1); top[0] != (cluster.Count{Name: "8", N: 2}) {
		t.Errorf("top = %v", top)
	}
}

func TestTopKeepsTheHighest(t *testing.T) {
	counts := newTally(time.Minute, talliedShoppers)
	for n := 1; n <= 100; n++ {
		for range n {
			counts.add(counts.start, strconv.Itoa(n), math.MaxInt32)
		}
	}
	top := counts.top(counts.start, 3, 1)
	if len(top) != 3 || top[0] != (cluster.Count{Name: "100", N: 100}) || top[2] != (cluster.Count{Name: "98", N: 98}) {
		t.Errorf("top = %v", top)
	}
}
