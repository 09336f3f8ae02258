package api_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/api"
	"cartq/api/admission"
	"cartq/api/apitest"
	"cartq/api/results"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/cluster"
	"cartq/pkg/sqlite"
	"cartq/pkg/web"
	"cartq/storedproc/capacity"
	"cartq/storedproc/httpapi"
	"cartq/storedproc/inventory"
	"cartq/storedproc/rules"
	sqlitestore "cartq/storedproc/store/sqlite"
	"cartq/worker"
)

const storefrontKey, adminKey = "storefront", "admin"

// shop is all three roles on embedded storage, behind a client that checks every
// answer against openapi.yaml.
type shop struct {
	t       testing.TB
	cfg     api.Config
	server  *api.Server
	faults  faults
	url     string
	client  *http.Client
	stopAPI func()
}

// faults is the status store and the queue, with switches to break them.
type faults struct {
	cart.Statuses
	cart.Publisher
	failGet, failPublish, dropPublish atomic.Bool
	createErr                         atomic.Pointer[error]
	created, published                atomic.Int64
}

var errInjected = errors.New("injected fault at 10.0.0.1")

func (f *faults) Get(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	if f.failGet.Load() {
		return nil, errInjected
	}
	return f.Statuses.Get(ctx, ids)
}

func (f *faults) Create(ctx context.Context, requests []cart.Request) ([]cart.StatusItem, error) {
	if err := f.createErr.Load(); err != nil {
		return nil, *err
	}
	f.created.Add(int64(len(requests)))
	return f.Statuses.Create(ctx, requests)
}

func (f *faults) Publish(ctx context.Context, lane cart.Lane, requests []cart.Request) error {
	if f.failPublish.Load() {
		return errInjected
	}
	if f.dropPublish.Load() {
		return nil
	}
	f.published.Add(int64(len(requests)))
	return f.Publisher.Publish(ctx, lane, requests)
}

// polling makes the API learn of results as it does when the roles are split.
func polling(cfg *api.Config) {
	cfg.Results, cfg.ParallelBatches = results.Polling(cfg.Statuses, 10*time.Millisecond, cfg.Cluster.Log), 4
}

func inBothModes(t *testing.T, test func(*testing.T, *shop), options ...func(*api.Config)) {
	for name, mode := range map[string]func(*api.Config){"notified": func(*api.Config) {}, "polling": polling} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, openShop(t, append([]func(*api.Config){mode}, options...)...))
		})
	}
}

