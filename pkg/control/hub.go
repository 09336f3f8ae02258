// Package control is what instances share: hot marks, blocks, parked records,
// and each one's report of its recent traffic.
//
// There is no leader. Every API instance sums the reports for itself, with its
// own live figures in place of its own report, and acts on the sum.
package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"cartq/pkg/cart"
)

const (
	// syncInterval lets a report be written, read and acted on within 3 s, and a
	// block arrive within 2 s even if one read fails.
	syncInterval     = 500 * time.Millisecond
	documentsTimeout = 2 * time.Second
)

// Config sets up a Hub.
type Config struct {
	Documents cart.Documents
	// Alone says that no other process shares the document store, so reports are neither
	// written nor read.
	Alone bool
	// HotThreshold is the requests a second above which a SKU becomes hot. With
	// zero only an operator marks products.
	HotThreshold int
	// BotThreshold is the requests a minute above which a source is flagged. With
	// zero none is.
	BotThreshold int
	// AutoBlock is how long a flagged source is blocked, unless an operator has
	// set otherwise. With zero it is not.
	AutoBlock time.Duration
	Log       *slog.Logger
	Metrics   prometheus.Registerer
}

// Hub is one process's link to the others. Its methods are safe for concurrent
// use, and those that a request calls touch only memory.
type Hub struct {
	cfg      Config
	log      *slog.Logger
	instance string
	metrics  metrics

	traffic atomic.Pointer[traffic] // nil unless this process is an API
	working atomic.Bool
	drains  perLane[drain]
	seconds timeline
	marks   markSet
	parking parking

	peers    atomic.Pointer[peers]
	sequence int64 // of the latest report; only sync uses it
	syncing  sync.Mutex
}

// New returns a Hub. It shares nothing until it is run.
func New(cfg Config) *Hub {
	h := &Hub{cfg: cfg, log: cmp.Or(cfg.Log, slog.Default()), instance: rand.Text()}
	h.marks.current.Store(&Marks{})
	h.peers.Store(&peers{})
	h.metrics = newMetrics(cfg.Metrics)
	return h
}

// JoinAsAPI makes the hub count traffic and follow the marks and the other
// instances. It must be called once, before any method about traffic or waits.
func (h *Hub) JoinAsAPI(requestTimeout time.Duration) {
	h.traffic.Store(newTraffic(requestTimeout))
	h.registerGauges()
}

// JoinAsWorker makes the hub report this process as a worker.
func (h *Hub) JoinAsWorker() { h.working.Store(true) }

// Run keeps in step with the document store until ctx ends. While the document store is out of
// reach the last known marks stay in force.
func (h *Hub) Run(ctx context.Context) error {
	complain := rate.Sometimes{Interval: 10 * time.Second}
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	for {
		if err := h.Sync(ctx); err != nil && ctx.Err() == nil {
			h.metrics.syncFailures.Inc()
			complain.Do(func() { h.log.Warn("cannot keep in step with the shared documents", "error", err) })
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// Sync is one round of Run: read the marks, exchange reports, act on their sum.
func (h *Hub) Sync(ctx context.Context) error {
	h.syncing.Lock()
	defer h.syncing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, documentsTimeout)
	defer cancel()

	if h.traffic.Load() == nil {
		return h.publishReport(ctx)
	}
	return errors.Join(h.loadMarks(ctx), h.publishReport(ctx), h.loadReports(ctx), h.markBusyProducts(ctx), h.flagBots(ctx))
}

// Ready fails until the marks have been read once, as blocks are not in force
// before that.
func (h *Hub) Ready() error {
	if !h.marks.loaded.Load() {
		return errors.New("the blocks and hot marks have not been read yet")
	}
	return nil
}

// perLane holds one T for each lane.
type perLane[T any] struct {
	Hot    T `json:"hot"`
	Normal T `json:"normal"`
}

func (p *perLane[T]) of(lane cart.Lane) *T {
	if lane == cart.Hot {
		return &p.Hot
	}
	return &p.Normal
}
