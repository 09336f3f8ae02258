package api_test

import (
	"testing"

	"cartq/api"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

func TestReplacesIsRefusedWhileAWorkerWouldParkIt(t *testing.T) {
	s := openShop(t, func(cfg *api.Config) {
		cfg.Cluster.Alone = false
		must(t, cfg.Cluster.Documents.Put(t.Context(), cart.Document{Kind: "report", Key: "old", Body: []byte(carttest.ReleasedWorkerReport)}))
	})
	s.stock("small", 1)
	s.stock("large", 1)
	s.add("u", "small", "").want(200, "status=succeeded")
	const swap = `{"user_id":"u","items":[{"sku":"large","quantity":1}],"replaces":[{"sku":"small","quantity":1}]}`
	s.do("POST /v1/cart-requests?wait=30s", swap).want(503, "code=overloaded")
	must(t, s.cfg.Cluster.Documents.Delete(t.Context(), "report", "old"))
	carttest.Eventually(t, "the swap is made", func() bool { return s.do("POST /v1/cart-requests?wait=30s", swap).field("status") == "succeeded" })
}
