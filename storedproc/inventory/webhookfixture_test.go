package inventory_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
	"cartq/storedproc/webhook"
)

// receiver keeps the events of the posts that it answers with a 200.
type receiver struct {
	*httptest.Server
	mu    sync.Mutex
	posts []post
	// answer, if set, gives a post's status. It runs outside the lock.
	answer atomic.Pointer[func(http.ResponseWriter, *http.Request, post) int]
}

type post struct {
	id     string
	bytes  int
	events []client.Event
	status int
}

func (v *inventory) newReceiver() *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		var batch client.WebhookBatch
		if json.Unmarshal(body, &batch) != nil {
			return // its sender was stopped
		}
		p := post{request.Header.Get("webhook-id"), len(body), batch.Data, http.StatusOK}
		if answer := r.answer.Load(); answer != nil {
			p.status = (*answer)(w, request, p)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.posts = append(r.posts, p)
		w.WriteHeader(p.status)
	}))
	v.Cleanup(r.Close)
	return r
}

func (r *receiver) answerWith(status int) {
	r.answer.Store(new(func(http.ResponseWriter, *http.Request, post) int { return status }))
}

func (r *receiver) all() []post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

func (r *receiver) events() (events []client.Event) {
	for _, p := range r.all() {
		if p.status == http.StatusOK {
			events = append(events, p.events...)
		}
	}
	return events
}

// sender is a webhook.Service with a short lease, beside one of the inventory's backends.
type sender struct {
	*webhook.Service
	v       *inventory
	metrics *prometheus.Registry
	stop    func()
	// frozen, while it is locked, keeps the sender from the database.
	frozen sync.RWMutex
}

func (v *inventory) startSender(name string, timeout time.Duration, urls ...string) *sender {
	s := &sender{v: v, metrics: prometheus.NewRegistry()}
	s.Service = webhook.New(webhook.Config{
		Settings: must(webhook.ParseSettings(urls, []string{"whsec_aGlkZGVuIGhpZGRlbiBoaWRkZW4gaGlk"}, []string{"stock_*"}))(v),
		Store:    v.store, Feed: v.instances[0].Events, Instance: name, Lease: 3 * time.Second, Timeout: timeout, Now: v.now,
		Log: slog.New(slog.NewTextHandler(&v.log, nil)), Metrics: s.metrics,
		Do: func(ctx context.Context, work func(context.Context) error) error {
			s.frozen.RLock()
			defer s.frozen.RUnlock()
			return work(context.WithoutCancel(ctx))
		},
	})
	check(v, s.Register(v.Context()))
	ctx, cancel := context.WithCancel(v.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	s.stop = func() { cancel(); running.Wait() }
	v.onStop(s.stop)
	return s
}

func (s *sender) status() client.Webhook { return must(s.List(s.v.Context()))(s.v).Items[0] }

func (s *sender) await(what string, holds func(client.Webhook) bool) (status client.Webhook) {
	s.v.Helper()
	carttest.Eventually(s.v, what, func() bool { status = s.status(); return holds(status) })
	return status
}

// gauge sums a gauge over the webhooks.
func (s *sender) gauge(name string) (sum float64) {
	for _, family := range must(s.metrics.Gather())(s.v) {
		for _, metric := range family.Metric {
			if family.GetName() == name {
				sum += metric.GetGauge().GetValue()
			}
		}
	}
	return sum
}

// adjust logs an event for each reason, a minute apart.
func (v *inventory) adjust(reasons ...string) {
	for _, reason := range reasons {
		must(v.api().AdjustStock(v.Context(), "tee", client.StockAdjustment{Delta: 1, Reason: reason}))(v)
		v.advance(time.Minute)
	}
}

// wantReasons waits for the last reason, and compares all. It passes over a repeated batch.
func (v *inventory) wantReasons(r *receiver, want ...string) {
	v.Helper()
	var got []string
	carttest.Eventually(v, "the receiver has the events", func() bool {
		got = nil
		seen := map[string]bool{}
		for _, p := range r.all() {
			for _, event := range p.events {
				if p.status == http.StatusOK && !seen[p.id] {
					got = append(got, event.Reason)
				}
			}
			seen[p.id] = seen[p.id] || p.status == http.StatusOK
		}
		return len(got) >= len(want)
	})
	v.want("the reasons of the events", got, want)
}
