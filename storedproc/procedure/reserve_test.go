package procedure

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

var succeeded, settled = cart.Outcome{}, cart.Outcome{Reason: cart.Failed}

func TestTheManualsExample(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		s.Store = s.backend("add_to_cart")
		const hostile = `靴👟'); DROP TABLE shop_cart; -- \`
		s.wantOutcomes(batch(
			one(hostile, "A", 9), one("u", "A", 2), one("u", "A", 1), one("u", "a", 1), one("u", hostile, 1),
			carttest.Request("u", cart.Item{SKU: "C", Quantity: 11}, cart.Item{SKU: "B", Quantity: 1}),
			carttest.Request("u", cart.Item{SKU: "C", Quantity: 3}, cart.Item{SKU: "B", Quantity: 2}),
		), succeeded, cart.Outcome{Reason: cart.SoldOut, SKU: "A"}, succeeded, cart.Outcome{Reason: cart.UnknownSKU, SKU: "a"},
			cart.Outcome{Reason: cart.UnknownSKU, SKU: hostile}, cart.Outcome{Reason: cart.SoldOut, SKU: "C"}, succeeded)
		s.wantHeld("A", 10)
		s.wantHeld("B", 2)
		s.wantHeld("C", 3)
	})
}

func TestResultCodes(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		for code, want := range map[string]cart.Outcome{
			"1": {Reason: cart.SoldOut}, "2": {Reason: cart.SoldOut, MayReturn: true}, "3": {Reason: cart.LimitExceeded},
			"4": {Reason: cart.NotOnSale}, "5": {Reason: cart.UnknownSKU}, "6": {Reason: cart.CartFull}, "-1": {Reason: cart.Failed},
		} {
			want.SKU = "A"
			request := one("code "+code, "A", 1)
			s.wantOutcomes(batch(request, request), want, want)
		}
		s.wantHeld("A", 0)
	})
}

func TestARequestTakesEffectOnce(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		first, overdue := one("u", "A", 1), one("u", "A", 1)
		keyUsedAgain := first
		keyUsedAgain.Nonce++
		s.wantOutcomes(batch(first, first, cart.Request{Acceptance: overdue.Acceptance}), succeeded, succeeded, settled)
		s.Store = s.backend("unruly")
		s.wantOutcomes(batch(overdue, cart.Request{Acceptance: first.Acceptance}, first, keyUsedAgain), settled, succeeded, succeeded, succeeded)
		s.wantHeld("A", 2)
	})
}

func TestBackendsRacingOverTheSameRequestsAgree(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		var requests []cart.Request
		for i := range 45 {
			requests = append(requests, one("u", "ABC"[i%3:i%3+1], 1))
		}
		told := make([]map[string]cart.Outcome, 4)
		var backends errgroup.Group
		for i := range told {
			backend, mine := s.backend("unruly"), slices.Clone(requests)
			rand.New(rand.NewPCG(uint64(i/2), 0)).Shuffle(len(mine), func(a, b int) { mine[a], mine[b] = mine[b], mine[a] })
			told[i] = map[string]cart.Outcome{}
			backends.Go(func() error {
				outcomes, err := backend.Reserve(s.Context(), mine)
				for at, outcome := range outcomes {
					told[i][mine[at].ID] = outcome
				}
				return err
			})
		}
		check(s, backends.Wait())
		reasons := map[cart.Reason]int{}
		for id, outcome := range told[0] {
			reasons[outcome.Reason]++
			if slices.ContainsFunc(told, func(other map[string]cart.Outcome) bool { return other[id] != outcome }) {
				s.Errorf("the backends disagree on %s", id)
			}
		}
		if reasons[""] != 30 || reasons[cart.SoldOut] != 15 {
			s.Errorf("outcomes by reason: %v", reasons)
		}
		for _, sku := range []string{"A", "B", "C"} {
			s.wantHeld(sku, 10)
		}
	})
}

func TestARequestThatReplacesFailsWhole(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		requests := batch(one("ann", "A", 1))
		requests[0].Replaces = []cart.Item{{SKU: "B", Quantity: 1}}
		if got, err := s.Reserve(s.Context(), requests); err != nil || got[0].Reason != cart.Failed {
			s.Fatalf("got %+v, %v", got, err)
		}
		s.wantHeld("A", 0)
	})
}

func TestAnUnrulyProcedureFailsOnlyItsOwnRequest(t *testing.T) {
	for _, misdeed := range []string{"raises", "commits", "rolls back", "begins anew", "answers null", "fails late", "sleeps"} {
		t.Run(misdeed, func(t *testing.T) {
			onEveryServer(t, func(s *shop) {
				requests := batch(one("before", "A", 1), one(misdeed, "A", 2), one("after", "A", 4))
				got, err := s.Reserve(s.Context(), requests)
				check(s, err)
				if got[0] != succeeded || got[1].Reason != cart.Failed || got[2] != succeeded {
					s.Fatalf("got %+v", got)
				}
				s.wantOutcomes(requests, got...)
				s.wantHeld("A", 5)
				if log := s.logged.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, requests[1].ID) {
					s.Errorf("want one line on the failure, got:\n%s", log)
				}
				endsTransaction := slices.Contains([]string{"commits", "rolls back", "begins anew"}, misdeed)
				if strings.Contains(s.logged.String(), "must not commit") != endsTransaction {
					s.Errorf("the log gives the wrong cause: %s", s.logged)
				}
			})
		})
	}
}

// deadlock sends two batches whose procedures lock A and B in opposite orders.
func (s *shop) deadlock(manner string) (a, b []cart.Outcome) {
	var both errgroup.Group
	both.Go(func() (err error) {
		a, err = s.Reserve(s.Context(), batch(one("u", "A", 1), one(manner+" B", "A", 2)))
		return err
	})
	both.Go(func() (err error) {
		b, err = s.Reserve(s.Context(), batch(one("u", "B", 1), one(manner+" A", "B", 2)))
		return err
	})
	check(s, both.Wait())
	return a, b
}

func TestADeadlockIsRetried(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		if a, b := s.deadlock("also"); !slices.Equal(append(a, b...), make([]cart.Outcome, 4)) {
			s.Errorf("got %+v and %+v", a, b)
		}
		s.wantHeld("A", 3)
		s.wantHeld("B", 3)
	})
}

// But for PostgreSQL, the victim's transaction is gone while its procedure answers 0.
func TestASwallowedDeadlockIsNoFalseSuccess(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		a, b := s.deadlock("swallows")
		for sku, outcomes := range map[string][]cart.Outcome{"A": a, "B": b} {
			if outcomes[0] != succeeded {
				s.Errorf("the neighbour on %s got %+v", sku, outcomes[0])
			}
			if outcomes[1] == succeeded {
				s.wantHeld(sku, 3)
			} else {
				s.wantHeld(sku, 1)
			}
		}
	})
}

func TestALockHeldPastTheTimeoutRejectsNothing(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		other, err := s.db.BeginTx(s.Context(), nil)
		check(s, err)
		_, err = other.ExecContext(s.Context(), "UPDATE shop_stock SET available = 10 WHERE sku = 'A'")
		check(s, err)
		time.AfterFunc(callTimeout+200*time.Millisecond, func() { _ = other.Rollback() })
		s.wantOutcomes(batch(one("u", "A", 1)), succeeded)
	})
}

func TestAnOutageRejectsNothing(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		if s.server.process == nil {
			s.Skip("the tests cannot stop a server that they did not start")
		}
		requests := batch(one("u", "A", 1), one("also B", "A", 2))
		interrupted := make(chan error)
		go func() {
			_, err := s.Reserve(s.Context(), requests)
			interrupted <- err
		}()
		time.Sleep(100 * time.Millisecond) // into the second call; any other moment must do too
		check(s, s.server.process.Stop())
		s.Log("the interrupted call:", <-interrupted)
		if _, err := s.Reserve(s.Context(), requests); err == nil {
			s.Error("no error from a server that is down")
		}
		check(s, s.server.process.Start(s.Context()))
		s.wantOutcomes(requests, succeeded, succeeded)
		s.wantHeld("A", 3)
	})
}

// BenchmarkReserve decides full batches for one SKU on one connection.
func BenchmarkReserve(b *testing.B) {
	for _, server := range servers {
		b.Run(server.name, func(b *testing.B) {
			s := newShop(b, server)
			s.Store = s.backend("add_to_cart")
			s.exec("UPDATE shop_stock SET available = 1000000000")
			requests := make([]cart.Request, cart.MaxBatchRequests)
			for b.Loop() {
				for i := range requests {
					requests[i] = one("u", "A", 1)
				}
				s.wantOutcomes(requests, make([]cart.Outcome, len(requests))...)
			}
			b.ReportMetric(float64(b.N*len(requests))/b.Elapsed().Seconds(), "requests/s")
		})
	}
}
