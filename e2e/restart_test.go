package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

func (s *shop) pause(lanes ...cart.Lane) {
	s.Helper()
	must(s.api.SetCapacity(s.Context(), client.CapacityUpdate{PausedLanes: client.Set(append([]cart.Lane{}, lanes...))}))(s)
}

func TestWhatWasToldSurvivesAStopAndAKill(t *testing.T) {
	onOwnServers(t, nil, func(s *shop, server *localstack.Serve) {
		const shoppers = 600
		for name, end := range map[string]func(){
			"SIGKILL": server.Kill,
			"SIGTERM": func() {
				if err := server.Process.Stop(); err != nil {
					s.Error("not a clean stop:", err)
				}
			},
		} {
			sku := s.product(shoppers)
			told := make([]client.Result, shoppers)
			var answers atomic.Int64
			s.together(shoppers, func(i int) (string, error) {
				// An error means that the server went away, and the shopper was told nothing.
				told[i], _ = s.api.Add(s.Context(), basket(fmt.Sprint(name, i), sku, 1), client.WithKey("click"))
				if answers.Add(1) == shoppers/4 {
					end()
				}
				return "", nil
			})
			check(s, server.Start(s.Context()))
			s.connections.CloseIdleConnections()

			verdicts := s.together(shoppers, func(i int) (string, error) {
				result, err := s.api.Add(s.Context(), basket(fmt.Sprint(name, i), sku, 1), client.Resume("click"))
				if told[i].Status.Final() && !told[i].AcceptedAt.Equal(result.AcceptedAt) {
					return "accepted anew", err
				}
				return verdict(result, err)
			})
			s.want("the retries after "+name, verdicts, map[string]int{"succeeded": shoppers})
			s.wantStock(sku, client.Stock{OnHand: shoppers, Held: shoppers})
		}
	})
}

func TestACallInFlightOutlastsAStop(t *testing.T) {
	onOwnServers(t, nil, func(s *shop, server *localstack.Serve) {
		file, writer := io.Pipe()
		request := must(http.NewRequestWithContext(s.Context(), http.MethodPost, s.url+"/v1/admin/imports", file))(s)
		request.Header = http.Header{"Authorization": {"Bearer " + s.AdminKey}, "Content-Type": {"text/csv"}, "Expect": {"100-continue"}}
		var stopping errgroup.Group
		stopping.Go(func() error {
			_, _ = io.WriteString(writer, "sku,name,unit_price,on_hand\n") // returns once the server has asked for it
			stopping.Go(server.Process.Stop)
			time.Sleep(3 * time.Second) // longer than a share of the cap lasts without a heartbeat
			_, _ = io.WriteString(writer, "MUG,Mug,9.50,7\n")
			return writer.Close()
		})
		response, err := (&http.Transport{ExpectContinueTimeout: time.Minute, DisableKeepAlives: true}).RoundTrip(request)
		check(s, err)
		check(s, errors.Join(response.Body.Close(), stopping.Wait(), server.Start(s.Context())))
		s.want("the import's status", response.StatusCode, http.StatusOK)
		s.wantStock("MUG", client.Stock{OnHand: 7, Available: 7})
	})
}

func TestARestartReservesNeitherADoneNorATimedOutRequest(t *testing.T) {
	onOwnServers(t, []string{"--request-timeout", "6s"}, func(s *shop, server *localstack.Serve) {
		sku, user := s.product(10), unique("user")
		done := must(s.api.Add(s.Context(), basket(user, sku, 1)))(s)
		s.pause(cart.Normal)
		overdue := must(s.api.Submit(s.Context(), basket(user, sku, 2), 30*time.Second))(s)
		s.want("the second request", overdue.Status, cart.TimedOut)
		server.Kill()
		check(s, server.Start(s.Context()))
		s.connections.CloseIdleConnections()
		s.pause()
		var third client.Result
		carttest.Eventually(s, "a request is accepted", func() bool {
			var err error
			third, err = s.api.Add(s.Context(), basket(user, sku, 4))
			return client.Code(err) != "overloaded"
		})
		s.want("the third request", third.Status, cart.Succeeded)
		for _, told := range []client.Result{done, overdue} {
			s.want("a final status", must(s.api.Request(s.Context(), told.ID, 0))(s), told)
		}
		s.wantCart(user, map[string]int64{sku: 5})
	})
}

func TestARaiseDoesNotUndoALaterLowering(t *testing.T) { raiseThenSet(t, 1) }
func TestARaiseIsOffWhenTheOldTotalIsSet(t *testing.T) { raiseThenSet(t, 3) }

func raiseThenSet(t *testing.T, total int64) {
	onOwnServers(t, nil, func(s *shop, _ *localstack.Serve) {
		sku, user := s.product(10), unique("user")
		s.hold(user, sku, 3)
		s.pause(cart.Normal)
		raised := make(chan client.Result, 1)
		go func() {
			result, _ := s.api.SetQuantity(s.Context(), client.QuantityChange{UserID: user, SKU: sku, Quantity: 5})
			raised <- result
		}()
		carttest.Eventually(s, "the raise is queued", func() bool {
			return len(must(client.Collect(s.api.SourceRequests(s.Context(), user)))(s)) == 2
		})
		must(s.api.SetQuantity(s.Context(), client.QuantityChange{UserID: user, SKU: sku, Quantity: total}))(s)
		s.pause()
		s.want("the raise", (<-raised).Reason, cart.CartChanged)
		s.wantCart(user, map[string]int64{sku: total})
	})
}
