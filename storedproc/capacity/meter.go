package capacity

import (
	"time"

	"cartq/pkg/wire"
)

const (
	// A cap counts as reached when work waited for it for this share of the time.
	// The load alone cannot tell, as both caps keep some room for bursts and other classes.
	reachedShare = 0.3
	// reachedFor outlasts the gaps between a worker's batches.
	reachedFor = 3 * time.Second
)

// totals are an instance's running totals.
type totals struct {
	admitted                           int64
	busy, waitedForRate, waitedForSlot time.Duration
}

func (c *Controller) totals() totals {
	_, busy := c.gate.state()
	_, admitted := c.limiter.state()
	return totals{admitted, busy, time.Duration(c.limiter.waited.Load()), time.Duration(c.gate.waited.Load())}
}

// meter turns running totals into a Load, and sees which cap holds work back.
type meter struct {
	at        time.Time
	before    totals
	load      wire.Load
	reached   string
	reachedAt time.Time
}

func (m *meter) read(now totals) (_ wire.Load, atCap string) {
	if seconds := time.Since(m.at).Seconds(); seconds >= 1 {
		m.load = wire.Load{
			Transactions:      (now.busy - m.before.busy).Seconds() / seconds,
			RequestsPerSecond: float64(now.admitted-m.before.admitted) / seconds,
		}
		switch {
		case (now.waitedForRate - m.before.waitedForRate).Seconds() >= reachedShare*seconds:
			m.reached, m.reachedAt = "max_requests_per_second", time.Now()
		case (now.waitedForSlot - m.before.waitedForSlot).Seconds() >= reachedShare*seconds:
			m.reached, m.reachedAt = "max_transactions", time.Now()
		case time.Since(m.reachedAt) >= reachedFor:
			m.reached = ""
		}
		m.at, m.before = time.Now(), now
	}
	return m.load, m.reached
}
