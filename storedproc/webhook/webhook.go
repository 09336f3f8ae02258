// Package webhook posts the event feed to a shop's URLs, in order and at least once.
// Each URL has a cursor in the inventory's database, and one sender at a time. Nothing
// is queued for it, so a receiver that is down costs the shop only its lag.
package webhook

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// unusedCursorRetention is how long the cursor of a URL that has been taken off the flag is kept.
const unusedCursorRetention = 90 * 24 * time.Hour

// Config configures a Service.
type Config struct {
	Settings
	Store store.Store
	// Feed reads the event feed as a client would.
	Feed func(ctx context.Context, filter rules.EventFilter, cursor string, wait time.Duration) (wire.Page[wire.Event], error)
	// Do runs work that uses Store, under the backend's caps.
	Do func(ctx context.Context, work func(context.Context) error) error
	// Instance names this process. A restart under the same name goes on sending at once.
	Instance string
	// Lease is how long a sender may be silent before another takes over. Timeout bounds a POST.
	Lease, Timeout time.Duration
	// Now is the clock that dates events.
	Now     func() time.Time
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Service sends the webhooks, and answers for them.
type Service struct {
	config    Config
	transport *http.Transport
	metrics   metrics
}

// New returns a Service. Call Register and then Run.
func New(config Config) *Service {
	config.Lease, config.Timeout = cmp.Or(config.Lease, 8*time.Second), cmp.Or(config.Timeout, 15*time.Second)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxResponseHeaderBytes, transport.MaxIdleConnsPerHost = maxAnswerBytes, maxURLs
	return &Service{config, transport, newMetrics(config.Metrics)}
}

// Register gives each new URL a cursor at the end of the log. It takes no slot under
// the caps, as it must be done before the backend lets in the first change.
func (s *Service) Register(ctx context.Context) error {
	if len(s.config.endpoints) == 0 {
		return nil
	}
	_, newest, err := s.logBounds(ctx)
	if err != nil {
		return err
	}
	return s.config.Store.UpdateWebhooks(ctx, func(cursors store.Webhooks) error {
		stored := maps.Clone(cursors)
		maps.DeleteFunc(cursors, func(_ string, c *store.Webhook) bool { return time.Since(c.RenewedAt) > unusedCursorRetention })
		for _, e := range s.config.endpoints {
			// A URL whose token has changed goes on from where it was.
			former := &store.Webhook{After: strconv.FormatInt(newest, 10)}
			for _, c := range stored {
				if c.Address == e.address && c.RenewedAt.After(former.RenewedAt) {
					former = c
				}
			}
			cursors[e.id] = cmp.Or(stored[e.id], &store.Webhook{Address: e.address, After: former.After, RenewedAt: time.Now().UTC()})
		}
		return nil
	})
}

// logBounds returns the cursors of the log's two ends.
func (s *Service) logBounds(ctx context.Context) (start, end int64, err error) {
	events, err := s.config.Store.Events(ctx, rules.EventFilter{Through: math.MaxInt64, NewestFirst: true, Limit: 1})
	if err == nil {
		start, err = s.config.Store.EventsTrimmed(ctx)
	}
	if len(events) > 0 {
		end = events[0].ID
	}
	return start, max(start, end), err
}

// Run sends, whenever it is this instance's turn, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer s.transport.CloseIdleConnections()
	var running sync.WaitGroup
	for _, e := range s.config.endpoints {
		running.Go(func() { s.takeTurns(ctx, e) })
		running.Go(func() { s.measure(ctx, e) })
	}
	running.Wait()
}

// cursor reads a URL's cursor.
func (s *Service) cursor(ctx context.Context, e endpoint) (cursor *store.Webhook, err error) {
	err = s.config.Do(ctx, func(ctx context.Context) error {
		cursors, err := s.config.Store.Webhooks(ctx)
		if cursor = cursors[e.id]; err == nil && cursor == nil { // the database is a backup from before the URL was added
			err = cmp.Or(s.Register(ctx), errCursorChanged)
		}
		return err
	})
	return cursor, err
}

// update changes a URL's cursor, and returns it as stored. If change says no, it fails with errCursorChanged.
func (s *Service) update(ctx context.Context, e endpoint, change func(*store.Webhook) (ok bool)) (cursor *store.Webhook, err error) {
	err = s.config.Do(ctx, func(ctx context.Context) error {
		return s.config.Store.UpdateWebhooks(ctx, func(cursors store.Webhooks) error {
			if cursor = cursors[e.id]; cursor == nil || !change(cursor) {
				return errCursorChanged
			}
			return nil
		})
	})
	return cursor, err
}
