package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"cartq/api/apitest"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/cluster"
	"cartq/pkg/wire"
)

func TestEveryDocumentedRouteTakesItsKey(t *testing.T) {
	s := openShop(t)
	doc, err := apitest.Document()
	must(t, err)
	for template, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			route := method + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "x")
			if !strings.HasPrefix(template, "/v1/") {
				s.do(route, "", "Authorization", "").want(200)
				continue
			}
			s.do(route, "", "Authorization", "").want(401, "code=unauthorized")
			s.do(route, "", "Authorization", "Bearer wrong").want(401)
			if strings.HasPrefix(template, "/v1/admin/") {
				s.do(route, "", "Authorization", "Bearer "+storefrontKey).want(403, "code=forbidden")
			}
			got := s.do(route, "", "Authorization", "Bearer "+adminKey)
			if unrouted := strings.HasPrefix(got.field("detail"), route); unrouted || got.status == 401 || got.status >= 500 {
				t.Errorf("%s with the admin key: %s", route, got.raw)
			}
		}
	}
	s.do("GET /v1/products/../admin/audit", "").want(404)
	s.do("POST /v1/products/x", "").want(405)
}

func TestPurchaseMatchesTheDocument(t *testing.T) {
	s := openShop(t)
	s.do("POST /v1/admin/imports", "sku,name,unit_price,on_hand\ntee,Tee,19.9,5\n", "Content-Type", "text/csv").want(200, "created=1")
	s.do("PUT /v1/admin/products/tee", `{"per_user_limit":2,"limit_group":"g","hold_seconds":60,"sale_ends_at":"2099-01-01T00:00:00Z"}`).want(200)
	s.do("POST /v1/admin/stock/tee/adjustments", `{"delta":1,"reason":"found"}`).want(200, "stock.on_hand=6")
	s.add("guest", "tee", "k").want(200, "status=succeeded")
	s.do("POST /v1/carts/u/merge", `{"from":"guest"}`).want(200, "total=19.90")
	order := "/v1/orders/" + s.do("POST /v1/orders", `{"user_id":"u","reference":"r"}`).want(201).field("id")
	s.do("POST "+order+"/status", `{"status":"paid","details":"card"}`).want(200)
	s.do("POST "+order+"/status", `{"status":"delivered"}`).want(409)
	s.do("GET "+order, "").want(200, "history.0.status=paid")
	for _, list := range []string{"users/u/orders", "users/u/actions", "admin/orders", "admin/events", "admin/products"} {
		if got := s.do("GET /v1/"+list, "").want(200); got.field("items.0") == "" {
			t.Errorf("%s is empty", list)
		}
	}
}

func TestHotMarks(t *testing.T) {
	s := openShop(t)
	s.stock("a/b", 5)
	for _, sku := range []string{"c", "a%2Fb"} {
		s.do("PUT /v1/admin/hot-products/"+sku, "").want(200, "by=operator")
	}
	s.add("u", "a/b", "1").want(200, "status=succeeded", "lane=hot")
	next := s.do("GET /v1/admin/hot-products?limit=1", "").want(200, "items.0.sku=a/b", "items.0.requests_per_minute=1").field("next")
	s.do("GET /v1/admin/hot-products?limit=1&after="+next, "").want(200, "items.0.sku=c", "next=")
	s.do("GET /v1/admin/top-products", "").want(200, "items.0.sku=a/b", "items.0.hot=true")
	s.do("DELETE /v1/admin/hot-products/a%2Fb", "").want(204)
	s.add("u", "a/b", "2").want(200, "lane=normal")
}

