package admission

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

// shelf is a backend that knows one product, "shoe".
type shelf struct {
	cart.Backend
	mu           sync.Mutex
	shoe         cart.Availability
	ownProcedure bool
	delay        time.Duration // after reading
	err          error
	calls        int
}

func (s *shelf) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *shelf) State(ctx context.Context, _ []string) (cart.BackendState, error) {
	s.mu.Lock()
	s.calls++
	state, delay, err := cart.BackendState{OwnProcedure: s.ownProcedure, Availability: []cart.Availability{s.shoe}}, s.delay, s.err
	s.mu.Unlock()
	select {
	case <-time.After(delay):
		return state, err
	case <-ctx.Done():
		return state, ctx.Err()
	}
}

type fixture struct {
	*shelf
	t *testing.T
	*Policy
}

// withPolicy runs a test on a fake clock, with the shoe sold out and not yet watched.
func withPolicy(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, shelf: &shelf{shoe: cart.Availability{SKU: "shoe"}}}
		f.Policy = newPolicy(cluster.Config{Alone: true}, f.shelf, Settings{UserRateLimit: 3, HotThreshold: 1})
		test(t, f)
		time.Sleep(time.Minute) // for background refreshes
	})
}

func (f *fixture) heat(sku string) {
	f.Count(time.Now(), Arrival{Items: []cart.Item{{SKU: sku}, {SKU: sku}}})
}

func (f *fixture) reject() {
	item := cart.Acceptance{AcceptedAt: time.Now()}.Decided(cart.Outcome{Reason: cart.SoldOut, SKU: "shoe"})
	f.Stock.Observe(time.Now(), []cart.StatusItem{item})
}

func (f *fixture) check(items ...cart.Item) Verdict {
	return f.Check(f.t.Context(), time.Now(), Arrival{UserID: "u", Source: "s", Items: items})
}

func (f *fixture) closed() bool {
	return f.check(cart.Item{SKU: "shoe", Quantity: 1}).Answer == cluster.Early
}

func TestEarlyAnswers(t *testing.T) {
	for name, tc := range map[string]struct {
		available    int64
		starts, ends time.Duration
		want         cart.Reason
	}{
		"enough":                  {available: 2},
		"too few":                 {available: 1, want: cart.SoldOut},
		"not on sale comes first": {starts: time.Minute, want: cart.NotOnSale},
		"about to start":          {available: 2, starts: time.Millisecond, want: cart.NotOnSale},
		"about to end":            {available: 2, ends: time.Millisecond},
		"just ended":              {available: 2, ends: -time.Millisecond, want: cart.NotOnSale},
		"ended":                   {available: 2, ends: -time.Minute, want: cart.NotOnSale},
	} {
		t.Run(name, func(t *testing.T) {
			withPolicy(t, func(t *testing.T, f *fixture) {
				f.shoe.Available, f.shoe.SaleStartsAt = tc.available, time.Now().Add(tc.starts)
				if tc.ends != 0 {
					f.shoe.SaleStartsAt, f.shoe.SaleEndsAt = time.Time{}, time.Now().Add(tc.ends)
				}
				f.heat("shoe")
				got := f.check(cart.Item{SKU: "tee", Quantity: 1}, cart.Item{SKU: "shoe", Quantity: 2})
				if got.Outcome.Reason != tc.want || (got.Answer == cluster.Early) != (tc.want != "") || got.Lane != cart.Hot || got.HotSKU != "shoe" {
					t.Errorf("verdict = %+v, want reason %q in the hot lane", got, tc.want)
				}
			})
		})
	}
}

func TestLooksOnlyAtWatchedProducts(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		if f.closed() || f.calls != 0 {
			t.Fatalf("an ordinary product cost %d calls", f.calls)
		}
		f.reject()
		if !f.closed() {
			t.Fatal("open after a rejection")
		}
		retry := Arrival{UserID: "u", Items: []cart.Item{{SKU: "shoe", Quantity: 1}}, NoEarlyAnswer: true}
		if got := f.Check(t.Context(), time.Now(), retry); got.Answer != cluster.Accepted {
			t.Errorf("a declared retry got %+v", got)
		}
	})
}

func TestClosesAtTheFirstRejection(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		f.shoe.Available = 1
		f.heat("shoe")
		if f.closed() {
			t.Fatal("closed with a unit left")
		}
		time.Sleep(time.Millisecond)
		f.set(func() { f.shoe.Available = 0 })
		f.reject()
		if !f.closed() {
			t.Error("still open")
		}
	})
}

