package webhook

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"cartq/pkg/pause"
	"cartq/storedproc/store"
)

// A sender keeps its lease by renewing the cursor four times in a Lease. The others take
// over once they have seen no renewal for a whole Lease, and the sender stops by itself
// after three quarters. Each goes by its own stopwatch, so no two clocks are compared.

var errCursorChanged = errors.New("the webhook was rewound, or another instance has taken it over")

// takeTurns sends to a URL whenever no other instance does.
func (s *Service) takeTurns(ctx context.Context, e endpoint) {
	var renewedAt, unchangedSince time.Time
	warn := rate.Sometimes{Interval: 10 * time.Second}
	for ; ctx.Err() == nil; _ = pause.For(ctx, s.config.Lease/16) {
		cursor, err := s.cursor(ctx, e)
		if err == nil && (unchangedSince.IsZero() || !cursor.RenewedAt.Equal(renewedAt)) {
			renewedAt, unchangedSince = cursor.RenewedAt, time.Now()
		}
		if err == nil && (cursor.Sender == "" || cursor.Sender == s.config.Instance || time.Since(unchangedSince) > s.config.Lease) {
			err = s.takeTurn(ctx, e, cursor)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, errCursorChanged) {
			warn.Do(func() { s.config.Log.Warn("a webhook's cursor is out of reach", "webhook", e.id, "error", err) })
		}
	}
	// So that another instance need not wait. The caps let nothing through by now.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = s.config.Store.UpdateWebhooks(ctx, func(cursors store.Webhooks) error { // if this fails the lease runs out
		if c := cursors[e.id]; c != nil && c.Sender == s.config.Instance {
			c.Sender = ""
		}
		return nil
	})
}

// turn is one stretch of time in which this instance sends to a URL.
type turn struct {
	*Service
	endpoint
	rewinds  int64
	leaseEnd atomic.Pointer[time.Time]
}

// takeTurn takes the lease unless it was renewed since it was seen, and sends until it is lost.
func (s *Service) takeTurn(ctx context.Context, e endpoint, seen *store.Webhook) error {
	t := &turn{Service: s, endpoint: e, rewinds: seen.Rewinds}
	cursor, err := t.renew(ctx, func(c *store.Webhook) bool { return c.RenewedAt.Equal(seen.RenewedAt) && c.Rewinds == t.rewinds })
	if err != nil {
		return err
	}
	var renewing sync.WaitGroup
	defer renewing.Wait()
	ctx, end := context.WithCancel(ctx)
	defer end()
	expiry := time.AfterFunc(t.leaseLeft(), end)
	defer expiry.Stop()
	renewing.Go(func() {
		for pause.For(ctx, s.config.Lease/4) == nil {
			if _, err := t.renew(ctx, t.owns); errors.Is(err, errCursorChanged) {
				end()
			}
			expiry.Reset(t.leaseLeft())
		}
	})
	return t.send(ctx, cursor)
}

func (t *turn) renew(ctx context.Context, may func(*store.Webhook) bool) (*store.Webhook, error) {
	leaseEnd := time.Now().Add(t.config.Lease * 3 / 4)
	cursor, err := t.update(ctx, t.endpoint, func(c *store.Webhook) bool {
		ok := may(c)
		c.Sender, c.RenewedAt = t.config.Instance, time.Now().UTC()
		return ok
	})
	if err == nil {
		t.leaseEnd.Store(&leaseEnd)
	}
	return cursor, err
}

func (t *turn) owns(c *store.Webhook) bool {
	return c.Sender == t.config.Instance && c.Rewinds == t.rewinds
}

func (t *turn) leaseLeft() time.Duration { return time.Until(*t.leaseEnd.Load()) }
