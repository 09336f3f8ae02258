// Package api is the public HTTP API: it accepts cart requests and tells their
// status, serves the operator's routes, and passes the rest to the backend.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"cartq/api/door"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/control"
	"cartq/pkg/pause"
	"cartq/pkg/web"
)

// What a zero in Config stands for.
const (
	DefaultRequestTimeout  = 10 * time.Second
	DefaultMaxWaitingPolls = 20_000
)

const (
	// callTimeout bounds one call to the status store, the queue or the backend.
	callTimeout = 5 * time.Second
	// waitingCalls bounds each batcher. More callers than this are better told
	// to come back than kept in memory.
	waitingCalls = 32 << 10
	// remoteBatches run at once against stores across a network, so that one slow
	// reply does not hold up everybody. More would only make the batches smaller.
	remoteBatches = 4
	// remoteSpacing keeps a busy lane's records few: a shard takes 1,000 a second, from
	// all APIs together. It adds 5 ms on average, and nothing to a lone request.
	remoteSpacing = 10 * time.Millisecond
	// maxRequeued is more requests than a lane holds.
	maxRequeued = 1 << 17
	// capInterval is how often the backend is asked for its rate cap. That costs its database nothing.
	capInterval = 500 * time.Millisecond
)

// Config sets up a Server.
type Config struct {
	Statuses cart.Statuses
	// MayExist, if set, says at no cost whether Statuses could have a request.
	MayExist func(id string) bool
	Queue    cart.Publisher
	Backend  cart.Backend
	// Inventory serves the backend's routes. The API has checked the key.
	Inventory http.Handler
	// Hub is run by the caller.
	Hub *control.Hub

	StorefrontKeys, AdminKeys web.Keys

	// RequestTimeout is how long a request may stay is_queuing. Zero is the default.
	RequestTimeout time.Duration
	// PollInterval is how often the status of a waiting call is read. It is zero
	// when the worker is in this process and calls Notify.
	PollInterval time.Duration
	// UserRateLimit is one user's new requests a minute. Zero is no limit.
	UserRateLimit int
	// MaxWaitingPolls bounds the calls that wait for a result; more are answered
	// at once with the current status. Zero is the default.
	MaxWaitingPolls int

	// Ready, if set, is a further condition of /readyz.
	Ready func(context.Context) error
	// Tracer is nil when tracing is off.
	Tracer  trace.Tracer
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Server is the API.
type Server struct {
	cfg      Config
	log      *slog.Logger
	handler  http.Handler
	complain rate.Sometimes

	stock   *door.Stock
	door    *door.Door
	waiters *waiters
	// requeued holds the nonces of the requests that a retry has queued again.
	requeued *lru.Cache[int64, struct{}]

	intake                   map[cart.Lane]*batch.Batcher[submission, admission]
	reads                    *batch.Batcher[string, cart.StatusItem]
	expirations, settlements *batch.Batcher[cart.Acceptance, cart.StatusItem]
}

// New returns a Server, which must also be run.
func New(cfg Config) *Server {
	cfg.RequestTimeout = cmp.Or(cfg.RequestTimeout, DefaultRequestTimeout)
	cfg.Hub.JoinAsAPI(cfg.RequestTimeout)
	s := &Server{
		cfg:      cfg,
		log:      cmp.Or(cfg.Log, slog.Default()),
		complain: rate.Sometimes{Interval: 5 * time.Second},
		stock:    door.NewStock(cfg.Backend),
		waiters:  newWaiters(cmp.Or(cfg.MaxWaitingPolls, DefaultMaxWaitingPolls), cfg.PollInterval),
		intake:   map[cart.Lane]*batch.Batcher[submission, admission]{},
	}
	s.requeued, _ = lru.New[int64, struct{}](maxRequeued) // fails only for a size below one
	s.door = door.New(door.Config{Hub: cfg.Hub, Stock: s.stock, RequestTimeout: cfg.RequestTimeout, UserRateLimit: cfg.UserRateLimit})

	limits := batch.Limits{Size: cart.MaxBatchRequests, Waiting: waitingCalls, InFlight: 1, Timeout: callTimeout}
	intakeLimits := limits
	if cfg.PollInterval > 0 {
		limits.InFlight = remoteBatches
		intakeLimits.InFlight, intakeLimits.Spacing = remoteBatches, remoteSpacing
	}
	for _, lane := range cart.Lanes {
		s.intake[lane] = batch.New(intakeLimits, func(ctx context.Context, submissions []submission) ([]admission, error) {
			return s.admit(ctx, lane, submissions), nil
		})
	}
	s.reads = batch.New(limits, cfg.Statuses.Get)
	s.expirations = batch.New(limits, s.expire)
	s.settlements = batch.New(limits, s.settle)

	promauto.With(cfg.Metrics).NewGaugeFunc(
		prometheus.GaugeOpts{Name: "cartq_waiting_polls", Help: "Calls that are waiting for a final status."},
		func() float64 { return float64(s.waiters.count()) })
	s.handler = s.routes()
	return s
}

// Handler serves the API.
func (s *Server) Handler() http.Handler { return s.handler }

// Run polls for the waiting calls until ctx ends. They are then answered with
// their current status, and no later call waits.
func (s *Server) Run(ctx context.Context) error {
	defer s.waiters.release()
	var polling sync.WaitGroup
	defer polling.Wait()
	for _, lane := range cart.Lanes {
		if s.cfg.PollInterval > 0 {
			polling.Go(func() { s.poll(ctx, lane) })
		}
	}
	for {
		s.learnCap(ctx)
		if pause.For(ctx, capInterval) != nil {
			return nil
		}
	}
}

// learnCap keeps the last known cap while the backend is out of reach.
func (s *Server) learnCap(ctx context.Context) {
	if state, err := s.cfg.Backend.State(ctx, nil); err == nil {
		s.cfg.Hub.CapRate(time.Now(), state.MaxPerSecond)
	}
}

// Notify hands final status items to the calls that wait for them.
func (s *Server) Notify(statusItems []cart.StatusItem) {
	// The door goes first, so that whoever hears "sold out" finds it closed.
	s.stock.Observe(time.Now(), statusItems)
	s.waiters.deliver(statusItems)
}

// Reopen says that some SKUs, or with nil all of them, may be on sale again.
func (s *Server) Reopen(skus []string) { s.stock.Reopen(skus) }

func (s *Server) ready(ctx context.Context) error {
	if s.waiters.released() {
		return cart.NotReady("this instance is stopping")
	}
	if err := s.cfg.Hub.Ready(); err != nil {
		return cart.NotReady(err.Error())
	}
	if err := control.Probe(ctx, s.cfg.Statuses, s.cfg.Backend); err != nil || s.cfg.Ready == nil {
		return err
	}
	return s.cfg.Ready(ctx)
}
