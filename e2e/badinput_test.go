package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// badCall is a call that pkg/client would not make. The key defaults to the admin's.
type badCall struct {
	route, body, key string
	status           int
	// cause must be in the problem's detail.
	cause string
}

const noKey = "none"

func (s *shop) wantRefusal(call badCall) {
	s.Helper()
	method, path, _ := strings.Cut(call.route, " ")
	request := must(http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(call.body)))(s)
	request.Header.Set("Content-Type", "application/json")
	if call.key != noKey {
		request.Header.Set("Authorization", "Bearer "+cmp.Or(call.key, s.AdminKey))
	}
	response, err := s.transport.RoundTrip(request)
	check(s, err)
	defer response.Body.Close()
	var problem cart.Problem
	check(s, json.UnmarshalRead(response.Body, &problem))
	if response.StatusCode != call.status || problem.Code == "" || !strings.Contains(problem.Detail, call.cause) ||
		!strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json") {
		s.Errorf("%s %.200s: got %d %+v, want %d about %q", call.route, call.body, response.StatusCode, problem, call.status, call.cause)
	}
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku, user := s.product(10), unique("user")
		order := s.order(sku, 1)
		s.hold(user, sku, 2)
		before := must(s.api.Product(s.Context(), sku))(s)

		const add = "POST /v1/cart-requests"
		basketOf := func(quantity string) string {
			return fmt.Sprintf(`{"user_id":%q,"items":[{"sku":%q,"quantity":%s}]}`, user, sku, quantity)
		}
		good, skuPath, userPath := basketOf("1"), url.PathEscape(sku), url.PathEscape(user)
		line, product, stock := "PATCH /v1/carts/"+userPath+"/items/"+skuPath, "PUT /v1/admin/products/"+skuPath, "/v1/admin/stock/"+skuPath
		calls := []badCall{
			{add, good[:20], "", 400, ""},
			{add, "", "", 400, ""},
			{add, good + good, "", 400, ""},
			{add, strings.Repeat(" ", 1<<20) + good, "", 413, "limit"},
			{add, `{"coupon":1,` + good[1:], "", 400, "coupon"},
			{add, `{"user_id":"u","items":[]}`, "", 400, "items"},
			{add, strings.Replace(good, user, "", 1), "", 400, "user_id"},
			{add, strings.Replace(good, user, `a\u0000`, 1), "", 400, "user_id"},
			{add, strings.Replace(good, sku, strings.Repeat("k", 129), 1), "", 400, "sku"},
			{add + "?wait=soon", good, "", 400, "wait"},
			{add, good, noKey, 401, ""},
			{add, good, "wrong", 401, ""},
			{add, good, s.BackendKey, 401, ""},
			{"GET /v1/cart-requests/" + cart.RequestID(user, "never used"), "", "", 404, ""},
			{"GET /v1/cart-requests/nonsense", "", "", 404, ""},
			{"GET /v1/carts/" + userPath, "", noKey, 401, ""},
			{"GET /v1/carts/a%00b", "", "", 400, "user_id"},
			{"GET /v1/products/a%FFb", "", "", 400, "sku"},
			{"GET /v1/products/missing", "", "", 404, ""},
			{"PUT " + stock, `{"on_hand":0}`, s.StorefrontKey, 403, ""},
			{"PUT " + stock, `{}`, "", 400, "on_hand"},
			{"PUT " + stock, `{"on_hand":-1}`, "", 400, "on_hand"},
			{"PUT " + stock, `{"on_hand":5,"reason":"a\u0000"}`, "", 400, "reason"},
			{"POST " + stock + "/adjustments", `{"delta":-11}`, "", 409, ""},
			{"POST " + stock + "/adjustments", `{"delta":9223372036854775807}`, "", 400, "delta"},
			{product, `{"name":"New","unit_price":19.9}`, "", 400, "unit_price"},
			{product, `{"name":"New","unit_price":"1.23456"}`, "", 400, "unit_price"},
			{product, `{"name":"New","per_user_limit":0}`, "", 400, "per_user_limit"},
			{product, `{"sale_starts_at":"2030-01-02T00:00:00Z","sale_ends_at":"2030-01-01T00:00:00Z"}`, "", 400, "sale_"},
			{"PUT /v1/admin/products/nameless", `{"unit_price":"1"}`, "", 400, "name"},
			{"DELETE /v1/admin/products/" + skuPath, "", "", 409, ""},
			{line, `{}`, "", 400, "quantity"},
			{line, `{"quantity":-1}`, "", 400, "quantity"},
			{"POST /v1/carts/" + userPath + "/merge", `{}`, "", 400, "from"},
			{"POST /v1/orders", fmt.Sprintf(`{"user_id":%q,"pay_by":"2999-01-01T00:00:00Z"}`, user), "", 400, "pay_by"},
			{"POST /v1/orders", fmt.Sprintf(`{"user_id":%q,"reference":"a\u0000"}`, user), "", 400, "reference"},
			{"POST /v1/orders/" + order.ID + "/status", `{"status":"lost"}`, "", 400, "status"},
			{"POST /v1/orders/" + order.ID + "/status", `{"status":"paid","details":"a\u0000"}`, "", 400, "details"},
			{"POST /v1/orders/nonsense/status", `{"status":"paid"}`, "", 404, ""},
			{"GET /v1/orders/a%00b", "", "", 400, "id"},
			{"GET /v1/admin/orders?after=%00", "", "", 400, "after"},
			{"GET /v1/admin/orders?reference=%00", "", "", 400, "reference"},
			{"GET /v1/admin/products?prefix=%FF", "", "", 400, "prefix"},
			{"GET /v1/admin/events?sku=%00", "", "", 400, "sku"},
			{"GET /v1/admin/orders?reference=", "", "", 400, "reference"},
			{"GET /v1/admin/orders?reference=a;b", "", "", 400, "query"},
			{"POST /v1/admin/imports?dry_run", "sku,on_hand\n" + sku + ",0", "", 400, "dry_run"},
			{"POST /v1/admin/imports?dryrun=true", "sku,on_hand\n" + sku + ",0", "", 400, "dryrun"},
			{"GET /v1/admin/events?limit=-1", "", "", 400, "limit"},
		}
		for _, quantity := range []string{"0", "-1", "1.5", "9223372036854775808", "1000001", `"1"`, "null"} {
			calls = append(calls, badCall{add, basketOf(quantity), "", 400, "quantity"})
		}
		for _, call := range calls {
			s.wantRefusal(call)
		}
		s.want("the product", must(s.api.Product(s.Context(), sku))(s), before)
		s.wantCart(user, map[string]int64{sku: 2})
		s.wantHistory(order, client.Created)
	})
}
