package e2e

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func TestABurstPastTheRateCapIsRefusedAndNotQueued(t *testing.T) {
	// Under this cap the backend decides one request a second.
	onOwnServers(t, []string{"--request-timeout", "10s"}, func(s *shop, _ *localstack.Serve) {
		sku := s.product(1000)
		must(s.api.SetCapacity(s.Context(), client.CapacityUpdate{MaxRequestsPerSecond: client.Set[int64](2)}))(s)
		started := time.Now()
		for accepted := 0; ; accepted++ {
			_, err := s.api.Submit(s.Context(), basket(unique("user"), sku, 1), 0)
			if problem, refused := errors.AsType[*client.Problem](err); refused {
				s.wantProblem(err, http.StatusServiceUnavailable, "overloaded")
				if accepted < 8 || problem.RetryAfter == 0 {
					s.Fatalf("refused after only %d requests, with Retry-After %s", accepted, problem.RetryAfter)
				}
				return
			}
			if check(s, err); accepted > 11+int(time.Since(started).Seconds()) {
				s.Fatalf("%d requests were accepted, which cannot all be decided in time", accepted)
			}
		}
	})
}

func TestAUserPastTheRateIsToldWhenToComeBack(t *testing.T) {
	onOwnServers(t, []string{"--user-rate-limit", "2"}, func(s *shop, _ *localstack.Serve) {
		sku, user, started := s.product(10), unique("user"), time.Now()
		s.hold(user, sku, 1)
		s.hold(user, sku, 1)
		_, err := s.api.Submit(s.Context(), basket(user, sku, 1), 0)
		s.wantProblem(err, http.StatusTooManyRequests, "rate_limited")
		problem, _ := errors.AsType[*client.Problem](err)
		if free := time.Since(started) + problem.RetryAfter; free < 54*time.Second || problem.RetryAfter > time.Minute {
			s.Fatalf("Retry-After is %s, but the requests count for about a minute", problem.RetryAfter)
		}
	})
}

func TestACountReleasesTheLastOfOneBatch(t *testing.T) {
	onOwnServers(t, nil, func(s *shop, _ *localstack.Serve) {
		sku := s.product(3)
		// Only the hot lane keeps a product's requests in order.
		must(s.api.MarkHot(s.Context(), sku))(s)
		s.pause(cart.Hot)
		var last client.Result
		// The first may be taken up alone; the others then share a batch.
		for _, user := range []string{"first", "zoe", "amy"} {
			last = must(s.api.Submit(s.Context(), basket(user, sku, 1), 0))(s)
		}
		s.pause()
		s.want("the last request", must(s.api.Request(s.Context(), last.ID, 30*time.Second))(s).Status, cart.Succeeded)
		s.count(sku, 2)
		s.wantCart("zoe", map[string]int64{sku: 1})
		s.wantCart("amy", nil)
	})
}
