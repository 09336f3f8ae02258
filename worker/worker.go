// Package worker takes requests from the queue to the backend: it waits for
// room, claims them, has them decided, and records the outcomes.
package worker

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

const (
	callTimeout = 10 * time.Second
	// StopGrace is how long claimed requests get to be decided after a stop.
	StopGrace = 5 * time.Second
)

// Config sets up a Worker.
type Config struct {
	Queue    cart.Consumer
	Statuses cart.Statuses
	Backend  cart.Backend
	// Cluster has the log and the metrics too. The caller runs it, after New.
	Cluster *cluster.Instance
	// Notify, if set, is handed status items once they are final. It must not block.
	Notify func([]cart.StatusItem)
	// Tracer is nil when tracing is off.
	Tracer trace.Tracer
}

// Worker consumes both lanes.
type Worker struct {
	cfg      Config
	progress cluster.Progress
	parking  *cluster.Parking
	running  atomic.Bool
	complain rate.Sometimes

	failures  *prometheus.CounterVec
	chunkSize prometheus.Histogram
}

// New returns a Worker.
func New(cfg Config) *Worker {
	if cfg.Notify == nil {
		cfg.Notify = func([]cart.StatusItem) {}
	}
	metrics := promauto.With(cfg.Cluster.Metrics)
	w := &Worker{
		cfg:      cfg,
		progress: cluster.NewProgress(cfg.Cluster),
		parking:  cluster.NewParking(cfg.Cluster),
		complain: rate.Sometimes{Interval: 5 * time.Second},
		failures: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "cartq_worker_failures_total",
			Help: "Calls that failed and were tried again, by step.",
		}, []string{"step"}),
		chunkSize: metrics.NewHistogram(prometheus.HistogramOpts{
			Name:    "cartq_worker_batch_requests",
			Help:    "Requests decided in one call to the backend.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 10),
		}),
	}
	// A series must exist at zero for its first failure to show as a rate.
	for _, step := range []string{"room", "claim", "reserve", "finish", "park"} {
		w.failures.WithLabelValues(step)
	}
	return w
}

// Run consumes until ctx ends. Requests that are claimed by then get StopGrace
// to be decided; the rest are left for the next worker.
func (w *Worker) Run(ctx context.Context) error {
	w.running.Store(true)
	defer w.running.Store(false)
	return w.cfg.Queue.Consume(ctx, w.handle)
}

// Ready reports whether the worker could decide a request now.
func (w *Worker) Ready(ctx context.Context) error {
	if !w.running.Load() {
		return cart.NotReady("the worker is not consuming")
	}
	return cluster.Probe(ctx, w.cfg.Statuses, w.cfg.Backend)
}

// handle returns nil only when every request of the delivery is final or parked.
func (w *Worker) handle(ctx context.Context, d cart.Delivery) error {
	if len(d.Requests) == 0 && len(d.Unreadable) == 0 {
		return nil
	}
	graceful, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(StopGrace, cancel) })()

	j := &job{Worker: w, lane: d.Lane, shard: d.Shard, waiting: d.Requests}
	j.parkUnreadable(graceful, d.Unreadable)
	return j.run(ctx, graceful)
}