func openShop(t testing.TB, options ...func(*api.Config)) *shop {
	ctx, log, s := t.Context(), slog.New(slog.DiscardHandler), &shop{t: t}
	db, err := sqlite.Open(ctx, t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	store, err := sqlitestore.Open(ctx, db)
	must(t, err)
	statuses, err := sqlite.NewStatuses(ctx, db, time.Hour, store)
	must(t, err)
	documents, queue := sqlite.NewDocuments(db), sqlite.NewQueue(nil)
	s.faults.Statuses, s.faults.Publisher = statuses, queue

	backend := inventory.New(inventory.Config{
		Store: store, Documents: documents, Instance: "test", Log: log,
		Reopen:    func(_ context.Context, skus []string) { s.server.Reopen(skus) },
		Caps:      capacity.Caps{MaxTransactions: 16},
		Defaults:  rules.Defaults{Hold: time.Hour, PaymentWindow: time.Hour},
		Retention: inventory.Retention{Outcomes: time.Hour, Events: time.Hour, Orders: time.Hour},
	})
	instance := cluster.New(cluster.Config{Documents: documents, Alone: true, Log: log})
	s.cfg = api.Config{
		Statuses: &s.faults, Results: results.InProcess(statuses.MayExist), Queue: &s.faults, Backend: backend, Inventory: httpapi.Routes(backend, log), Cluster: instance,
		StorefrontKeys: web.NewKeys(storefrontKey), AdminKeys: web.NewKeys(adminKey),
		RequestTimeout: time.Minute, Settings: admission.Settings{UserRateLimit: 120, HotThreshold: 500, BotThreshold: 20},
	}
	for _, option := range options {
		option(&s.cfg)
	}
	s.server = api.New(s.cfg)
	workerCfg := worker.Config{Queue: queue, Statuses: statuses, Backend: backend, Cluster: instance}
	if s.cfg.Results.Grace() > 0 {
		workerCfg.Notify = s.server.Notify
	}

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	apiCtx, stopAPI := context.WithCancel(ctx)
	s.stopAPI = stopAPI
	running.Go(func() { _ = s.server.Run(apiCtx) })
	for _, run := range []func(context.Context) error{backend.Run, instance.Run, worker.New(workerCfg).Run} {
		running.Go(func() {
			if err := run(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	listener := httptest.NewServer(s.server.Handler())
	t.Cleanup(listener.Close)
	s.url, s.client = listener.URL, &http.Client{Transport: apitest.Transport(t, listener.Client().Transport)}
	carttest.Eventually(t, "the shop is ready", func() bool { return s.do("GET /readyz", "").status == http.StatusOK })
	return s
}

type answer struct {
	t      testing.TB
	status int
	header http.Header
	raw    string
	body   any
}

// do calls "METHOD path" with the key that the path takes, unless the headers,
// given as name and value, say otherwise.
func (s *shop) do(route, body string, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+storefrontKey)
	if strings.HasPrefix(path, "/v1/admin/") {
		request.Header.Set("Authorization", "Bearer "+adminKey)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.client.Do(request)
	must(s.t, err)
	raw, err := io.ReadAll(response.Body)
	must(s.t, errors.Join(err, response.Body.Close()))
	got := answer{t: s.t, status: response.StatusCode, header: response.Header, raw: string(raw)}
	if strings.Contains(response.Header.Get("Content-Type"), "json") {
		must(s.t, json.Unmarshal(raw, &got.body))
	}
	return got
}

// field returns the text of the value at a path such as items.0.sku, or "".
func (a answer) field(path string) string {
	value := a.body
	for step := range strings.SplitSeq(path, ".") {
		next := map[string]any{}
		switch container := value.(type) {
		case map[string]any:
			next = container
		case []any:
			for i, element := range container {
				next[fmt.Sprint(i)] = element
			}
		}
		if value = next[step]; value == nil {
			return ""
		}
	}
	return fmt.Sprint(value)
}

// want checks the status, and fields given as "path=value".
func (a answer) want(status int, fields ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("status %d, want %d: %.500s", a.status, status, a.raw)
	}
	for _, field := range fields {
		if path, want, _ := strings.Cut(field, "="); a.field(path) != want {
			a.t.Fatalf("want %s in %.1000s", field, a.raw)
		}
	}
	return a
}

func (s *shop) stock(sku string, units int) {
	s.t.Helper()
	s.do("PUT /v1/admin/products/"+url.PathEscape(sku), `{"name":"A product","unit_price":"19.90"}`).want(200)
	s.do("PUT /v1/admin/stock/"+url.PathEscape(sku), fmt.Sprintf(`{"on_hand":%d}`, units)).want(200)
}

func (s *shop) pause(lanes string) {
	s.t.Helper()
	s.do("PUT /v1/admin/capacity", `{"paused_lanes":[`+lanes+`]}`).want(200)
}

func basket(user, sku string) string {
	return fmt.Sprintf(`{"user_id":%q,"items":[{"sku":%q,"quantity":1}]}`, user, sku)
}

// add asks for one unit, and waits for the result.
func (s *shop) add(user, sku, key string, headers ...string) answer {
	s.t.Helper()
	return s.do("POST /v1/cart-requests?wait=30s", basket(user, sku), append(headers, "Idempotency-Key", key)...)
}

// inParallel counts the answers of n calls by HTTP status and request status.
func inParallel(n int, call func(i int) answer) map[string]int {
	var mu sync.Mutex
	var calls sync.WaitGroup
	counts := map[string]int{}
	for i := range n {
		calls.Go(func() {
			got := call(i)
			mu.Lock()
			defer mu.Unlock()
			counts[fmt.Sprint(got.status, " ", got.field("status"))]++
		})
	}
	calls.Wait()
	return counts
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
