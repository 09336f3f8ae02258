// Package cluster is what instances share through the document store: versioned
// documents, heartbeats, reports of their traffic and progress, and parked records.
//
// There is no leader. Every API instance adds the others' reports to its own
// figures, and acts on the sum. Whatever a request calls here touches only memory.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

// SyncInterval lets a report be written, read and acted on within 3 s, and a
// block arrive within 2 s even if one read fails.
const SyncInterval = 500 * time.Millisecond

// Config sets up an Instance.
type Config struct {
	Documents cart.Documents
	// Alone says that no other process shares the documents, so no reports are exchanged.
	Alone   bool
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Instance is one process among the others. Its report has a part for each
// Backlog, Progress and ShareTraffic that was set up on it before Run.
type Instance struct {
	Config
	startedAt time.Time
	metrics   metrics
	timeline  timeline
	drains    perLane[drain]

	isWorker     bool
	backlog      *Backlog // nil unless this process is an API
	countTraffic func(now time.Time) Traffic
	actOnTraffic func(context.Context) error

	heartbeat Heartbeat[report]
	sequence  int64 // of the latest report
	peers     atomic.Pointer[peers]
}

// New returns an Instance. It shares nothing until it is run.
func New(cfg Config) *Instance {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	in := &Instance{Config: cfg, startedAt: time.Now().UTC().Truncate(time.Second), metrics: newMetrics(cfg.Metrics), heartbeat: Heartbeat[report]{
		Kind:     Kind[report]{Documents: cfg.Documents, Name: cart.ReportKind, Field: "body"},
		Instance: rand.Text(), Timeout: peerTimeout, Retention: time.Minute,
	}}
	in.ShareTraffic(func(time.Time) Traffic { return Traffic{} }, func(context.Context) error { return nil })
	in.peers.Store(&noPeers)
	return in
}

// ShareTraffic puts count's result in each report, and calls act after each exchange.
func (in *Instance) ShareTraffic(count func(now time.Time) Traffic, act func(context.Context) error) {
	in.countTraffic, in.actOnTraffic = count, act
}

// Run exchanges reports until ctx ends.
func (in *Instance) Run(ctx context.Context) error {
	complain := rate.Sometimes{Interval: 10 * time.Second}
	for {
		next := time.Now().Add(SyncInterval)
		if err := errors.Join(in.publishReport(ctx), in.loadReports(ctx), in.actOnTraffic(ctx)); err != nil && ctx.Err() == nil {
			in.metrics.syncFailures.Inc()
			complain.Do(func() { in.Log.Warn("cannot keep in step with the shared documents", "error", err) })
		}
		if pause.For(ctx, time.Until(next)) != nil {
			return nil
		}
	}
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
