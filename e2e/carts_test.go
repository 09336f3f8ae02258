package e2e

import (
	"net/http"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

func TestAnEmptiedCartIsBackOnSale(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, first, second := s.product(1), unique("user"), unique("user")
		s.hold(first, sku, 1)
		carttest.Eventually(s, "the answer is early", func() bool {
			refusal := s.wantRejected(basket(unique("user"), sku, 1), cart.SoldOut)
			s.want("may_return", refusal.MayReturn, true)
			return refusal.ID == ""
		})
		must(s.api.EmptyCart(s.Context(), first))(s)
		s.wantStock(sku, client.Stock{OnHand: 1, Available: 1})
		s.hold(second, sku, 1)
		s.wantCart(first, nil)
	})
}

func TestALineIsRaisedLoweredAndRemoved(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user := s.product(5), unique("user")
		set := func(quantity int64) (string, error) {
			return verdict(s.api.SetQuantity(s.Context(), client.QuantityChange{UserID: user, SKU: sku, Quantity: quantity}))
		}
		s.hold(user, sku, 1)
		must(s.api.PutProduct(s.Context(), sku, client.ProductUpdate{UnitPrice: "0.1001"}))(s)
		s.want("the total at the new price", must(s.api.Cart(s.Context(), user))(s).Total, "0.1001")

		s.want("five raises to one total", s.together(5, func(int) (string, error) { return set(4) }), map[string]int{"succeeded": 5})
		s.wantCart(user, map[string]int64{sku: 4})
		s.want("the total of four", must(s.api.Cart(s.Context(), user))(s).Total, "0.4004")
		s.want("a raise by the last unit", must(set(5))(s), "succeeded")
		s.want("a raise past the stock", must(set(6))(s), "sold_out")
		s.want("a lowering", must(set(2))(s), "succeeded")
		s.wantStock(sku, client.Stock{OnHand: 5, Available: 3, Held: 2})

		for range 2 {
			must(s.api.RemoveLine(s.Context(), user, sku))(s)
			s.wantStock(sku, client.Stock{OnHand: 5, Available: 5})
		}
		_, err := set(1)
		s.wantProblem(err, http.StatusNotFound, "not_found")
	})
}

func TestAMergeKeepsWithinTheLimits(t *testing.T) {
	everywhere(t, func(s *shop) {
		plain, limited := s.product(10), s.product(10, client.ProductUpdate{PerUserLimit: client.Set[int64](1)})
		member, guest := unique("user"), unique("guest")
		s.hold(member, limited, 1)
		s.hold(guest, plain, 1)
		order := s.checkOut(guest)
		s.hold(guest, plain, 2)
		held := must(s.api.Cart(s.Context(), guest))(s).Items[0]
		s.hold(guest, limited, 1)

		merged := must(s.api.MergeCart(s.Context(), member, guest))(s)
		s.want("released", merged.Released, []client.Item{{SKU: limited, Quantity: 1}})
		s.want("released by a repeat", len(must(s.api.MergeCart(s.Context(), member, guest))(s).Released), 0)
		for _, line := range merged.Items {
			if line.SKU == plain {
				s.want("the moved line", line, held)
			}
		}
		s.wantCart(member, map[string]int64{plain: 2, limited: 1})
		s.wantCart(guest, nil)
		s.want("the order's owner", must(s.api.Order(s.Context(), order.ID))(s).UserID, member)
		s.wantStock(limited, client.Stock{OnHand: 10, Available: 9, Held: 1})
	})
}

// lapse waits on the event feed, which reads no cart, order or product: only
// the backend's own timer can end the wait.
func (s *shop) lapse(filter client.EventFilter) {
	s.Helper()
	carttest.Eventually(s, "there is an event "+filter.Type, func() bool {
		time.Sleep(100 * time.Millisecond)
		return len(must(client.Collect(s.api.Events(s.Context(), filter)))(s)) == 1
	})
}

func TestAHoldLapsesByItself(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user := s.product(1, client.ProductUpdate{HoldSeconds: client.Set[int64](1)}), unique("user")
		s.hold(user, sku, 1)
		s.lapse(client.EventFilter{Type: "hold_expired", SKU: sku})
		s.wantStock(sku, client.Stock{OnHand: 1, Available: 1})
		_, err := s.api.CreateOrder(s.Context(), client.Checkout{UserID: user})
		s.wantProblem(err, http.StatusConflict, "cart_empty")
		s.hold(unique("user"), sku, 1)
	})
}

func TestAUsersActionsAreListedNewestFirst(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user := s.product(5), unique("user")
		s.hold(user, sku, 2)
		must(s.api.RemoveLine(s.Context(), user, sku))(s)
		s.hold(user, sku, 1)
		s.move(s.checkOut(user), client.Paid)
		var types []string
		for _, action := range must(client.Collect(s.api.UserActions(s.Context(), user)))(s) {
			types = append(types, action.Type)
		}
		s.want("the actions", types, []string{"order_paid", "order_created", "cart_added", "cart_removed", "cart_added"})
	})
}

func TestAShopKeepsItsOwnCartAndReservesAtCheckout(t *testing.T) {
	everywhere(t, func(s *shop) {
		last, old, other, user := s.product(1), s.product(1), s.product(1), unique("user")
		s.hold(user, last, 1)
		s.hold(user, old, 1)
		s.want("another shopper", must(verdict(s.api.Add(s.Context(), client.Basket{UserID: unique("user"), Items: []client.Item{{SKU: last, Quantity: 1}}})))(s), "sold_out")
		must(s.api.MarkHot(s.Context(), last))(s)

		basket := client.Basket{
			UserID: user, Items: []client.Item{{SKU: last, Quantity: 1}, {SKU: other, Quantity: 1}},
			Replaces: []client.Item{{SKU: last, Quantity: 1}, {SKU: old, Quantity: 1}},
		}
		for range 2 {
			s.want("the whole cart for what is held", must(verdict(s.api.Add(s.Context(), basket, client.WithKey("key"))))(s), "succeeded")
		}
		s.wantCart(user, map[string]int64{last: 1, other: 1})
		basket.Replaces = basket.Replaces[:1]
		_, err := s.api.Add(s.Context(), basket, client.WithKey("key"))
		s.wantProblem(err, http.StatusUnprocessableEntity, "idempotency_key_reused")

		order := must(s.api.CreateOrder(s.Context(), client.Checkout{UserID: user, Currency: "EUR", Items: []client.OrderItem{{SKU: last, Quantity: 1, UnitPrice: "5"}}}))(s)
		s.want("the total", order.Total, "5.00")
		must(s.api.UpdateOrder(s.Context(), order.ID, client.OrderUpdate{Reference: client.Set("R-1")}))(s)
		must(s.api.SetOrderStatus(s.Context(), order.ID, client.StatusChange{Status: client.Paid}))(s)
		must(s.api.ExchangeItems(s.Context(), order.ID, client.Exchange{SKU: last, Quantity: 1, ForSKU: old}))(s)
		s.want("the status", must(s.api.ShipItems(s.Context(), order.ID, client.Shipment{Items: []client.Item{{SKU: old, Quantity: 1}}}))(s).Status, client.Shipped)
		s.wantStock(last, client.Stock{OnHand: 1, Available: 1})
	})
}
