package api_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cartq/api"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

func TestRequestAndItsRetries(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *shop) {
		s.stock("靴 / 42", 5)
		first := s.add("u", "靴 / 42", "k").want(200, "status=succeeded", "lane=normal", "source=u")
		id := "id=" + first.field("id")
		s.do("GET "+first.header.Get("Location"), "").want(200, id, "status=succeeded")
		s.add("u", "靴 / 42", "k").want(200, id, "status=succeeded")
		s.add("u", "another", "k").want(422, "code=idempotency_key_reused")
		s.add("v", "another", "k").want(200, "status=rejected", "reason=unknown_sku", "sku=another")

		if got := inParallel(50, func(int) answer { return s.add("w", "靴 / 42", "k") }); got["200 succeeded"] != 50 {
			t.Errorf("fifty submits of one key: %v", got)
		}
		s.do("GET /v1/products/%E9%9D%B4%20%2F%2042", "").want(200, "stock.held=2")
	})
}

func TestARetryOfADecidedRequestDoesNotWaitForNews(t *testing.T) {
	s := openShop(t)
	s.stock("shoe", 1)
	s.add("u", "shoe", "k").want(200, "status=succeeded")
	began := time.Now()
	if s.add("u", "shoe", "k").want(200, "status=succeeded"); time.Since(began) > 4*time.Second {
		t.Errorf("the retry was held for %s", time.Since(began))
	}
}

func TestRaceSellsExactlyTheStock(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *shop) {
		s.stock("shoe", 20)
		got := inParallel(200, func(i int) answer { return s.add(fmt.Sprint(i), "shoe", "k") })
		if got["200 succeeded"] != 20 || got["200 rejected"] != 180 {
			t.Errorf("answers: %v", got)
		}
		s.do("GET /v1/admin/audit", "").want(200, "ok=true")
	})
}

func TestBadInputChangesNothing(t *testing.T) {
	s := openShop(t)
	item := func(quantity string) string {
		return `{"user_id":"u","items":[{"sku":"a","quantity":` + quantity + `}]}`
	}
	for body, field := range map[string]string{
		`{`:                                   "JSON",
		`[]`:                                  "body",
		`{"user_id":"u"}`:                     "items",
		`{"user_id":"u","colour":"red"}`:      "colour",
		basket("", "a"):                       "user_id",
		basket("u", "a\tb"):                   "items[0].sku",
		item("0"):                             "items[0].quantity",
		item("-1"):                            "items[0].quantity",
		item("1.5"):                           "items[0].quantity",
		item("9223372036854775808"):           "items[0].quantity",
		basket(strings.Repeat("u", 129), "a"): "user_id",
	} {
		if got := s.do("POST /v1/cart-requests", body).want(400, "code=invalid_request"); !strings.Contains(got.field("detail"), field) {
			t.Errorf("%s: the detail %q does not name %s", body, got.field("detail"), field)
		}
	}
	s.do("POST /v1/cart-requests", strings.Repeat(" ", 1<<20)+item("1")).want(413)
	s.do("POST /v1/cart-requests?wait=31s", item("1")).want(400)
	s.add("u", "a", strings.Repeat("k", 256)).want(400)
	s.add("u", "a", "k", "Idempotency-Retry", "maybe").want(400)
	s.do("GET /v1/cart-requests/nonsense", "").want(404, "code=not_found")
	s.do("GET /v1/cart-requests/"+cart.RequestID("u", "k")+"?wait=30s", "").want(404)
	s.do("GET /v1/availability", "").want(400)
	if n := s.faults.created.Load(); n != 0 {
		t.Errorf("%d requests were stored", n)
	}
}

func TestAnEarlyAnswerStoresNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *shop) {
		s.stock("shoe", 1)
		winner := s.add("winner", "shoe", "k").want(200, "status=succeeded")
		s.add("first loser", "shoe", "k").want(200, "reason=sold_out")
		// On a busy machine a request may be let through when in doubt.
		var stored int64
		carttest.Eventually(t, "the answer is early", func() bool {
			stored = s.faults.created.Load()
			return s.add("late", "shoe", "").want(200, "reason=sold_out", "sku=shoe", "may_return=true").field("id") == ""
		})
		if s.faults.created.Load() != stored {
			t.Error("an early answer stored something")
		}
		s.add("winner", "shoe", "k").want(200, "id="+winner.field("id"), "status=succeeded")
		s.add("unsure", "shoe", "k", "Idempotency-Retry", "true").want(200, "id="+cart.RequestID("unsure", "k"))
		s.do("GET /v1/availability?sku=unknown&sku=shoe", "").want(200, "items.0.sku=shoe", "items.0.available=0", "items.1=")

		s.do("DELETE /v1/carts/winner", "").want(200)
		s.add("late", "shoe", "k").want(200, "status=succeeded")
	})
}

