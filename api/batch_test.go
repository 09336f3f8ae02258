package api_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"cartq/api"
	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

const postBatch = "POST /v1/cart-requests/batch"

func batchOf(entries ...string) string { return `{"requests":[` + strings.Join(entries, ",") + `]}` }

func keyed(user, sku, key string) string {
	return strings.TrimSuffix(basket(user, sku), "}") + fmt.Sprintf(`,"idempotency_key":%q}`, key)
}

func TestEachEntryIsAnsweredAsIfAlone(t *testing.T) {
	s := openShop(t)
	s.stock("tee", 5)
	s.do("PUT /v1/admin/blocks/bot", "").want(200)
	for _, body := range []string{
		`null`, `7`, `[]`, `{"user_id":"u"}`, `{"user_id":"u","colour":"red"}`, `{"user_id":"u","user_id":"v"}`,
		`{"user_id":"u","items":[{"sku":"a","quantity":1.5}]}`, "{\"user_id\":\"\xff\"}", basket("u", "a\tb"), basket("bot", "tee"),
		`{"user_id":"` + strings.Repeat("u", 1<<20) + `"}`,
	} {
		alone := s.do("POST /v1/cart-requests", body)
		s.do(postBatch+"?wait=30s", batchOf(body, keyed("v", "tee", "k"))).want(200,
			fmt.Sprint("results.0.status_code=", alone.status), "results.0.problem="+fmt.Sprint(alone.body), "results.1.request.status=succeeded")
	}
	s.do(postBatch, batchOf(keyed("u", "tee", strings.Repeat("k", 256)))).want(200, "results.0.status_code=400")
	s.do("GET /v1/products/tee", "").want(200, "stock.held=1")
}

func TestAKeyIsOneRequestOnEitherRoute(t *testing.T) {
	inBothModes(t, func(_ *testing.T, s *shop) {
		s.stock("tee", 10)
		first := s.add("u", "tee", "k").want(200).field("id")
		s.do(postBatch+"?wait=30s", batchOf(keyed("u", "tee", " k "), keyed("v", "tee", "k"), keyed("v", "tee", "k"), keyed("u", "cap", "k"))).want(200,
			"results.0.request.id="+first, "results.1.request.status=succeeded", "results.2.request.status=succeeded",
			"results.2.request.id="+cart.RequestID("v", "k"), "results.3.status_code=422")
		s.add("v", "tee", "k").want(200, "status=succeeded")
		for range 2 {
			s.do(postBatch+"?wait=30s", batchOf(basket("w", "tee"), basket("w", "tee")), "Idempotency-Key", "whole").want(200)
		}
		s.do("GET /v1/products/tee", "").want(200, "stock.held=4")
	})
}

func TestABatchKeepsToTheRateLimitAndToItsOwnLimits(t *testing.T) {
	s := openShop(t, func(cfg *api.Config) { cfg.UserRateLimit = 1 })
	big := `{"user_id":"u","items":[{"sku":"a","quantity":1}`
	for i := range cart.MaxItems - 1 {
		big += fmt.Sprintf(`,{"sku":"%d","quantity":1}`, i)
	}
	repeat := func(entry string, n int) string { return batchOf(strings.Repeat(entry+",", n-1) + entry) }
	for body, cause := range map[string]string{
		``: "requests must have 1 to", batchOf(): "requests must have 1 to", `{"requests":{}}`: "requests must be an array",
		`{"requests":[{}],"requests":[{}]}`: "requests is given twice", `{"requests":[{}],"x":1}`: "x is not", `{"requests":[{]}`: "not valid JSON",
		repeat(basket("u", "a"), wire.MaxBatchEntries+1): "limit of 1000 entries", repeat(big+"]}", 21): "21000 items",
	} {
		if detail := s.do(postBatch, body).want(400).field("detail"); !strings.Contains(detail, cause) {
			t.Errorf("%.50s: %q does not say %q", body, detail, cause)
		}
	}
	s.do(postBatch, strings.Repeat(" ", wire.MaxBatchBytes)+batchOf(basket("u", "a"))).want(413)
	if n := s.faults.created.Load(); n != 0 {
		t.Errorf("%d requests were stored", n)
	}
	if s.do(postBatch+"?wait=30s", repeat(basket("u", "a"), 2)).want(200, "results.0.status_code=200", "results.1.status_code=429").field("results.1.retry_after") == "" {
		t.Error("no retry_after")
	}
	s.faults.failPublish.Store(true)
	s.do(postBatch, batchOf(basket("v", "a"))).want(200, "results.0.problem.code=internal_error")
}

