package capacity_test

import (
	"context"
	"testing"
	"time"

	"cartq/storedproc/capacity"
)

func TestEveryInstanceNamesTheCapThatWorkWaitsFor(t *testing.T) {
	for want, caps := range map[string]capacity.Caps{
		"":                        {MaxTransactions: 200},
		"max_transactions":        {MaxTransactions: 4},
		"max_requests_per_second": {MaxTransactions: 200, MaxRequestsPerSecond: 20},
	} {
		simulate(t, caps, func(t *testing.T, d *deployment) {
			busy, idle := d.start("a"), d.start("b")
			time.Sleep(5 * time.Second)
			var calm context.CancelFunc
			d.ctx, calm = context.WithCancel(d.ctx)
			defer calm()
			d.flood(busy, capacity.Hot)
			time.Sleep(3 * time.Second)
			if here, there := busy.Status().AtCap, idle.Status().AtCap; here != want || there != want {
				t.Errorf("with %+v, the instances are at %q and %q", caps, here, there)
			}
			calm()
			time.Sleep(10 * time.Second)
			if status := idle.Status(); status.AtCap != "" {
				t.Errorf("after the flood: %+v", status)
			}
		})
	}
}
