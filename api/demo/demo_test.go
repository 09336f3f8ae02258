package demo_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"cartq/api/demo"
	"cartq/localstack"
	"cartq/pkg/client"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnlyOnLoopback(t *testing.T) {
	for url, allowed := range map[string]bool{
		"http://127.0.0.1:8080": true, "http://[::1]:8080": true, "http://localhost:8080": true,
		"http://0.0.0.0:8080": false, "http://[::]:8080": false, "http://localhost.test:8080": false,
	} {
		if _, err := demo.New(demo.Config{URL: url}); (err == nil) != allowed {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestShop(t *testing.T) {
	server := must(localstack.StartServe(t.Context(), localstack.ServeOptions{}))
	t.Cleanup(func() { _ = server.Stop() })
	admin := must(client.New(client.Config{URL: server.URL, Key: server.AdminKey}))
	shop := must(demo.New(demo.Config{URL: server.URL, StorefrontKey: server.StorefrontKey, AdminKey: server.AdminKey, Log: slog.Default()}))
	if err := shop.Seed(t.Context()); err != nil {
		t.Fatal(err)
	}
	handler := shop.Handler(http.NotFoundHandler())
	send := func(shopper, method, url, body string, headers ...string) (int, string) {
		request := httptest.NewRequest(method, url, strings.NewReader(body))
		request.Header.Set("Cookie", "cartq_shopper="+shopper)
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, request)
		return answer.Code, string(must(io.ReadAll(answer.Body)))
	}
	const api, aCap = "http://localhost/shop/api", `{"sku":"CAP","quantity":1}`

	t.Run("other sites and rebound names are refused", func(t *testing.T) {
		crossSite, _ := send("a", http.MethodPost, api+"/cart/items", aCap, "Sec-Fetch-Site", "cross-site")
		rebound, _ := send("a", http.MethodPost, "http://shop.test/shop/api/cart/items", aCap, "Sec-Fetch-Site", "same-origin")
		if held := must(admin.Product(t.Context(), "CAP")).Stock.Held; crossSite != http.StatusForbidden || rebound != http.StatusForbidden || held != 0 {
			t.Errorf("got %d and %d, and %d are held", crossSite, rebound, held)
		}
	})

	t.Run("an order is its shopper's alone", func(t *testing.T) {
		send("a", http.MethodPost, api+"/cart/items", aCap)
		userID := must(client.Collect(admin.Events(t.Context(), client.EventFilter{Type: "cart_added"})))[0].UserID
		order := must(admin.CreateOrder(t.Context(), client.Checkout{UserID: userID}))
		stranger, _ := send("b", http.MethodPost, api+"/orders/"+order.ID+"/cancellation", "")
		owner, body := send("a", http.MethodPost, api+"/orders/"+order.ID+"/payment", "")
		if stranger != http.StatusNotFound || owner != http.StatusOK {
			t.Errorf("a stranger got %d, and the owner %d %s", stranger, owner, body)
		}
	})

	t.Run("the browser is given no key", func(t *testing.T) {
		status, body := send("a", http.MethodGet, api+"/state", "")
		if status != http.StatusOK || strings.Contains(body, server.StorefrontKey) || strings.Contains(body, server.AdminKey) {
			t.Errorf("got %d %s", status, body)
		}
	})

	t.Run("seeding again restores what is missing and resets nothing", func(t *testing.T) {
		must(admin.SetStock(t.Context(), "TEE-M", client.StockCount{OnHand: 0}))
		if err := admin.DeleteProduct(t.Context(), "MUG"); err != nil {
			t.Fatal(err)
		}
		if err := shop.Seed(t.Context()); err != nil {
			t.Fatal(err)
		}
		if tee, mug := must(admin.Product(t.Context(), "TEE-M")), must(admin.Product(t.Context(), "MUG")); tee.Stock.OnHand != 0 || mug.Stock.OnHand != 3 {
			t.Errorf("got %+v and %+v", tee, mug)
		}
	})
}