// lines makes a call that is answered in lines, and returns the function that reads the next.
func (s *shop) lines(path, body string) func(parts ...string) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+path+"?wait=30s", strings.NewReader(body))
	must(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + storefrontKey}, "Accept": {wire.JSONLines}}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	reader := bufio.NewReader(response.Body)
	return func(parts ...string) {
		s.t.Helper()
		line, err := reader.ReadString('\n')
		for _, part := range parts {
			if !strings.Contains(line, part) {
				s.t.Fatalf("the line %q lacks %s (%v)", line, part, err)
			}
		}
	}
}

func TestManyStatusesComeAsTheyBecomeFinal(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *shop) {
		s.stock("tee", 5)
		s.stock("shoe", 5)
		s.do("PUT /v1/admin/hot-products/shoe", "").want(200)
		s.pause(`"hot","normal"`)
		pending := s.do(postBatch, batchOf(basket("u", "shoe"), basket("u", "tee"))).want(200, "results.0.status_code=202", "results.1.request.status=is_queuing")
		ids := fmt.Sprintf(`{"ids":[%q,%q,"nonsense"]}`, pending.field("results.0.request.id"), pending.field("results.1.request.id"))
		if s.do("POST /v1/cart-requests/statuses", ids).want(200, "results.0.status_code=200", "results.2.status_code=404").field("results.1.retry_after") == "" {
			t.Error("no retry_after")
		}
		s.do("POST /v1/cart-requests/statuses", `{"ids":["nonsense",7]}`).want(200, "results.1.problem.detail=ids[1] must be a string with a request's id")
		next := s.lines("/v1/cart-requests/statuses", ids)
		next(`"indexes":[2]`, "not_found")
		s.pause(`"hot"`)
		next(`"indexes":[1]`, "succeeded")
		s.pause("")
		next(`"indexes":[0]`, "succeeded")
	})
}

func TestEntriesThatEndedAlikeShareALine(t *testing.T) {
	s := openShop(t)
	s.stock("tee", 2)
	next := s.lines("/v1/cart-requests/batch", batchOf(basket("u", "tee"), basket("v", "tee"), basket("w", "tee"), `{}`))
	next(`"indexes":[3]`, "invalid_request")
	next(`{"indexes":[0,1],"ids":["`, `"results":[{"status_code":200,"request":{"status":"succeeded","lane":"normal","accepted_at":`)
	next(`{"indexes":[2],"ids":["`, "sold_out")
}

// stuckHotLane is a queue whose hot lane takes nothing until it is closed.
type stuckHotLane struct {
	cart.Publisher
	stuck chan struct{}
}

func (q stuckHotLane) Publish(ctx context.Context, lane cart.Lane, requests []cart.Request) error {
	if lane == cart.Hot {
		<-q.stuck
	}
	return q.Publisher.Publish(ctx, lane, requests)
}

func TestAFullHotShardHoldsUpNoOtherProductOfABatch(t *testing.T) {
	stuck := make(chan struct{})
	s := openShop(t, func(cfg *api.Config) { cfg.Queue = stuckHotLane{cfg.Queue, stuck} })
	s.stock("tee", 5)
	s.do("PUT /v1/admin/hot-products/shoe", "").want(200)
	next := s.lines("/v1/cart-requests/batch", batchOf(basket("u", "shoe"), basket("v", "tee")))
	next(`"indexes":[1]`, "succeeded")
	close(stuck)
	next(`"indexes":[0]`, "unknown_sku")
}
