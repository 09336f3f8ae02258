package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"cartq/pkg/pause"
)

const (
	usualGarbageBytes = 48 << 20
	// A rush gets more: the garbage of about a second's requests, up to rushGarbageBytes.
	requestGarbageBytes, rushGarbageBytes = 4 << 10, 96 << 20
	// Below minGCPercent collecting would cost a large heap too much time.
	minGCPercent, maxGCPercent = 10, 400
	pacesPerSecond             = 5
)

// pacer lets a server gather a fixed amount of garbage, unless GOGC is set. By
// default Go doubles what is live, which collects a small, busy server too often
// and doubles the memory of one that holds thousands of waiting calls. `api` goes
// without: the SDK makes so much garbage beside those calls that it would lose speed.
type pacer struct {
	extraBytes uint64
	decided    atomic.Uint64 // requests since the last pace
}

func (p *pacer) run(ctx context.Context) error {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	for current := 0; os.Getenv("GOGC") == ""; {
		metrics.Read(samples)
		live := 1 + samples[0].Value.Uint64() + samples[1].Value.Uint64()
		rush := min(p.decided.Swap(0)*pacesPerSecond*requestGarbageBytes, rushGarbageBytes)
		garbage := usualGarbageBytes + max(p.extraBytes, rush)
		// In steps of ten, as a change briefly stops the world.
		if percent := int(min(max(10*garbage/live*10, minGCPercent), maxGCPercent)); percent != current {
			current = percent
			debug.SetGCPercent(percent)
		}
		if pause.For(ctx, time.Second/pacesPerSecond) != nil {
			break
		}
	}
	return nil
}
