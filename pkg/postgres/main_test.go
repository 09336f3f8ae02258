package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
)

var server *localstack.Postgres

func TestMain(m *testing.M) {
	var err error
	if server, err = localstack.StartPostgres(context.Background()); err == nil {
		m.Run()
		err = server.Stop()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// oneSlot is the smallest cap, under which a call that waited for a second slot would hang.
type oneSlot struct {
	taken   chan struct{}
	noShare atomic.Bool
}

func (s *oneSlot) HasShare() bool { return !s.noShare.Load() }

func (s *oneSlot) Do(ctx context.Context, work func(context.Context) error) error {
	select {
	case s.taken <- struct{}{}:
		defer func() { <-s.taken }()
		return work(context.WithoutCancel(ctx))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// instance is a Store, with what it has heard from the others.
type instance struct {
	*Store
	slot *oneSlot

	mu       sync.Mutex
	finals   []cart.StatusItem
	reopened []string
	rechecks int
}

func (in *instance) Notify(finals []cart.StatusItem) {
	in.locked(func() { in.finals = append(in.finals, finals...) })
}
func (in *instance) Reopen(skus []string) {
	in.locked(func() { in.reopened = append(in.reopened, skus...) })
}
func (in *instance) Recheck() { in.locked(func() { in.rechecks++ }) }

func (in *instance) locked(do func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	do()
}

func (in *instance) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	carttest.Eventually(t, what, func() (ok bool) {
		in.locked(func() { ok = done() })
		return ok
	})
}

// newDatabase returns the URL of a user who owns the database, and has no other privilege.
func newDatabase(t *testing.T) string {
	address := must(url.Parse(must(server.NewDatabase(t.Context()))))
	admin := must(Open(address.String()))
	defer admin.Close()
	name, password := address.Path[1:], rand.Text()
	must(admin.ExecContext(t.Context(), fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; ALTER DATABASE %[1]s OWNER TO %[1]s", name, password)))
	address.User = url.UserPassword(name, password)
	db := must(Open(address.String()))
	defer db.Close()
	check(t, MigrateStore(t.Context(), db))
	return address.String()
}

func prepare(t *testing.T, url string, config Config) *instance {
	db := must(Open(url))
	t.Cleanup(func() { _ = db.Close() })
	in := &instance{slot: &oneSlot{taken: make(chan struct{}, 1)}}
	config.Slots, config.Log = in.slot, slog.New(slog.NewTextHandler(t.Output(), nil))
	if config.Retention == 0 {
		config.Retention = time.Hour
	}
	in.Store = NewStore(db, config)
	return in
}

// start returns an instance that has joined and listens, and does not consume yet.
func start(t *testing.T, url string) *instance {
	in := prepare(t, url, Config{})
	check(t, in.Join(t.Context()))
	var running sync.WaitGroup
	running.Go(func() { _ = in.Run(t.Context(), in) })
	t.Cleanup(running.Wait)
	in.await(t, "it listens", func() bool { return in.rechecks > 0 })
	return in
}

func (in *instance) count(t *testing.T, from string) int {
	return must(schema.Value[int](t.Context(), in.db, "SELECT count(*) FROM "+from))
}

func (in *instance) reads(shard string) bool { return slices.Contains(in.reading(), shard) }
