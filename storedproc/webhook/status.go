package webhook

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

var errExpired = errors.New("events after its cursor are gone, past the retention or undone by a restore; resynchronise the receiver, then rewind the webhook")

func expired(err error) bool {
	problem, ok := errors.AsType[*cart.Problem](err)
	return ok && problem.Code == "cursor_expired"
}

// List returns how each webhook is doing, in the order of the flag.
func (s *Service) List(ctx context.Context) (page wire.Page[wire.Webhook], err error) {
	page.Items = make([]wire.Webhook, len(s.config.endpoints))
	for i := 0; i < len(page.Items) && err == nil; i++ {
		page.Items[i], err = s.status(ctx, s.config.endpoints[i])
	}
	return page, err
}

// status works out the lag from the log, so that it grows even if nobody is sending.
func (s *Service) status(ctx context.Context, e endpoint) (status wire.Webhook, err error) {
	c, err := s.cursor(ctx, e)
	if err != nil {
		return status, err
	}
	status = wire.Webhook{
		ID: e.id, Origin: e.origin(), Types: s.config.types, State: wire.WebhookOK, After: c.After, Sender: c.Sender,
		DeliveredAt: c.DeliveredAt, Failures: c.Failures, LastError: c.Error, LastErrorAt: c.FailedAt,
	}
	waiting, err := s.config.Feed(ctx, rules.EventFilter{Types: s.config.types, Limit: 1}, c.After, 0)
	if len(waiting.Items) > 0 {
		status.LagSeconds = max(0, s.config.Now().Sub(waiting.Items[0].At)).Round(time.Millisecond).Seconds()
	}
	if expired(err) {
		status.State, status.LastError, err = wire.WebhookStopped, errExpired.Error(), nil
	} else if c.Failures > 0 {
		status.State = wire.WebhookFailing
	}
	return status, err
}

// Rewind moves a webhook's cursor, backwards or forwards. Its sender starts again from there.
func (s *Service) Rewind(ctx context.Context, id string, to wire.WebhookRewind) (status wire.Webhook, err error) {
	at := slices.IndexFunc(s.config.endpoints, func(e endpoint) bool { return e.id == id })
	switch {
	case at < 0:
		return status, cart.NotFound("no webhook has the id %.128q", id)
	case (to.After == "") == to.Since.IsZero():
		return status, cart.Invalid("give either after, an event's id as a string, or since, a time")
	case to.After != "":
		_, err = s.config.Feed(ctx, rules.EventFilter{Limit: 1}, to.After, 0)
	default:
		err = s.config.Do(ctx, func(ctx context.Context) (err error) {
			to.After, err = s.cursorAt(ctx, to.Since)
			return err
		})
	}
	if err == nil {
		_, err = s.update(ctx, s.config.endpoints[at], func(c *store.Webhook) bool {
			c.After, c.Rewinds, c.Failures = to.After, c.Rewinds+1, 0
			return true
		})
	}
	if err != nil {
		return status, err
	}
	s.config.Log.Info("an operator rewound a webhook", "webhook", id, "after", to.After)
	return s.status(ctx, s.config.endpoints[at])
}

// cursorAt returns the cursor behind the last event from before a time. The log has no
// index on times, but is in their order, so this halves the range of IDs.
func (s *Service) cursorAt(ctx context.Context, since time.Time) (string, error) {
	start, end, err := s.logBounds(ctx)
	after := start
	for err == nil && after < end {
		middle := after + (end-after)/2
		var next []rules.Event
		if next, err = s.config.Store.Events(ctx, rules.EventFilter{After: middle, Through: end, Limit: 1}); len(next) > 0 && next[0].At.Before(since) {
			after = next[0].ID
		} else {
			end = middle
		}
	}
	if after == start { // the retention moves the start on, so its ID would expire before it was used
		return "", err
	}
	return strconv.FormatInt(after, 10), err
}

type metrics struct {
	lag, stopped *prometheus.GaugeVec
	delivered    *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer) metrics {
	with, labels := promauto.With(registerer), []string{"webhook"}
	return metrics{
		lag:       with.NewGaugeVec(prometheus.GaugeOpts{Name: "cartq_webhook_lag_seconds", Help: "The age of the oldest event that is still to be delivered."}, labels),
		stopped:   with.NewGaugeVec(prometheus.GaugeOpts{Name: "cartq_webhook_stopped", Help: "1 while the cursor has expired or cannot be read."}, labels),
		delivered: with.NewCounterVec(prometheus.CounterOpts{Name: "cartq_webhook_events_total", Help: "Events that the receiver has acknowledged."}, labels),
	}
}

// measure runs on every instance, so that an alert does not depend on the sender.
func (s *Service) measure(ctx context.Context, e endpoint) {
	lag, stopped := s.metrics.lag.WithLabelValues(e.id), s.metrics.stopped.WithLabelValues(e.id)
	s.metrics.delivered.WithLabelValues(e.id)
	for pause.For(ctx, s.config.Lease/2) == nil {
		switch status, err := s.status(ctx, e); {
		case status.State == wire.WebhookStopped, s.config.Store.IsDamage(err):
			stopped.Set(1)
		case err == nil:
			stopped.Set(0)
			lag.Set(status.LagSeconds)
		}
	}
}
