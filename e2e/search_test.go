package e2e

import (
	"encoding/csv"
	"strings"
	"testing"

	"cartq/pkg/client"
)

func TestSupportFindsProductsAndOrdersByWhatItPastes(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, name, payment := s.product(5), unique("Ｗｏｏｌ Éclair"), unique("pi")
		must(s.api.PutProduct(s.Context(), sku, client.ProductUpdate{Name: name}))(s)
		products := must(client.Collect(s.api.SearchProducts(s.Context(), " \u200b"+strings.Replace(name, "Ｗｏｏｌ É", "OOL e", 1)+"\r\n")))(s)
		if len(products) != 1 || products[0].SKU != sku {
			s.Fatalf("found %+v", products)
		}

		order := s.order(sku, 1)
		must(s.api.SetOrderStatus(s.Context(), order.ID, client.StatusChange{Status: client.Paid, Details: payment}))(s)
		for _, search := range []string{order.ID, "\u00a0" + payment + "\t", "…" + order.ID[len(order.ID)-6:]} {
			orders := must(client.Collect(s.api.Orders(s.Context(), client.OrderFilter{Search: search, UserID: order.UserID})))(s)
			if len(orders) != 1 || orders[0].ID != order.ID {
				s.Fatalf("%q found %+v", search, orders)
			}
		}
	})
}

func TestOrdersExportAsTextThatASpreadsheetDoesNotRun(t *testing.T) {
	everywhere(t, func(s *shop) {
		user, skus := "="+unique("user"), []string{s.product(5), s.product(5)}
		for _, sku := range skus {
			must(s.api.PutProduct(s.Context(), sku, client.ProductUpdate{Name: "@name", UnitPrice: "2.50"}))(s)
			s.hold(user, sku, 2)
		}
		order := must(s.api.CreateOrder(s.Context(), client.Checkout{UserID: user, Reference: "007"}))(s)
		must(s.api.SetOrderStatus(s.Context(), order.ID, client.StatusChange{Status: client.Paid, Details: "+card"}))(s)
		s.hold(user, skus[0], 1)
		s.checkOut(user)

		output := must(s.cartq("export", "--orders", "--user-id", user, "--status", "paid", "--updated-since", "2020-01-01T00:00:00Z"))(s)
		var got []string
		for _, row := range must(csv.NewReader(strings.NewReader(output)).ReadAll())(s) {
			got = append(got, strings.Join(append(row[:5], row[8:]...), "|"))
		}
		start := order.ID + "|'" + user + "|paid|'007|'+card|"
		s.want("the rows, times aside", got, []string{
			"\ufefforder_id|user_id|status|reference|payment|total|currency|sku|name|quantity|unit_price|cancelled|shipped|returned",
			start + "10.00||" + order.Items[0].SKU + "|'@name|2|2.50|0|0|0",
			start + "||" + order.Items[1].SKU + "|'@name|2|2.50|0|0|0",
		})
		for want, args := range map[string][]string{"add --orders": {"--status", "paid"}, "status must be": {"--orders", "--status", "lost"}} {
			if output, err := s.cartq(append([]string{"export"}, args...)...); err == nil || !strings.Contains(output, want) {
				s.Fatalf("%q: %v\n%s", args, err, output)
			}
		}
	})
}