func TestCostDoesNotGrowWithCallers(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		f.delay = 5 * time.Millisecond
		f.reject()
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() {
				for range 100 {
					known, err := f.Stock.Available(t.Context(), time.Now(), []string{"unknown", "shoe"})
					if !f.closed() || err != nil || len(known) != 1 {
						t.Errorf("let in, or available = %v, %v", known, err)
						return
					}
					time.Sleep(20 * time.Millisecond)
				}
			})
		}
		callers.Wait()
		if f.set(func() {}); f.calls > 16 {
			t.Errorf("20,000 questions in 2 s cost %d calls", f.calls)
		}
	})
}

func TestReopens(t *testing.T) {
	for name, learn := range map[string]func(*fixture){
		"at once when told":   func(f *fixture) { f.Stock.Reopen([]string{"tee", "shoe"}) },
		"with all the others": func(f *fixture) { f.Stock.Reopen(nil) },
		"by itself in 0.5 s":  func(*fixture) { time.Sleep(500 * time.Millisecond) },
	} {
		t.Run(name, func(t *testing.T) {
			withPolicy(t, func(t *testing.T, f *fixture) {
				if f.reject(); !f.closed() {
					t.Fatal("open")
				}
				f.set(func() { f.shoe.Available = 1 })
				if learn(f); f.closed() {
					t.Error("closed after a restock")
				}
			})
		})
	}
}

func TestAChangeOfAnotherProductCostsNoReading(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		f.reject()
		for range 10 {
			if f.Stock.Reopen([]string{"tee"}); !f.closed() || f.calls != 1 {
				t.Fatalf("open, or read %d times", f.calls)
			}
		}
	})
}

func TestFetchFromBeforeAReopenRefusesNobodyAfterIt(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		f.delay = 100 * time.Millisecond
		f.reject()
		go f.closed()
		time.Sleep(50 * time.Millisecond)
		f.set(func() { f.shoe.Available = 1 })
		f.Stock.Reopen([]string{"shoe"})
		if f.closed() {
			t.Error("closed by the older fetch")
		}
	})
}

func TestLetsThroughWhenTheBackendFails(t *testing.T) {
	for name, fail := range map[string]func(*shelf){
		"error":   func(s *shelf) { s.err = errors.New("down") },
		"silence": func(s *shelf) { s.delay = time.Hour },
	} {
		t.Run(name, func(t *testing.T) {
			withPolicy(t, func(t *testing.T, f *fixture) {
				f.reject()
				f.closed()
				f.set(func() { fail(f.shelf) })
				time.Sleep(time.Second)
				start := time.Now()
				for range 100 {
					if f.closed() {
						t.Fatal("closed on a stale reading")
					}
				}
				if f.set(func() {}); time.Since(start) > time.Second || f.calls > 3 {
					t.Errorf("took %v and %d calls", time.Since(start), f.calls)
				}
			})
		})
	}
}

func TestASlowReadingDelaysABatchLittle(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		f.heat("shoe")
		f.delay = 200 * time.Millisecond
		arrived, entry := time.Now(), Arrival{UserID: "u", Items: []cart.Item{{SKU: "shoe", Quantity: 1}}, HasNeighbours: true}
		for range 100 {
			if got := f.Check(t.Context(), arrived, entry); got.Answer != cluster.Accepted {
				t.Fatalf("got %+v", got)
			}
		}
		if waited := time.Since(arrived); waited != batchFetchWait {
			t.Errorf("the batch waited %s of virtual time", waited)
		}
		time.Sleep(f.delay)
		if got := f.Check(t.Context(), time.Now(), entry); got.Answer != cluster.Early {
			t.Errorf("once the reading has come, got %+v", got)
		}
	})
}

func TestOwnProcedureIsProbedTwiceASecond(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		f.ownProcedure = true
		f.reject()
		probes := 0
		for range 300 {
			if !f.closed() {
				probes++
			}
			time.Sleep(10 * time.Millisecond)
		}
		if probes != 6 {
			t.Errorf("%d probes in 3 s", probes)
		}
		_, err := f.Stock.Available(t.Context(), time.Now(), []string{"shoe"})
		if problem, ok := errors.AsType[*cart.Problem](err); !ok || problem.Status != http.StatusNotImplemented {
			t.Errorf("availability: %v, want a 501", err)
		}
	})
}

func TestUserLimit(t *testing.T) {
	withPolicy(t, func(t *testing.T, f *fixture) {
		for i := range 200_000 { // far more users than the table holds
			if !f.Users.Charge(time.Now(), strconv.Itoa(i)) {
				t.Fatalf("user %d was refused a first request", i)
			}
		}
		tee := cart.Item{SKU: "tee", Quantity: 1}
		for range 3 {
			f.Users.Charge(time.Now(), "u")
		}
		if got := f.check(tee); got.Answer != cluster.RateLimited || got.Refusal.RetryAfter == 0 {
			t.Fatalf("the fourth request got %+v", got)
		}
		if f.Users.Refund("u"); f.check(tee).Answer != cluster.Accepted {
			t.Error("refused after a refund")
		}
	})
}
