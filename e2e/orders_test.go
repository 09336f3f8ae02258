package e2e

import (
	"net/http"
	"testing"
	"time"

	"cartq/pkg/client"
)

func TestCancellingTwiceReturnsTheUnitsOnce(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku := s.product(10)
		inSequence, inParallel := s.order(sku, 2), s.order(sku, 2)
		s.wantStock(sku, client.Stock{OnHand: 10, Available: 6, Locked: 4})
		s.move(inSequence, client.Cancelled, client.Cancelled)
		s.together(10, func(int) (string, error) {
			_, err := s.setStatus(inParallel, client.Cancelled)
			return "", err
		})
		s.wantStock(sku, client.Stock{OnHand: 10, Available: 10})
		s.wantHistory(inSequence, client.Cancelled, client.Created)
		s.wantHistory(inParallel, client.Cancelled, client.Created)
	})
}

func TestAShippedOrderCannotBeCancelled(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku := s.product(100)
		order := s.move(s.order(sku, 5), client.Paid, client.Shipped)
		_, err := s.setStatus(order, client.Cancelled)
		s.wantProblem(err, http.StatusConflict, "invalid_transition")
		s.wantStock(sku, client.Stock{OnHand: 95, Available: 95})
	})
}

func TestAPaymentAfterTheLapseTakesNothingBack(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, first := s.product(1), unique("user")
		s.hold(first, sku, 1)
		late := must(s.api.CreateOrder(s.Context(), client.Checkout{UserID: first, PayBy: time.Now().Add(4 * time.Second)}))(s)
		s.lapse(client.EventFilter{Type: "order_cancelled", OrderID: late.ID})
		second := s.move(s.order(sku, 1), client.Paid)

		_, err := s.setStatus(late, client.Paid)
		s.wantProblem(err, http.StatusConflict, "order_cancelled")
		s.wantHistory(late, client.Cancelled, client.Created)
		s.wantHistory(second, client.Paid, client.Created)
		s.wantStock(sku, client.Stock{OnHand: 1, Paid: 1})
		refunds := must(client.Collect(s.api.Events(s.Context(), client.EventFilter{Type: "payment_refused", OrderID: late.ID})))(s)
		s.want("refunds due", len(refunds), 1)
	})
}

func TestLateNoticesChangeNothing(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku := s.product(10)
		order := s.order(sku, 1)
		_, err := s.setStatus(order, client.Shipped)
		s.wantProblem(err, http.StatusConflict, "invalid_transition")

		s.move(order, client.Paid)
		_, err = s.setStatus(order, client.Cancelled)
		s.wantProblem(err, http.StatusConflict, "invalid_transition")
		s.wantStock(sku, client.Stock{OnHand: 10, Available: 9, Paid: 1})

		shipped := s.move(order, client.Shipped)
		s.want("the order after a second payment notice", must(s.setStatus(order, client.Paid))(s), shipped)
		s.wantStock(sku, client.Stock{OnHand: 9, Available: 9})
	})
}

func TestParallelCheckoutsMakeOneOrder(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user := s.product(10), unique("user")
		s.hold(user, sku, 3)
		codes := s.together(10, func(int) (string, error) {
			_, err := s.api.CreateOrder(s.Context(), client.Checkout{UserID: user})
			if code := client.Code(err); code != "" {
				return code, nil
			}
			return "created", err
		})
		s.want("ten keys", codes, map[string]int{"created": 1, "cart_empty": 9})

		s.hold(user, sku, 1)
		ids := s.together(10, func(int) (string, error) {
			order, err := s.api.CreateOrder(s.Context(), client.Checkout{UserID: user}, client.WithKey("pay-1"))
			return order.ID, err
		})
		orders := must(client.Collect(s.api.UserOrders(s.Context(), user)))(s)
		s.want("the user's orders", len(orders), 2)
		s.want("one key", ids, map[string]int{orders[0].ID: 10})
		s.wantStock(sku, client.Stock{OnHand: 10, Available: 6, Locked: 4})
	})
}

func TestAnOrderIsTheCartThatTheShopperSaw(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user, reference := s.product(10), unique("user"), unique("reference")
		s.hold(user, sku, 1)
		seen := must(s.api.Cart(s.Context(), user))(s)
		s.hold(user, sku, 2)
		checkout := client.Checkout{UserID: user, CartVersion: &seen.Version, Reference: reference}
		_, err := s.api.CreateOrder(s.Context(), checkout)
		s.wantProblem(err, http.StatusConflict, "cart_changed")

		seen = must(s.api.Cart(s.Context(), user))(s)
		order := must(s.api.CreateOrder(s.Context(), checkout))(s)
		s.want("the total", order.Total, "59.70")
		must(s.api.PutProduct(s.Context(), sku, client.ProductUpdate{UnitPrice: "99"}))(s)
		found := must(client.Collect(s.api.Orders(s.Context(), client.OrderFilter{Reference: reference, Status: client.Created})))(s)
		s.want("the operator's list after a price change", found, []client.Order{order})
	})
}

func TestEachRefusedPaymentIsOnTheRefundListOnce(t *testing.T) {
	everywhere(t, func(s *shop) {
		order := s.move(s.order(s.product(1), 1), client.Cancelled)
		for _, payment := range []string{"ch_1", "ch_2", "ch_1"} {
			_, err := s.api.SetOrderStatus(s.Context(), order.ID, client.StatusChange{Status: client.Paid, Details: payment})
			s.wantProblem(err, http.StatusConflict, "order_cancelled")
		}
		var reasons []string
		for _, refund := range must(client.Collect(s.api.Events(s.Context(), client.EventFilter{Type: "payment_refused", OrderID: order.ID})))(s) {
			reasons = append(reasons, refund.Reason)
		}
		s.want("refunds due", reasons, []string{"cancelled_unpaid: ch_1", "cancelled_unpaid: ch_2"})
		s.want("the order", must(s.api.Order(s.Context(), order.ID))(s), order)
	})
}
