package inventory_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
	pg "cartq/pkg/postgres"
	"cartq/pkg/sqldocs"
	"cartq/pkg/sqlite"
	"cartq/storedproc/capacity"
	"cartq/storedproc/httpapi"
	inv "cartq/storedproc/inventory"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	postgresstore "cartq/storedproc/store/postgres"
	sqlitestore "cartq/storedproc/store/sqlite"
)

const (
	cartHold      = 10 * time.Minute
	paymentWindow = 15 * time.Minute
	retention     = 30 * 24 * time.Hour
)

var (
	postgres      *localstack.Postgres
	stopCassandra = func() error { return nil }
)

func TestMain(m *testing.M) {
	var err error
	if postgres, err = localstack.StartPostgres(context.Background()); err == nil {
		m.Run()
		err = errors.Join(postgres.Stop(), stopCassandra())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// inventory is a new database with its backends, on a clock that only the test moves.
type inventory struct {
	*testing.T
	// instances is one backend on SQLite, and two on the others.
	instances []instance
	// again opens another inventory on the same database.
	again func(*inventory) *inventory
	// cassandra is nil on the others.
	cassandra cassandraKeyspace
	// databaseURL is set only on PostgreSQL.
	databaseURL string
	// dir is set only on SQLite.
	dir   string
	store store.Store
	// wrap, if set, is put round each store.
	wrap    func(store.Store) store.Store
	log     lockedBuffer
	stops   []func()
	elapsed atomic.Int64
}

// cassandraKeyspace is what tests do to a database behind its backends' backs.
type cassandraKeyspace interface {
	// overwrite changes a row's value. The backends must be stopped.
	overwrite(table, partition, value string)
	// restored returns a function that opens an inventory on a copy.
	restored() func() *inventory
}

type instance struct {
	*inv.Backend
	routes http.Handler
	api    *client.Client
}

type lockedBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p...)
	return len(p), nil
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}

// databases opens an inventory on a new database of each kind. The build tag cassandra replaces them.
var databases = map[string]func(*inventory) *inventory{
	"sqlite":   func(v *inventory) *inventory { return v.openSQLite(v.TempDir()) },
	"postgres": func(v *inventory) *inventory { return v.openPostgres(must(postgres.NewDatabase(v.Context()))(v)) },
}

func onBothDatabases(t *testing.T, test func(*inventory)) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(open(&inventory{T: t}))
		})
	}
}

func onSQLite(t *testing.T) *inventory { return (&inventory{T: t}).openSQLite(t.TempDir()) }

func onPostgres(t *testing.T) *inventory {
	return (&inventory{T: t}).openPostgres(must(postgres.NewDatabase(t.Context()))(t))
}

func (v *inventory) openSQLite(dir string) *inventory {
	db := must(sqlite.Open(v.Context(), dir))(v)
	v.dir, v.again = dir, func(next *inventory) *inventory { return next.openSQLite(dir) }
	v.onStop(func() { check(v, db.Close()) })
	v.start(inv.Config{Store: must(sqlitestore.Open(v.Context(), db))(v), Documents: sqlite.NewDocuments(db)})
	return v
}

func (v *inventory) openPostgres(url string) *inventory {
	v.databaseURL, v.again = url, func(next *inventory) *inventory { return next.openPostgres(url) }
	for range 2 {
		db := must(pg.Open(url, postgresstore.NoticeRestore))(v)
		v.onStop(func() { check(v, db.Close()) })
		s := postgresstore.New(db)
		v.start(inv.Config{Store: s, Migrate: s.Migrate, Documents: sqldocs.New(db, sqldocs.Postgres)})
	}
	return v
}

func (v *inventory) onStop(f func()) {
	v.stops = append(v.stops, f)
	v.Cleanup(v.stop)
}

// stop ends the backends and closes the database, which can then be opened again.
func (v *inventory) stop() {
	for _, f := range slices.Backward(v.stops) {
		f()
	}
	v.stops = nil
}

func (v *inventory) start(config inv.Config) {
	config.Instance, config.Now = fmt.Sprint(len(v.instances)), v.now
	config.Caps = capacity.Caps{MaxTransactions: 16}
	config.Defaults = rules.Defaults{Hold: cartHold, PaymentWindow: paymentWindow}
	config.Retention = inv.Retention{Outcomes: retention, Events: retention, Orders: retention}
	config.Log = slog.New(slog.NewTextHandler(io.MultiWriter(v.Output(), &v.log), &slog.HandlerOptions{Level: slog.LevelWarn}))
	if v.store = config.Store; v.wrap != nil {
		config.Store = v.wrap(v.store)
	}
	ctx, cancel := context.WithCancel(v.Context())
	backend := inv.New(config)
	var running sync.WaitGroup
	running.Go(func() {
		if err := backend.Run(ctx); err != nil {
			v.Error(err)
		}
	})
	v.onStop(func() { cancel(); running.Wait() })
	carttest.Eventually(v, "the backend is ready", func() bool { return backend.Ready(v.Context()) == nil })
	routes := httpapi.Routes(backend, config.Log)
	api := must(client.New(client.Config{URL: "http://127.0.0.1", Key: "unchecked", Attempts: 1, Transport: direct{routes}}))(v)
	v.instances = append(v.instances, instance{backend, routes, api})
}

// direct calls a handler without a network.
type direct struct{ http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	d.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// The clock starts in the future, so that a use of the real one shows.
func (v *inventory) now() time.Time {
	return time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(v.elapsed.Load()))
}

func (v *inventory) advance(by time.Duration) { v.elapsed.Add(int64(by)) }

func (v *inventory) request(user string, items ...cart.Item) cart.Request {
	request := carttest.Request(user, items...)
	request.AcceptedAt = v.now()
	return request
}

func (v *inventory) api() *client.Client { return v.instances[0].api }

func (v *inventory) stockProduct(sku string, onHand int64, update client.ProductUpdate) {
	v.Helper()
	update.Name, update.UnitPrice = "Product "+sku, "1.00"
	must(v.api().PutProduct(v.Context(), sku, update))(v)
	must(v.api().SetStock(v.Context(), sku, client.StockCount{OnHand: onHand}))(v)
}

func (v *inventory) reserve(request cart.Request) cart.Outcome {
	v.Helper()
	return must(v.instances[0].Reserve(v.Context(), cart.Normal, []cart.Request{request}))(v)[0]
}

func (v *inventory) events() []client.Event {
	v.Helper()
	return must(client.Collect(v.api().Events(v.Context(), client.EventFilter{})))(v)
}

func (v *inventory) wantCleanAudit() {
	v.Helper()
	if report := must(v.api().Audit(v.Context()))(v); !report.OK || len(report.Problems) > 0 {
		v.Fatalf("the audit found %q", report.Problems)
	}
}

// wantLogToAddUp checks that the log explains every unit on sale.
func (v *inventory) wantLogToAddUp(events []client.Event) {
	v.Helper()
	sums := map[string]int64{}
	for _, event := range events {
		sums[event.SKU] += event.Delta
	}
	for _, product := range must(client.Collect(v.api().Products(v.Context(), "")))(v) {
		v.want("the sum of the deltas of "+product.SKU, sums[product.SKU], product.Stock.Available-product.Stock.Shortfall)
	}
}

func (v *inventory) want(what string, got, want any) {
	v.Helper()
	if !reflect.DeepEqual(got, want) {
		v.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must turns a call's error into the test's failure: must(call())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}
