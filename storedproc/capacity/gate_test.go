package capacity

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCheckoutsThatShareSlotsLeaveHalfToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{checkoutsPerSlot: 8, slots: 4, leaseEnd: time.Now().Add(time.Hour)}
		for _, class := range []Class{Checkout, Hot} {
			for range 100 {
				go func() { _ = g.enter(t.Context(), class) }()
			}
			synctest.Wait()
		}
		if g.inFlight() != 4 || g.running[Checkout] != 16 || g.running[Hot] != 2 {
			t.Errorf("%d slots are taken, by %v", g.inFlight(), g.running)
		}
	})
}