func TestFindAndBlockABot(t *testing.T) {
	s := openShop(t)
	s.stock("tee", 100)
	s.add("shopper", "tee", "k").want(200)
	botRequest := func(i int) answer {
		return s.do("POST /v1/cart-requests?wait=30s", fmt.Sprintf(`{"user_id":"u%d","source":"<bot>","items":[{"sku":"tee","quantity":1}]}`, i))
	}
	inParallel(25, botRequest)
	next := s.do("GET /v1/admin/sources?limit=1", "").
		want(200, "items.0.source=<bot>", "items.0.requests_per_minute=25", "items.0.suspected_bot=true", "items.0.blocked=false").field("next")
	s.do("GET /v1/admin/sources?after="+next, "").want(200, "items.0.source=shopper", "items.0.suspected_bot=false")
	next = s.do("GET /v1/admin/sources/%3Cbot%3E/requests?limit=24", "").want(200, "items.23.status=succeeded").field("next")
	s.do("GET /v1/admin/sources/%3Cbot%3E/requests?after="+next, "").want(200, "items.0.source=<bot>", "items.1=")

	s.do("PUT /v1/admin/auto-block", `{}`).want(400)
	s.do("PUT /v1/admin/auto-block", `{"enabled":true}`).want(200, "duration=10m0s")
	carttest.Eventually(t, "the bot is blocked", func() bool { return botRequest(0).status == http.StatusForbidden })
	s.do("GET /v1/admin/blocks", "").want(200, "items.0.by=automatic", "items.1=")
	s.do("DELETE /v1/admin/blocks/%3Cbot%3E", "").want(204)
	s.do("GET /v1/admin/auto-block/exemptions", "").want(200, "items.0.source=<bot>", "items.1=")
	s.do("DELETE /v1/admin/auto-block", "").want(200, "enabled=false")

	s.do("PUT /v1/admin/blocks/%3Cbot%3E", `{"duration":"-1s"}`).want(400)
	s.do("PUT /v1/admin/blocks/%3Cbot%3E", `{"duration":"1h","reason":"scalper"}`).want(200, "by=operator", "reason=scalper")
	s.do("DELETE /v1/admin/blocks/%3Cbot%3E", "").want(204)
	botRequest(1).want(200, "status=succeeded")

	carttest.Eventually(t, "the 403 shows in the live figures", func() bool {
		return strings.Contains(s.do("GET /v1/admin/live", "").want(200, "worker_instances=1").raw, `"blocked":1`)
	})
}

func TestReplayOfParkedRecords(t *testing.T) {
	s := openShop(t)
	s.stock("SKU", 1)
	request := carttest.Request("u")
	_, err := s.cfg.Statuses.Create(t.Context(), []cart.Request{request})
	must(t, err)
	readable, err := cart.EncodeRecord([]cart.Request{request})
	must(t, err)
	park := func(data []byte) (path string) {
		record := cluster.Parked{Parked: wire.Parked{Kind: cluster.Unreadable, Lane: cart.Normal}, Data: data}
		must(t, cluster.NewParking(s.cfg.Cluster).Park(t.Context(), record))
		return "/v1/admin/parked/" + s.do("GET /v1/admin/parked", "").want(200, "items.1=").field("items.0.id")
	}

	garbage := park([]byte("\xff"))
	s.do("POST "+garbage+"/replay", "").want(409, "code=unreadable_record")
	s.do("DELETE "+garbage, "").want(204)
	s.do("POST "+garbage+"/replay", "").want(404)

	good := park(readable)
	s.do("POST "+good+"/replay", "").want(200)
	s.do("POST "+good+"/replay", "").want(200)
	s.do("GET /v1/cart-requests/"+request.ID+"?wait=30s", "").want(200, "status=succeeded")
}

func TestANameWithAPastedSpaceIsNotMarked(t *testing.T) {
	s := openShop(t)
	for _, list := range []string{"/v1/admin/blocks", "/v1/admin/hot-products"} {
		for _, name := range []string{"/x%20", "/%C2%A0x"} {
			if got := s.do("PUT "+list+name, "").want(400); !strings.Contains(got.field("detail"), "space") {
				t.Errorf("the refusal does not say why: %s", got.raw)
			}
		}
		s.do("GET "+list, "").want(200, "items.0=")
	}
	// A name that requests really carry is no slip of the operator's.
	s.add("x ", "x ", "k").want(200)
	for _, list := range []string{"/v1/admin/blocks", "/v1/admin/hot-products"} {
		s.do("PUT "+list+"/x%20", "").want(200)
		s.do("DELETE "+list+"/x%20", "").want(204)
		s.do("GET "+list, "").want(200, "items.0=")
	}
}

func TestACapOutOfRangeIsRefusedByName(t *testing.T) {
	s := openShop(t)
	before := s.do("GET /v1/admin/capacity", "").field("max_transactions")
	for body, field := range map[string]string{
		`{"max_transactions":0}`:                              "max_transactions",
		`{"max_transactions":3,"max_requests_per_second":-1}`: "max_requests_per_second",
		`{"max_transactions":3,"paused_lanes":["slow"]}`:      "paused_lanes",
	} {
		if detail := s.do("PUT /v1/admin/capacity", body).want(400).field("detail"); !strings.Contains(detail, field) {
			t.Errorf("%s is refused with %q", body, detail)
		}
	}
	s.do("GET /v1/admin/capacity", "").want(200, "max_transactions="+before)
}
