package e2e

import (
	"net/http"
	"strings"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func TestACountIncludesWhatIsHeldOrPaidFor(t *testing.T) {
	everywhere(t, func(s *shop) {
		held, paid := s.product(50), s.product(1000)
		s.hold(unique("user"), held, 29)
		must(s.api.Import(s.Context(), strings.NewReader("sku,on_hand\n"+held+",80\n"), client.ImportOptions{}))(s)
		s.wantStock(held, client.Stock{OnHand: 80, Available: 51, Held: 29})

		s.move(s.order(paid, 1000), client.Paid)
		s.count(paid, 1000)
		s.wantStock(paid, client.Stock{OnHand: 1000, Paid: 1000})
		s.want("may_return", s.wantRejected(basket(unique("user"), paid, 1), cart.SoldOut).MayReturn, false)
	})
}

func TestAStaleCountIsRefusedAndAnAdjustmentIsNot(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku := s.product(5)
		read := s.stock(sku).OnHand
		s.move(s.order(sku, 1), client.Paid, client.Shipped)
		_, err := s.api.SetStock(s.Context(), sku, client.StockCount{OnHand: 7, ExpectedOnHand: &read})
		s.wantProblem(err, http.StatusConflict, "stock_changed")
		s.together(5, func(int) (string, error) {
			_, err := s.api.AdjustStock(s.Context(), sku, client.StockAdjustment{Delta: 2, Reason: "found"}, client.WithKey("box-1"))
			return "", err
		})
		s.wantStock(sku, client.Stock{OnHand: 6, Available: 6})
	})
}

func TestALowCountReleasesTheNewestHoldsAndThenFallsShort(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, older, newer := s.product(10), unique("user"), unique("user")
		s.hold(older, sku, 2)
		order := s.order(sku, 4)
		s.hold(newer, sku, 2)
		s.count(sku, 6)
		s.wantCart(older, map[string]int64{sku: 2})
		s.wantCart(newer, nil)

		s.count(sku, 1)
		s.wantStock(sku, client.Stock{OnHand: 1, Locked: 4, Shortfall: 3})
		s.count(sku, 3)
		s.wantStock(sku, client.Stock{OnHand: 3, Locked: 4, Shortfall: 1})
		s.move(order, client.Cancelled)
		s.wantStock(sku, client.Stock{OnHand: 3, Available: 3})
	})
}
