// Package results is how a call learns what became of its requests. It reads
// status items, waits for them to become final, and ends those that are overdue.
package results

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

// Config sets up Results.
type Config struct {
	Source   Source
	Statuses cart.Statuses
	Backend  cart.Backend
	Cluster  *cluster.Instance
	Backlog  *cluster.Backlog
	// Observe sees status items before any call is told them.
	Observe func(now time.Time, items []cart.StatusItem)
	// Limits bounds the batches of calls to Statuses and Backend.
	Limits batch.Limits
	// MaxWaiting bounds the results that are waited for at once.
	MaxWaiting int
}

// Results serves all the waiting calls of an instance.
type Results struct {
	cfg     Config
	warn    func(doing string, err error)
	stopped chan struct{}

	reads                    *batch.Batcher[string, cart.StatusItem]
	expirations, settlements *batch.Batcher[cart.Acceptance, cart.StatusItem]

	mu       sync.Mutex           // guards the fields below, Wait.open and the unexported fields of Result
	expected map[string][]*Result // by ID
	count    int
}

// New returns Results, which must also be run.
func New(cfg Config) *Results {
	r := &Results{cfg: cfg, warn: warner(cfg.Cluster.Log), stopped: make(chan struct{}), expected: map[string][]*Result{}}
	r.reads, r.expirations, r.settlements = batch.New(cfg.Limits, r.get), batch.New(cfg.Limits, r.expire), batch.New(cfg.Limits, r.settle)
	promauto.With(cfg.Cluster.Metrics).NewGaugeFunc(
		prometheus.GaugeOpts{Name: "cartq_waiting_polls", Help: "Requests whose final status a call is waiting for."},
		func() float64 {
			r.mu.Lock()
			defer r.mu.Unlock()
			return float64(r.count)
		})
	return r
}

// Run runs the Source until ctx ends. Waiting calls then get their current status,
// and no later call waits.
func (r *Results) Run(ctx context.Context) {
	defer r.Recheck()
	defer close(r.stopped)
	r.cfg.Source.Run(ctx, r.Tell)
	<-ctx.Done()
}

// Stopped reports whether Run has ended.
func (r *Results) Stopped() bool {
	select {
	case <-r.stopped:
		return true
	default:
		return false
	}
}

// Tell hands the final ones among items to the calls that wait for them. It does
// not block. The caller must not change items afterwards. Of an item's Acceptance,
// only the ID, the nonce and the time are read.
func (r *Results) Tell(items []cart.StatusItem) {
	r.cfg.Observe(time.Now(), items)
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range items {
		if !items[i].Status.Final() {
			continue
		}
		for _, result := range r.expected[items[i].ID] {
			result.tell(&items[i])
		}
	}
}

// Recheck makes every waiting call read its status items again, for when some
// results may have been missed.
func (r *Results) Recheck() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, results := range r.expected {
		for _, result := range results {
			result.wait.recheck.Store(true)
			result.wait.Wake()
		}
	}
}

func (r *Results) get(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	items, err := r.cfg.Statuses.Get(ctx, ids)
	r.cfg.Observe(time.Now(), items)
	return items, err
}

// read gives each result its status item on disk, if it has one, or else an error.
func (r *Results) read(ctx context.Context, results []*Result) {
	update(ctx, r.reads, results, idOf, func(result *Result, err error) { result.Err = cart.InDoubt("read a status", err) })
}

// update sends results through a batcher together, and gives each the status item
// that comes back. It calls failed for those that got an error instead.
func update[In any](ctx context.Context, b *batch.Batcher[In, cart.StatusItem], results []*Result, input func(*Result) In, failed func(*Result, error)) {
	calls := make([]batch.Call[In, cart.StatusItem], len(results))
	for i, result := range results {
		calls[i] = b.Start(input(result))
	}
	for i, result := range results {
		if item, err := calls[i].Wait(ctx); item.Exists() {
			result.Item = item
		} else if err != nil {
			failed(result, err)
		}
	}
}

func idOf(result *Result) string { return result.ID }

// keepKnown ignores a failed update, as the status item in hand is still true.
func keepKnown(*Result, error) {}

// warner returns a function that logs, now and then, a failure that no client is shown.
func warner(log *slog.Logger) func(doing string, err error) {
	complain := rate.Sometimes{Interval: 5 * time.Second}
	return func(doing string, err error) {
		if err != nil {
			complain.Do(func() { log.Warn("cannot "+doing, "error", err) })
		}
	}
}
