package worker_test

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/sqlite"
	"cartq/worker"
)

// backend grants every request once, and lets a test make it misbehave.
type backend struct {
	cart.Backend
	mu        sync.Mutex
	room      int
	intercept func(context.Context, []cart.Request) error
	forgotten string
	reserved  []string // users, in order
	decided   map[string]bool
	chunks    [][]cart.Request
}

func (b *backend) State(context.Context, []string) (cart.BackendState, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return cart.BackendState{Healthy: true, Room: map[cart.Lane]int{cart.Normal: b.room}}, nil
}

func (b *backend) Reserve(ctx context.Context, _ cart.Lane, requests []cart.Request) ([]cart.Outcome, error) {
	if b.intercept != nil {
		if err := b.intercept(ctx, requests); err != nil {
			return nil, err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.chunks = append(b.chunks, slices.Clone(requests))
	outcomes := make([]cart.Outcome, len(requests))
	for i, request := range requests {
		if outcomes[i].Forgotten = request.UserID == b.forgotten; !outcomes[i].Forgotten && !b.decided[request.ID] {
			b.decided[request.ID], b.reserved = true, append(b.reserved, request.UserID)
		}
	}
	return outcomes, nil
}

// oneDelivery is a queue whose Consume returns what the handler did.
type oneDelivery cart.Delivery

func (d oneDelivery) Consume(ctx context.Context, handle func(context.Context, cart.Delivery) error) error {
	return handle(ctx, cart.Delivery(d))
}

type fixture struct {
	t       *testing.T
	backend *backend
	cfg     worker.Config
}

func newFixture(t *testing.T) *fixture {
	db, err := sqlite.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	statuses, err := sqlite.NewStatuses(t.Context(), db, time.Hour, nil)
	must(t, err)
	f := &fixture{t: t, backend: &backend{room: 10_000, decided: map[string]bool{}}}
	f.cfg = worker.Config{
		Statuses: statuses, Backend: f.backend,
		Cluster: cluster.New(cluster.Config{Documents: sqlite.NewDocuments(db), Alone: true, Log: slog.New(slog.DiscardHandler)}),
	}
	return f
}

func (f *fixture) create(requests ...cart.Request) {
	_, err := f.cfg.Statuses.Create(f.t.Context(), requests)
	must(f.t, err)
}

func (f *fixture) update(items ...cart.StatusItem) {
	_, err := f.cfg.Statuses.UpdateIfQueuing(f.t.Context(), items)
	must(f.t, err)
}

// run has a fresh worker handle a delivery.
func (f *fixture) run(ctx context.Context, d cart.Delivery) error {
	cfg := f.cfg
	d.Lane, d.Shard = cart.Normal, "shard"
	cfg.Queue = oneDelivery(d)
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return worker.New(cfg).Run(ctx)
}

func (f *fixture) deliver(requests ...cart.Request) {
	f.t.Helper()
	must(f.t, f.run(f.t.Context(), cart.Delivery{Requests: requests}))
}

func (f *fixture) wantStatus(want cart.Status, requests ...cart.Request) {
	f.t.Helper()
	for _, request := range requests {
		items, err := f.cfg.Statuses.Get(f.t.Context(), []string{request.ID})
		must(f.t, err)
		if items[0].Status != want {
			f.t.Errorf("%s is %q, want %q", request.UserID, items[0].Status, want)
		}
	}
}

func (f *fixture) wantReserved(users ...string) {
	f.t.Helper()
	if !slices.Equal(f.backend.reserved, users) {
		f.t.Errorf("reserved for %v, want %v", f.backend.reserved, users)
	}
}

func (f *fixture) parked() []cluster.Parked {
	records, err := cluster.NewParking(f.cfg.Cluster).List(f.t.Context())
	must(f.t, err)
	return records
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
