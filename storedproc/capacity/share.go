package capacity

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
	"cartq/pkg/wire"
)

const (
	instanceKind = "backend"
	beatInterval = 500 * time.Millisecond
	// joinInterval is the quicker pace while waiting for others to make room.
	joinInterval = 100 * time.Millisecond
	beatTimeout  = 2 * time.Second
	// peerTimeout is how long an instance's claim outlives its last heartbeat.
	peerTimeout = 3 * time.Second
	// lease is how long a heartbeat lets this instance start transactions. It is short
	// of peerTimeout, so that they have ended when the others take the slots.
	lease = peerTimeout - 500*time.Millisecond
	// claimRetention only tidies the document store; it is long so that clocks may differ.
	claimRetention = 5 * time.Minute
)

// claim is an instance's heartbeat: the slots that it may be using.
type claim struct {
	Version int       `json:"v"`
	Slots   int       `json:"slots"`
	Beat    int64     `json:"beat"`
	Load    wire.Load `json:"load"`
}

// peer is another instance. It is alive while its claim keeps changing, which
// takes no agreement on the time.
type peer struct {
	body      []byte
	changedAt time.Time
}

// Status is as of the latest heartbeat.
func (c *Controller) Status() wire.Capacity { return *c.status.Load() }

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
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), beatTimeout)
	defer cancel()
	// If this fails the claim lapses by itself.
	_ = c.config.Documents.Delete(leaving, instanceKind, c.config.Instance)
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
		err = c.inSlot(ctx, Upkeep, beatTimeout, c.claimShare)
	} else {
		ctx, cancel := context.WithTimeout(ctx, beatTimeout)
		defer cancel()
		err = c.claimShare(ctx)
	}
	if err == nil {
		c.healthyAt.Store(new(time.Now()))
	} else if ctx.Err() == nil {
		c.healthyAt.Store(nil)
	}
	return err
}

// claimShare gives up slots before it announces a smaller claim, and uses a
// larger one only as far as it then sees the others leave room. So the slots in
// use never sum to more than the cap, even while instances come and go.
func (c *Controller) claimShare(ctx context.Context) error {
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
	slots, busy := c.gate.state()
	c.use(caps, min(slots, fair))

	_, admitted := c.limiter.state()
	now := time.Now()
	mine := claim{Version: documentVersion, Slots: fair, Beat: now.UnixNano(), Load: c.meter.read(busy, admitted)}
	if err := c.put(ctx, instanceKind, c.config.Instance, mine, time.Now().Add(claimRetention)); err != nil {
		return err
	}
	if slots = c.gate.renew(now.Add(lease)); fair > slots {
		if others, othersErr = c.others(ctx); othersErr != nil {
			return othersErr
		}
	}
	status, left := caps.status(), caps.MaxTransactions
	status.Instances, status.Load = len(others)+1, mine.Load
	for _, other := range others {
		left -= other.Slots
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

// others returns the claims of the other instances that are alive.
func (c *Controller) others(ctx context.Context) (map[string]claim, error) {
	docs, err := c.config.Documents.List(ctx, instanceKind)
	if err != nil {
		return nil, err
	}
	alive, peers := map[string]claim{}, map[string]peer{}
	for _, doc := range docs {
		seen := c.peers[doc.Key]
		// After an outage of our own, silence says nothing about the others.
		if !bytes.Equal(seen.body, doc.Body) || !c.Healthy() {
			seen = peer{doc.Body, time.Now()}
		}
		peers[doc.Key] = seen
		if doc.Key == c.config.Instance {
			continue
		}
		var other claim
		if json.Unmarshal(doc.Body, &other) != nil || other.Version != documentVersion {
			other = claim{Slots: MaxTransactions} // it may be using every slot that is not ours
		}
		if time.Since(seen.changedAt) < peerTimeout {
			alive[doc.Key] = other
		} else if err := c.config.Documents.Delete(ctx, instanceKind, doc.Key); err != nil {
			return nil, err
		}
	}
	c.peers = peers
	return alive, nil
}

func (c *Controller) put(ctx context.Context, kind, key string, value any, expiresAt time.Time) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.config.Documents.Put(ctx, cart.Document{Kind: kind, Key: key, Body: body, ExpiresAt: expiresAt})
}

// meter turns running totals into a Load.
type meter struct {
	at       time.Time
	busy     time.Duration
	admitted int64
	load     wire.Load
}

func (m *meter) read(busy time.Duration, admitted int64) wire.Load {
	if seconds := time.Since(m.at).Seconds(); seconds >= 1 {
		load := wire.Load{Transactions: (busy - m.busy).Seconds() / seconds, RequestsPerSecond: float64(admitted-m.admitted) / seconds}
		*m = meter{time.Now(), busy, admitted, load}
	}
	return m.load
}
