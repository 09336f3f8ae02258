// Package api is the public HTTP API: it accepts cart requests and tells their
// status, serves the operator's routes, and passes the rest to the backend.
package api

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"cartq/api/admission"
	"cartq/api/results"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/cluster"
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
	// capInterval is how often the backend is asked for its rate cap. That costs its database nothing.
	capInterval = 500 * time.Millisecond
)

// Config sets up a Server.
type Config struct {
	Statuses cart.Statuses
	Queue    cart.Publisher
	Results  results.Source
	Backend  cart.Backend
	// Inventory serves the backend's routes. The API has checked the key.
	Inventory http.Handler
	// Cluster has the log and the metrics too. The caller runs it, after New.
	Cluster *cluster.Instance

	StorefrontKeys, AdminKeys web.Keys

	admission.Settings
	// RequestTimeout is how long a request may stay is_queuing. Zero is the default.
	RequestTimeout time.Duration
	// MaxWaitingPolls bounds the calls that wait for a result; more are answered
	// at once with the current status. Zero is the default.
	MaxWaitingPolls int
	// ParallelBatches is how many batches of one sort call Statuses at once. Zero is one.
	ParallelBatches int
	// BatchSpacing is the least time between two batches of one kind to Statuses and Queue.
	BatchSpacing time.Duration

	// Ready, if set, is a further condition of /readyz.
	Ready func(context.Context) error
	// Tracer is nil when tracing is off.
	Tracer trace.Tracer
}

// Server is the API.
type Server struct {
	cfg     Config
	handler http.Handler

	policy  *admission.Policy
	intake  map[cart.Lane]*batch.Batcher[submission, receipt]
	backlog *cluster.Backlog
	results *results.Results
	parking *cluster.Parking
}

// New returns a Server, which must also be run.
func New(cfg Config) *Server {
	cfg.RequestTimeout = cmp.Or(cfg.RequestTimeout, DefaultRequestTimeout)
	s := &Server{
		cfg: cfg, intake: map[cart.Lane]*batch.Batcher[submission, receipt]{},
		backlog: cluster.NewBacklog(cfg.Cluster, cfg.RequestTimeout), parking: cluster.NewParking(cfg.Cluster),
	}
	s.policy = admission.New(admission.Config{
		Settings: cfg.Settings, RequestTimeout: cfg.RequestTimeout, Backend: cfg.Backend, Cluster: cfg.Cluster, Backlog: s.backlog,
	})
	limits := batch.Limits{Size: cart.MaxBatchRequests, Waiting: waitingCalls, InFlight: max(1, cfg.ParallelBatches), Timeout: callTimeout, Spacing: cfg.BatchSpacing}
	s.results = results.New(results.Config{
		Source: cfg.Results, Statuses: cfg.Statuses, Backend: cfg.Backend, Cluster: cfg.Cluster, Backlog: s.backlog,
		Limits: limits, MaxWaiting: cmp.Or(cfg.MaxWaitingPolls, DefaultMaxWaitingPolls),
		Observe: s.policy.Stock.Observe, // so that whoever is told "sold out" next gets an early answer
	})
	for _, lane := range cart.Lanes {
		s.intake[lane] = batch.New(limits, func(ctx context.Context, submissions []submission) ([]receipt, error) {
			return s.storeAndQueue(ctx, lane, submissions), nil
		})
	}
	s.handler = s.routes()
	return s
}

// Handler serves the API.
func (s *Server) Handler() http.Handler { return s.handler }

// Run brings results to the waiting calls until ctx ends. They are then answered
// with their current status, and no later call waits.
func (s *Server) Run(ctx context.Context) error {
	var telling sync.WaitGroup
	defer telling.Wait()
	telling.Go(func() { s.results.Run(ctx) })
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
		s.backlog.SetCap(time.Now(), state.MaxPerSecond)
	}
}

// Notify hands final status items to the calls that wait for them.
func (s *Server) Notify(items []cart.StatusItem) { s.results.Tell(items) }

// Recheck makes every waiting call read its status again, for when Notify may have missed some.
func (s *Server) Recheck() { s.results.Recheck() }

// Reopen says that some SKUs, or with nil all of them, may be on sale again.
func (s *Server) Reopen(skus []string) { s.policy.Stock.Reopen(skus) }

func (s *Server) ready(ctx context.Context) error {
	if s.results.Stopped() {
		return cart.NotReady("this instance is stopping")
	}
	if !s.policy.Ready() {
		return cart.NotReady("the blocks and hot marks have not been read yet")
	}
	if err := cluster.Probe(ctx, s.cfg.Statuses, s.cfg.Backend); err != nil || s.cfg.Ready == nil {
		return err
	}
	return s.cfg.Ready(ctx)
}