func TestRefusalsNeverHideAnAcceptedRequest(t *testing.T) {
	s := openShop(t, func(cfg *api.Config) { cfg.UserRateLimit = 5 })
	s.stock("tee", 100)
	for range 10 {
		s.add("u", "tee", "first").want(200, "status=succeeded")
	}
	if got := inParallel(30, func(i int) answer { return s.add("u", "tee", fmt.Sprint(i)) }); got["200 succeeded"] != 4 || got["429 429"] != 26 {
		t.Errorf("with four requests left: %v", got)
	}
	if s.add("u", "tee", "new").want(429, "code=rate_limited").header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	s.add("u", "tee", "first").want(200, "status=succeeded")

	s.do("PUT /v1/admin/blocks/u", "").want(200)
	s.add("u", "tee", "new").want(403, "code=blocked")
	s.add("u", "tee", "first").want(200, "status=succeeded")

	s.add("v", "tee", "first").want(200)
	s.faults.createErr.Store(&batch.ErrFull)
	s.add("v", "tee", "new").want(503, "code=overloaded")
	s.add("v", "tee", "first").want(200, "status=succeeded")

	s.faults.failGet.Store(true)
	s.add("u", "tee", "first").want(500)
	s.do("GET /readyz", "").want(503, "code=not_ready")
}

func TestRetryHealsAFailedPublish(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *shop) {
		s.stock("tee", 5)
		s.faults.failPublish.Store(true)
		if got := s.add("u", "tee", "k").want(500, "code=internal_error"); strings.Contains(got.raw, "10.0.0.1") {
			t.Errorf("the cause leaked: %s", got.raw)
		}
		s.faults.failPublish.Store(false)
		s.add("u", "tee", "k").want(200, "status=succeeded")

		s.faults.createErr.Store(new(error(cart.Overloaded(0, "throttled"))))
		s.add("u", "tee", "may have been stored").want(500)
	})
}

func TestWaitingForAPausedLane(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *shop) {
		s.stock("tee", 5)
		s.pause(`"normal"`)
		pending := s.do("POST /v1/cart-requests", basket("u", "tee")).want(202, "status=is_queuing")
		if pending.header.Get("Retry-After") == "" || pending.field("estimated_wait_ms") == "" {
			t.Errorf("no advice on when to ask again: %v %s", pending.header, pending.raw)
		}
		poll := "GET " + pending.header.Get("Location")
		s.do(poll+"?wait=20ms", "").want(200, "status=is_queuing")
		got := inParallel(20, func(i int) answer {
			if i == 0 {
				time.Sleep(50 * time.Millisecond)
				s.pause("")
			}
			return s.do(poll+"?wait=30s", "")
		})
		if got["200 succeeded"] != 20 {
			t.Errorf("polls: %v", got)
		}
	})
}

func TestWaitsAreBoundedAndEndOnStop(t *testing.T) {
	s := openShop(t, func(cfg *api.Config) { cfg.MaxWaitingPolls = 1 })
	s.pause(`"normal"`)
	answers := make(chan answer, 2)
	for _, user := range []string{"a", "b"} {
		go func() { answers <- s.add(user, "tee", "k") }()
	}
	for _, release := range []func(){func() {}, s.stopAPI} {
		release()
		select {
		case got := <-answers:
			got.want(202, "status=is_queuing")
		case <-time.After(20 * time.Second):
			t.Fatal("the call is still held")
		}
	}
	s.do("GET /readyz", "").want(503)
}

func TestLostRecordTimesOut(t *testing.T) {
	inBothModes(t, func(_ *testing.T, s *shop) {
		s.stock("tee", 5)
		s.faults.dropPublish.Store(true)
		timedOut := s.add("u", "tee", "k").want(200, "status=timed_out")
		s.faults.dropPublish.Store(false)
		s.add("u", "tee", "k").want(200, "status=timed_out", "timed_out_at="+timedOut.field("timed_out_at"))
		s.do("GET /v1/carts/u", "").want(200, "items.0=")
	}, func(cfg *api.Config) { cfg.RequestTimeout = 100 * time.Millisecond })
}

func TestAbandonedClaimIsSettled(t *testing.T) {
	s := openShop(t)
	s.stock("SKU", 5)
	reserved, neverSent := carttest.Request("reserved"), carttest.Request("never sent")
	reserved.Deadline, neverSent.Deadline = reserved.AcceptedAt.Add(-time.Minute), neverSent.AcceptedAt.Add(-time.Minute)
	_, err := s.cfg.Statuses.Create(t.Context(), []cart.Request{reserved, neverSent})
	must(t, err)
	_, err = s.cfg.Statuses.UpdateIfQueuing(t.Context(), []cart.StatusItem{reserved.Claimed(), neverSent.Claimed()})
	must(t, err)
	_, err = s.cfg.Backend.Reserve(t.Context(), cart.Normal, []cart.Request{reserved})
	must(t, err)

	s.do("GET /v1/cart-requests/"+reserved.ID, "").want(200, "status=succeeded")
	s.do("GET /v1/cart-requests/"+neverSent.ID, "").want(200, "status=rejected", "reason=failed")
	s.do("GET /v1/products/SKU", "").want(200, "stock.held=1")
}

