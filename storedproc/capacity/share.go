package capacity

import (
	"cmp"
	"context"
	"errors"
	"time"

	"cartq/pkg/pause"
	"cartq/pkg/wire"
)

const (
	beatInterval = 500 * time.Millisecond
	// joinInterval is the quicker pace while waiting for others to make room.
	joinInterval = 100 * time.Millisecond
	beatTimeout  = 2 * time.Second
	// peerTimeout is how long an instance's share outlives its last heartbeat.
	peerTimeout = 3 * time.Second
	// lease is how long a heartbeat lets this instance start transactions. It is short
	// of peerTimeout, so that they have ended when the others take the slots.
	lease = peerTimeout - 500*time.Millisecond
)

// share is an instance's heartbeat: the slots that it may be using.
type share struct {
	Slots int       `json:"slots"`
	Beat  int64     `json:"beat"`
	Load  wire.Load `json:"load"`
	AtCap string    `json:"at_cap,omitzero"`
}

// Status is as of the latest heartbeat. While heartbeats fail it has the last
// known caps, and nothing of the load or of other instances.
func (c *Controller) Status() wire.Capacity {
	status, defaults := *c.status.Load(), c.config.Defaults.status()
	status.Defaults = wire.Caps{MaxTransactions: defaults.MaxTransactions, MaxRequestsPerSecond: defaults.MaxRequestsPerSecond}
	if !c.Healthy() {
		status.DatabaseDown, status.Instances, status.Load, status.AtCap = true, 1, wire.Load{}, ""
	}
	return status
}

// Run keeps this instance's share up to date until ctx ends, and then gives it up.
func (c *Controller) Run(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		err := c.beat(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			c.config.Log.Error("the heartbeat in the database failed; no requests are claimed until one works", "error", err)
		}
		failing = err != nil
		interval := beatInterval
		if c.Healthy() && !c.HasShare() {
			interval = joinInterval
		}
		_ = pause.For(ctx, interval) // the loop looks at ctx itself
	}
	// If this fails the share lapses by itself.
	_ = c.heartbeat.Kind.Delete(context.WithoutCancel(ctx), c.config.Instance)
}

func (c *Controller) beat(ctx context.Context) (err error) {
	select {
	case c.beating <- struct{}{}:
		defer func() { <-c.beating }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// A heartbeat that gets no slot soon goes without one. Were it to wait behind
	// a slow transaction, the others would take this instance's share as well.
	waiting, cancel := context.WithTimeout(ctx, beatInterval)
	defer cancel()
	if c.HasShare() && c.gate.enter(waiting, Upkeep) == nil {
		err = c.inSlot(ctx, Upkeep, beatTimeout, c.takeShare)
	} else {
		ctx, cancel := context.WithTimeout(ctx, beatTimeout)
		defer cancel()
		err = c.takeShare(ctx)
	}
	if err == nil {
		c.healthyAt.Store(new(time.Now()))
	} else if ctx.Err() == nil {
		c.healthyAt.Store(nil)
	}
	return err
}

// takeShare announces a smaller share only once the slots it gives up are empty,
// and uses a larger one only as far as it then sees the others leave room. So the
// slots in use never sum to more than the cap, even while instances come and go.
func (c *Controller) takeShare(ctx context.Context) error {
	caps, capsErr := c.readCaps(ctx)
	others, othersErr := c.others(ctx)
	if err := errors.Join(capsErr, othersErr); err != nil {
		return err
	}
	rank := 0
	for name := range others {
		if name < c.config.Instance {
			rank++
		}
	}
	fair := (caps.MaxTransactions + len(others) - rank) / (len(others) + 1)
	slots, _ := c.gate.state()
	c.use(caps, min(slots, fair))

	now := time.Now()
	mine := share{Slots: max(fair, c.gate.inFlight()), Beat: now.UnixNano()}
	mine.Load, mine.AtCap = c.meter.read(c.totals())
	if err := c.heartbeat.Beat(ctx, mine); err != nil {
		return err
	}
	if slots = c.gate.renew(now.Add(lease)); fair > slots {
		if others, othersErr = c.others(ctx); othersErr != nil {
			return othersErr
		}
	}
	status, left := caps.status(), caps.MaxTransactions
	status.Instances, status.Load, status.AtCap = len(others)+1, mine.Load, mine.AtCap
	for _, other := range others {
		left -= other.Slots
		status.AtCap = cmp.Or(status.AtCap, other.AtCap)
		status.Load.Transactions += other.Load.Transactions
		status.Load.RequestsPerSecond += other.Load.RequestsPerSecond
	}
	c.use(caps, min(fair, max(left, slots)))
	c.status.Store(status)
	return nil
}

// use takes some of the slots, and the same part of the rate.
func (c *Controller) use(caps Caps, slots int) {
	c.limiter.setRate(float64(caps.MaxRequestsPerSecond) * float64(max(slots, 1)) / float64(caps.MaxTransactions))
	c.gate.resize(slots)
}

// others returns the shares of the other instances that are alive, and deletes the rest.
func (c *Controller) others(ctx context.Context) (map[string]share, error) {
	peers, err := c.heartbeat.Peers(ctx)
	alive := map[string]share{}
	for name, peer := range peers {
		switch {
		case peer.Gone:
			err = errors.Join(err, c.heartbeat.Kind.Delete(ctx, name))
		case peer.Err != nil:
			alive[name] = share{Slots: MaxTransactions} // it may be using every slot that is not ours
		default:
			alive[name] = peer.Value
		}
	}
	return alive, err
}
