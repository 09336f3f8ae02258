package capacity

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/wire"
)

// Caps are for the whole deployment.
type Caps struct {
	MaxTransactions int
	// MaxRequestsPerSecond is 0 for no cap.
	MaxRequestsPerSecond int
	PausedLanes          []cart.Lane
}

func (c Caps) status() *wire.Capacity {
	return &wire.Capacity{MaxTransactions: int64(c.MaxTransactions), MaxRequestsPerSecond: float64(c.MaxRequestsPerSecond), PausedLanes: c.PausedLanes}
}

// Config configures a Controller.
type Config struct {
	// Defaults apply where an operator has set nothing.
	Defaults  Caps
	Documents cart.Documents
	// Instance names this process. A restart under the same name gets its share
	// back at once.
	Instance string
	// CheckoutsPerSlot lets calls of that class share a slot, if the store commits them together.
	CheckoutsPerSlot int
	Log              *slog.Logger
	Metrics          prometheus.Registerer
}

// Controller lets work reach the database. Nothing passes until Run has taken
// this instance's share.
type Controller struct {
	config  Config
	gate    gate
	limiter *limiter
	pending [classCount]atomic.Int64 // requests inside Requests

	status    atomic.Pointer[wire.Capacity]
	healthyAt atomic.Pointer[time.Time] // nil after a failed heartbeat

	beating   chan struct{} // full during a heartbeat; guards the fields below
	heartbeat cluster.Heartbeat[share]
	meter     meter
}

// New returns a Controller.
func New(config Config) *Controller {
	c := &Controller{config: config, limiter: newLimiter(), beating: make(chan struct{}, 1)}
	c.gate.checkoutsPerSlot = config.CheckoutsPerSlot
	c.heartbeat = cluster.Heartbeat[share]{
		Kind:     cluster.Kind[share]{Documents: config.Documents, Name: "backend"},
		Instance: config.Instance, Timeout: peerTimeout, Retention: 5 * time.Minute,
	}
	c.status.Store(config.Defaults.status())
	gauge := func(name, help string, value func() int) {
		promauto.With(config.Metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("cartq_backend_transaction_slots", "This instance's share of the cap on concurrent transactions.",
		func() int { slots, _ := c.gate.state(); return slots })
	gauge("cartq_backend_paused_lanes", "Lanes that an operator has paused.", func() int { return len(c.Status().PausedLanes) })
	gauge("cartq_backend_healthy", "1 while the database answers.", func() int {
		if c.Healthy() {
			return 1
		}
		return 0
	})
	promauto.With(config.Metrics).NewCounterFunc(prometheus.CounterOpts{
		Name: "cartq_backend_busy_seconds_total", Help: "Time spent in transactions. Its rate is the mean number in flight.",
	}, func() float64 { _, busy := c.gate.state(); return busy.Seconds() })
	return c
}

// Do runs one request's work, which may use one database connection, for at most timeout.
func (c *Controller) Do(ctx context.Context, class Class, timeout time.Duration, work func(context.Context) error) error {
	return c.Requests(ctx, class, 1, timeout, func(ctx context.Context, _, _ int) error { return work(ctx) })
}

// Requests runs work on consecutive ranges of n requests, as large as the rate allows.
func (c *Controller) Requests(ctx context.Context, class Class, n int, timeout time.Duration, work func(ctx context.Context, from, to int) error) error {
	c.pending[class].Add(int64(n))
	defer c.pending[class].Add(-int64(n))
	for from := 0; from < n; {
		granted, err := c.enter(ctx, class, n-from)
		if err != nil {
			return err
		}
		err = c.inSlot(ctx, class, timeout, func(ctx context.Context) error { return work(ctx, from, from+granted) })
		if err != nil {
			return err
		}
		from += granted
	}
	return nil
}

func (c *Controller) enter(ctx context.Context, class Class, wanted int) (granted int, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if granted, err = c.limiter.wait(ctx, class, wanted); err != nil {
		return 0, err
	}
	return granted, c.gate.enter(ctx, class)
}

// inSlot goes on when the caller leaves: a cancelled statement can keep running
// in the database after its slot has gone to another.
func (c *Controller) inSlot(ctx context.Context, class Class, timeout time.Duration, work func(context.Context) error) error {
	started := time.Now()
	defer func() { c.gate.leave(class, time.Since(started)) }()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	return work(ctx)
}

// roomSeconds is how much of the rate a worker may claim requests for at once. That
// keeps the cap in use while the worker is busy with its status writes.
const roomSeconds = 0.25

// Room is how many more requests of a lane would start soon.
func (c *Controller) Room(lane cart.Lane) int {
	if !c.Healthy() || slices.Contains(c.Status().PausedLanes, lane) {
		return 0
	}
	slots, _ := c.gate.state()
	room := slots * cart.MaxBatchRequests
	if perSecond, _ := c.limiter.state(); perSecond > 0 {
		room = min(room, max(1, int(perSecond*roomSeconds)))
	}
	return max(0, room-int(c.pending[LaneClass(lane)].Load()))
}

// MaxPerSecond is the most that the deployment decides over time, or 0 with no cap.
func (c *Controller) MaxPerSecond() float64 {
	return steadyRate(c.Status().MaxRequestsPerSecond)
}

// Healthy reports whether the latest heartbeat reached the database and is recent.
func (c *Controller) Healthy() bool {
	at := c.healthyAt.Load()
	return at != nil && time.Since(*at) < peerTimeout
}

// HasShare reports whether this instance may run any transaction.
func (c *Controller) HasShare() bool {
	slots, _ := c.gate.state()
	return slots > 0
}