func TestChangeOfQuantity(t *testing.T) {
	inBothModes(t, func(_ *testing.T, s *shop) {
		patch := func(quantity int, key string) answer {
			return s.do("PATCH /v1/carts/u/items/tee?wait=30s", fmt.Sprintf(`{"quantity":%d}`, quantity), "Idempotency-Key", key)
		}
		s.stock("tee", 5)
		patch(2, "").want(404)
		s.add("u", "tee", "add").want(200)
		patch(0, "").want(400)
		patch(1, "add").want(422)
		raise := patch(5, "raise").want(200, "status=succeeded")
		patch(6, "").want(200, "reason=sold_out")
		patch(2, "lower").want(200, "items.0.quantity=2")
		patch(5, "raise").want(200, "id="+raise.field("id"), "status=succeeded")
		patch(4, "raise").want(422)
		s.do("GET /v1/carts/u", "").want(200, "items.0.quantity=2")
		s.add("v", "tee", "k").want(200, "status=succeeded")

		s.pause(`"normal"`)
		pending := s.do("PATCH /v1/carts/u/items/tee", `{"quantity":3}`).want(202)
		patch(1, "").want(200)
		s.pause("")
		s.do("GET "+pending.header.Get("Location")+"?wait=30s", "").want(200, "reason=cart_changed")
	})
}

func TestBacklogIsRefused(t *testing.T) {
	s := openShop(t, func(cfg *api.Config) { cfg.RequestTimeout = 5 * time.Second })
	s.stock("tee", 100_000)
	s.do("PUT /v1/admin/capacity", `{"max_requests_per_second":5}`).want(200)
	user := 0
	carttest.Eventually(t, "a request is refused", func() bool {
		user += 5
		return inParallel(5, func(i int) answer {
			return s.do("POST /v1/cart-requests", basket(fmt.Sprint(user+i), "tee"))
		})["503 503"] > 0
	})
}

func TestRetriesQueueAWaitingRequestOnceMoreAtMost(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *shop) {
		s.stock("tee", 5)
		s.pause(`"normal"`)
		attempt := func(user string) answer {
			return s.do("POST /v1/cart-requests", basket(user, "tee"), "Idempotency-Key", "k").want(202)
		}
		attempt("u")
		attempt("bot")
		s.do("PUT /v1/admin/blocks/bot", "").want(200)
		s.faults.failPublish.Store(true)
		s.add("u", "tee", "k").want(500) // this one does not use up the repeat
		s.faults.failPublish.Store(false)
		inParallel(20, func(int) answer { attempt("bot"); return attempt("u") })
		if n := s.faults.published.Load(); n != 3 {
			t.Errorf("%d requests were queued, want the two and one repeat", n)
		}
	})
}

func TestEarlyAnswersCountAgainstTheRateLimit(t *testing.T) {
	s := openShop(t, func(cfg *api.Config) { cfg.UserRateLimit = 5 })
	s.stock("gone", 0)
	s.stock("later", 5)
	s.do("PUT /v1/admin/products/later", `{"sale_starts_at":"2099-01-01T00:00:00Z"}`).want(200)
	for _, sku := range []string{"gone", "later"} {
		s.add("first", sku, sku).want(200, "status=rejected")
		if got := inParallel(20, func(i int) answer { return s.add(sku, sku, fmt.Sprint(i)) }); got["200 rejected"] != 5 || got["429 429"] != 15 {
			t.Errorf("%s: %v", sku, got)
		}
	}
}

// readingCounter counts the calls that ask the backend about products.
type readingCounter struct {
	cart.Backend
	readings atomic.Int64
}

func (c *readingCounter) State(ctx context.Context, skus []string) (cart.BackendState, error) {
	c.readings.Add(int64(len(skus)))
	return c.Backend.State(ctx, skus)
}

func TestOnlyAChangeOfAProductDiscardsItsReading(t *testing.T) {
	counter := &readingCounter{}
	s := openShop(t, func(cfg *api.Config) { counter.Backend, cfg.Backend = cfg.Backend, counter })
	s.stock("shoe", 1)
	s.add("winner", "shoe", "").want(200, "status=succeeded")
	order := s.do("POST /v1/orders", `{"user_id":"winner"}`).want(201).field("id")
	start := time.Now()
	for i := range 20 {
		s.do("POST /v1/orders/none/status", `{"status":"paid"}`).want(404)
		s.stock("tee", i)
		s.add("late", "shoe", "").want(200, "reason=sold_out", "may_return=true")
	}
	if n, refreshes := counter.readings.Load(), time.Since(start)/(100*time.Millisecond); n > 3+int64(refreshes) {
		t.Errorf("the shoe was read %d times in %s", n, time.Since(start))
	}
	s.do("POST /v1/orders/"+order+"/status", `{"status":"paid"}`).want(200)
	s.add("late", "shoe", "").want(200, "reason=sold_out", "may_return=false")
}
