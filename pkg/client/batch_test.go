package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// through is a client of the real server whose calls are first shown to see, which may answer them.
func through(alone func(context.Context) bool, see func(*http.Request) *http.Response) *client.Client {
	return must(client.New(client.Config{URL: serverURL, Key: storefrontKey, Alone: alone, Transport: transport(func(r *http.Request) (*http.Response, error) {
		if response := see(r); response != nil {
			return response, nil
		}
		return http.DefaultTransport.RoundTrip(r)
	})}))
}

func together(n int, call func(i int)) {
	var calls sync.WaitGroup
	defer calls.Wait()
	for i := range n {
		calls.Go(func() { call(i) })
	}
}

type callerKey struct{}

func TestEachCallerOfABatchGetsItsOwnAnswer(t *testing.T) {
	stock("CROWD", 1000)
	var batches, tracedCalls atomic.Int64
	traced := func(ctx context.Context) bool { return ctx.Value(callerKey{}) == 7 }
	cartq := through(traced, func(r *http.Request) *http.Response {
		if traced(r.Context()) {
			tracedCalls.Add(1)
		}
		if isBatch(r) && batches.Add(1) > 0 && r.Context().Value(callerKey{}) != nil {
			t.Error("a batch has a caller's context")
		}
		return nil
	})
	together(1200, func(i int) {
		basket, key, wanted := one(fmt.Sprint("crowd-", i), "CROWD"), "k", "succeeded"
		switch i % 12 {
		case 0:
			basket.Items[0].Quantity, wanted = 0, "invalid_request"
		case 1:
			basket.UserID, wanted = "\xff", "invalid_request"
		case 2:
			key, wanted = "a\nb", "invalid_request"
		case 3:
			basket.Items[0].SKU, wanted = "NO SUCH", "rejected"
		case 4:
			basket.Source, wanted = strings.Repeat("long", 500), "invalid_request"
		}
		result, err := cartq.Add(context.WithValue(t.Context(), callerKey{}, i), basket, client.WithKey(key))
		if got := string(result.Status) + client.Code(err); got != wanted || err == nil && result.UserID != basket.UserID {
			t.Errorf("caller %d got %+v, %v", i, result, err)
		}
		if err == nil && i%5 == 0 {
			want(t, "a batch's result, beside the stored one", result, must(storefront.Request(t.Context(), result.ID, 0)))
		}
	})
	want(t, "the units held", must(storefront.Product(t.Context(), "CROWD")).Stock.Held, 700)
	want(t, "there being batches", batches.Load() > 0, true)
	want(t, "the calls with the traced caller's context", tracedCalls.Load(), 1)
}

func TestNeitherASlowNorACancelledCallerHoldsUpOthers(t *testing.T) {
	ctx := t.Context()
	stock("SLOW", 100)
	stock("QUICK", 100)
	must(admin.MarkHot(ctx, "SLOW"))
	pause := func(lanes ...cart.Lane) {
		must(admin.SetCapacity(context.Background(), client.CapacityUpdate{PausedLanes: client.Set(lanes)}))
	}
	pause(cart.Hot)
	defer pause()
	leaving, leave := context.WithCancel(ctx)
	defer leave()
	var quick, left atomic.Int64
	var callers sync.WaitGroup
	callers.Go(func() {
		together(90, func(i int) {
			user := fmt.Sprint("mixed-", i)
			switch i % 3 {
			case 0:
				want(t, "a quick add", must(storefront.Add(ctx, one(user, "QUICK"))).Status, cart.Succeeded)
				quick.Add(1)
			case 1:
				want(t, "a slow add", must(storefront.Add(ctx, one(user, "SLOW"))).Status, cart.Succeeded)
			case 2:
				_, err := storefront.Add(leaving, one(user, "SLOW"))
				want(t, "ending with the context", errors.Is(err, context.Canceled), true)
				left.Add(1)
			}
		})
	})
	carttest.Eventually(t, "the quick ones are answered", func() bool { return quick.Load() == 30 })
	leave()
	carttest.Eventually(t, "the cancelled ones have left", func() bool { return left.Load() == 30 })
	pause()
	callers.Wait()
}

func TestCallersGoAloneWhenTheBatchIsRefused(t *testing.T) {
	stock("OLD", 100)
	for _, status := range []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusForbidden, http.StatusRequestEntityTooLarge} {
		cartq := through(nil, func(r *http.Request) *http.Response {
			if !isBatch(r) {
				return nil
			}
			refusal := httptest.NewRecorder()
			refusal.WriteHeader(status)
			return refusal.Result()
		})
		cartq.AlwaysBatch()
		together(10, func(i int) {
			want(t, "an add", must(cartq.Add(t.Context(), one(fmt.Sprint("old-", i), "OLD"))).Status, cart.Succeeded)
		})
	}
	want(t, "the units held", must(storefront.Product(t.Context(), "OLD")).Stock.Held, 40)
}

func TestAnAnswerThatFitsNoRequestLeavesItUndecided(t *testing.T) {
	const result = `{"status_code":200,"request":{"status":"succeeded"}}`
	for _, body := range []string{``, `{"results":[]}`, `{"results":[{"status_code":200}]}`, `{"indexes":[1],"results":[` + result + `]}`} {
		cartq, _ := scripted(t, 1, answer(200, "", body))
		cartq.AlwaysBatch()
		_, err := cartq.Add(t.Context(), one("u", "A"))
		if _, undecided := errors.AsType[*client.Undecided](err); !undecided {
			t.Errorf("for %s got %v", body, err)
		}
	}
}
