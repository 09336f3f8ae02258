// Package inventory is the backend's commands and queries. It decides cart
// requests, keeps products, carts and orders, and lapses what is overdue, all
// under the caps that shield the database. Package httpapi serves it over HTTP.
package inventory

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/webhook"
)

// callTimeout bounds one transaction.
const callTimeout = 10 * time.Second

// Retention is how long records are kept.
type Retention struct {
	// Outcomes covers the stored answers to idempotency keys too.
	Outcomes, Events, Orders time.Duration
}

// Config configures a Backend.
type Config struct {
	// Store is cartq's own inventory. Give either it or Procedure.
	Store     store.Store
	Procedure Reserver
	// Migrate, if set, is tried until it works before anything else is done.
	Migrate func(context.Context) error
	// Documents carries the caps and each instance's share of them.
	Documents cart.Documents
	Instance  string

	Caps      capacity.Caps
	Defaults  rules.Defaults
	Retention Retention
	Webhooks  webhook.Settings

	// Reopen, if set, is called after a commit with the SKUs that it put on sale or changed.
	Reopen func(ctx context.Context, skus []string)
	// AwaitDrain, if set, returns once the calls that were in flight at a stop have
	// ended. Run keeps its share of the cap for them until then.
	AwaitDrain func()
	// Now is time.Now unless set.
	Now     func() time.Time
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Backend is the cart.Backend of this process.
type Backend struct {
	// Webhooks has none to send with a shop's own procedure.
	Webhooks *webhook.Service

	config    Config
	capacity  *capacity.Controller
	reserver  Reserver
	inventory *inventory // nil with a shop's own procedure
	lapsers   []*lapser
	draws     *draws

	// importing and following are semaphores. They bound the imports that run
	// and the calls that wait on the event feed.
	importing, following chan struct{}
	uploadRoom           *semaphore.Weighted
	stopping             chan struct{}

	reserveSeconds *prometheus.HistogramVec
}

// New returns a Backend. Its calls wait until Run has reached the database.
func New(config Config) *Backend {
	if config.Now == nil {
		config.Now = time.Now
	}
	checkoutsPerSlot := 1
	if shared, ok := config.Store.(store.SharedCommits); ok {
		checkoutsPerSlot = shared.UpdatesPerCommit()
	}
	b := &Backend{
		config: config,
		capacity: capacity.New(capacity.Config{
			Defaults: config.Caps, Documents: config.Documents, Instance: config.Instance, Log: config.Log, Metrics: config.Metrics,
			CheckoutsPerSlot: checkoutsPerSlot,
		}),
		reserver:   config.Procedure,
		importing:  make(chan struct{}, 1),
		uploadRoom: semaphore.NewWeighted(maxUploadedBytes),
		following:  make(chan struct{}, maxFollowers),
		stopping:   make(chan struct{}),
		reserveSeconds: promauto.With(config.Metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "cartq_backend_reserve_seconds", Help: "Time in the database for one batch of requests.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2.5, 11),
		}, []string{"lane"}),
	}
	b.Webhooks = b.newWebhooks()
	if config.Store != nil {
		b.inventory = &inventory{Store: config.Store, defaults: config.Defaults, now: config.Now, reopen: config.Reopen}
		b.inventory.damage = newDamageReports(config.Log, config.Metrics)
		b.draws, b.inventory.committed = b.newDraws(), b.serveSoon
		b.reserver, b.lapsers = b.inventory, b.inventory.newLapsers()
	}
	return b
}

// Reserve implements cart.Backend.
func (b *Backend) Reserve(ctx context.Context, lane cart.Lane, requests []cart.Request) ([]cart.Outcome, error) {
	forgotten := b.config.Now().Add(-b.config.Retention.Outcomes)
	tooOld := func(r cart.Request) bool { return r.AcceptedAt.Before(forgotten) }
	recent := requests
	if slices.ContainsFunc(requests, tooOld) {
		recent = slices.DeleteFunc(slices.Clone(requests), tooOld)
	}
	outcomes := make([]cart.Outcome, 0, len(requests))
	err := b.capacity.Requests(ctx, capacity.LaneClass(lane), len(recent), callTimeout, func(ctx context.Context, from, to int) error {
		defer prometheus.NewTimer(b.reserveSeconds.WithLabelValues(string(lane))).ObserveDuration()
		decided, err := b.reserver.Reserve(ctx, recent[from:to])
		outcomes = append(outcomes, decided...)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i := 0; len(outcomes) < len(requests); i++ {
		if tooOld(requests[i]) {
			outcomes = slices.Insert(outcomes, i, cart.Outcome{Forgotten: true})
		}
	}
	return outcomes, nil
}

// Settle implements cart.Backend.
func (b *Backend) Settle(ctx context.Context, overdue []cart.Acceptance) ([]cart.Outcome, error) {
	requests := make([]cart.Request, len(overdue))
	for i, acceptance := range overdue {
		requests[i].Acceptance = acceptance
	}
	return b.Reserve(ctx, cart.Normal, requests)
}

// State implements cart.Backend.
func (b *Backend) State(ctx context.Context, skus []string) (state cart.BackendState, err error) {
	state = cart.BackendState{Room: map[cart.Lane]int{}, Healthy: b.capacity.Healthy(), OwnProcedure: b.inventory == nil}
	state.MaxPerSecond = b.capacity.MaxPerSecond()
	state.OutcomeRetentionMillis = b.config.Retention.Outcomes.Milliseconds()
	for _, lane := range cart.Lanes {
		state.Room[lane] = b.capacity.Room(lane)
	}
	if len(skus) > 0 {
		err = b.capacity.Do(ctx, capacity.Upkeep, callTimeout, func(ctx context.Context) (err error) {
			state.Availability, err = b.reserver.Availability(ctx, skus)
			return err
		})
	}
	return state, err
}

// CheckOwnInventory refuses if a shop's procedure keeps the stock. The commands and
// queries of products, carts, orders and events may be called only if it passes.
func (b *Backend) CheckOwnInventory() error {
	if b.inventory != nil {
		return nil
	}
	return cart.Refuse(http.StatusNotImplemented, "not_implemented",
		"this deployment reserves stock with the shop's own procedure, so cartq keeps no products, carts or orders")
}

// Capacity returns the caps in force and the load on them.
func (b *Backend) Capacity(context.Context) (wire.Capacity, error) { return b.capacity.Status(), nil }

// SetCapacity changes the caps of every instance.
func (b *Backend) SetCapacity(ctx context.Context, update wire.CapacityUpdate) (wire.Capacity, error) {
	if err := b.capacity.Apply(ctx, update); err != nil {
		return wire.Capacity{}, err
	}
	status := b.capacity.Status()
	b.config.Log.Info("an operator changed the capacity", "max_transactions", status.MaxTransactions,
		"max_requests_per_second", status.MaxRequestsPerSecond, "paused_lanes", status.PausedLanes)
	return status, nil
}

// Ready says why the backend would not take work now.
func (b *Backend) Ready(context.Context) error {
	select {
	case <-b.stopping:
		return cart.NotReady("this instance is stopping")
	default:
	}
	switch {
	case !b.capacity.Healthy():
		return cart.NotReady("the database is not answering, or its tables are not made yet")
	case b.inventory != nil && b.inventory.damage.undecided.Load() >= undecidedLimit:
		return cart.NotReady("the store is too damaged to decide requests; see the log")
	case !b.capacity.HasShare():
		return cart.NotReady("the other instances hold all of max_transactions")
	}
	return nil
}
