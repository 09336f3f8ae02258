package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

func TestARaceSellsExactlyTheStock(t *testing.T) {
	everywhereAlone(t, func(s *shop) {
		sku := s.product(100)
		verdicts := s.together(2000, func(int) (string, error) {
			return verdict(s.api.Add(s.Context(), basket(unique("user"), sku, 1)))
		})
		s.want("the verdicts", verdicts, map[string]int{"succeeded": 100, "sold_out": 1900})
		s.wantStock(sku, client.Stock{OnHand: 100, Held: 100})
	})
}

func TestOneKeyHoldsOneUnit(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user, key := s.product(100), unique("user"), client.WithKey("click-1")
		results := s.together(50, func(int) (string, error) {
			result, err := s.api.Add(s.Context(), basket(user, sku, 1), key)
			return result.ID + string(result.Status), err
		})
		s.want("distinct results", len(results), 1)
		_, err := s.api.Add(s.Context(), basket(user, sku, 2), key)
		s.wantProblem(err, http.StatusUnprocessableEntity, "idempotency_key_reused")
		s.wantCart(user, map[string]int64{sku: 1})

		s.want("another user with the key", must(verdict(s.api.Add(s.Context(), basket(unique("user"), sku, 1), key)))(s), "succeeded")
		s.wantStock(sku, client.Stock{OnHand: 100, Available: 98, Held: 2})
	})
}

func TestARetryGetsItsOwnResultAndNotAnEarlyAnswer(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user, key := s.product(1), unique("user"), client.WithKey("click-1")
		first := must(s.api.Add(s.Context(), basket(user, sku, 1), key))(s)
		s.want("the first try", first.Status, cart.Succeeded)
		carttest.Eventually(s, "the answer is early", func() bool {
			return s.wantRejected(basket(unique("user"), sku, 1), cart.SoldOut).ID == ""
		})
		s.want("the retry", must(s.api.Add(s.Context(), basket(user, sku, 1), key))(s), first)
		s.want("the status", must(s.api.Request(s.Context(), first.ID, 0))(s), first)
	})
}

func TestARequestIsAllOrNothing(t *testing.T) {
	everywhere(t, func(s *shop) {
		three, none, user := s.product(3), s.product(0), unique("user")
		two := client.Item{SKU: three, Quantity: 2}
		for other, reason := range map[client.Item]cart.Reason{
			two: cart.SoldOut, {SKU: none, Quantity: 1}: cart.SoldOut, {SKU: unique("sku"), Quantity: 1}: cart.UnknownSKU,
		} {
			result := s.wantRejected(client.Basket{UserID: user, Items: []client.Item{two, other}}, reason)
			s.want("the SKU at fault", result.SKU, other.SKU)
		}
		s.wantCart(user, nil)
		s.wantStock(three, client.Stock{OnHand: 3, Available: 3})
	})
}

func TestASaleHasAStartAndAnEnd(t *testing.T) {
	everywhere(t, func(s *shop) {
		early := s.product(5, client.ProductUpdate{SaleStartsAt: client.Set(time.Now().Add(time.Hour))})
		late := s.product(5, client.ProductUpdate{SaleEndsAt: client.Set(time.Now().Add(-time.Minute))})
		user := unique("user")
		s.wantRejected(basket(user, early, 1), cart.NotOnSale)
		s.wantRejected(basket(user, late, 1), cart.NotOnSale)
		must(s.api.PutProduct(s.Context(), early, client.ProductUpdate{SaleStartsAt: client.Clear[time.Time]()}))(s)
		s.hold(user, early, 1)
	})
}

func TestALimitCountsCartsAndOrders(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user := s.product(10, client.ProductUpdate{PerUserLimit: client.Set[int64](1)}), unique("user")
		verdicts := s.together(5, func(int) (string, error) { return verdict(s.api.Add(s.Context(), basket(user, sku, 1))) })
		s.want("five adds", verdicts, map[string]int{"succeeded": 1, "limit_exceeded": 4})
		order := s.checkOut(user)
		s.wantRejected(basket(user, sku, 1), cart.LimitExceeded)
		s.move(order, client.Paid)
		s.wantRejected(basket(user, sku, 1), cart.LimitExceeded)
		must(s.api.SetOrderStatus(s.Context(), order.ID, client.StatusChange{Status: client.Cancelled, ExpectedStatus: client.Paid}))(s)
		s.hold(user, sku, 1)
		s.move(s.checkOut(user), client.Paid, client.Shipped, client.Delivered)
		s.wantRejected(basket(user, sku, 1), cart.LimitExceeded)
	})
}

func TestALimitSpansTheSizesOfAGroup(t *testing.T) {
	everywhere(t, func(s *shop) {
		rules := client.ProductUpdate{PerUserLimit: client.Set[int64](1), LimitGroup: client.Set(unique("group"))}
		sizes, shopper := []string{s.product(100, rules), s.product(100, rules)}, unique("user")
		// The two lanes decide side by side, so these really race.
		must(s.api.MarkHot(s.Context(), sizes[0]))(s)
		verdicts := s.together(40, func(i int) (string, error) {
			return verdict(s.api.Add(s.Context(), basket(fmt.Sprint(shopper, i/2), sizes[i%2], 1)))
		})
		s.want("twenty shoppers trying both", verdicts, map[string]int{"succeeded": 20, "limit_exceeded": 20})
	})
}
