package typescript_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"cartq/localstack"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

// verify prints what each secret makes of a post.
const verify = `
import { verifyWebhook } from "@cartq/client";
const [body, headers, ...secrets] = process.argv.slice(1);
for (const secret of secrets) {
  try {
    const [event] = verifyWebhook(secret, body, JSON.parse(headers));
    console.log(JSON.parse(body).type, event.type, event.sku);
  } catch (error) {
    console.log(error.message);
  }
}`

func TestWebhooksPassTheVerifierForJavaScriptAndShowNoSecret(t *testing.T) {
	secret := func(letter string) string {
		return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
	}
	type post struct {
		*http.Request
		body string
	}
	posts := make(chan post, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		posts <- post{r, string(must(io.ReadAll(r.Body)))}
		http.Error(w, "cannot POST "+r.RequestURI, http.StatusNotFound)
	}))
	defer receiver.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	withSecrets := func(url string) string {
		return strings.Replace(url, "//", "//hidden-user:hidden%40password@", 1) + "/hidden-path?token=hidden"
	}

	ctx := t.Context()
	server := must(localstack.StartServe(ctx, localstack.ServeOptions{
		Flags: []string{"--webhook-url", withSecrets(receiver.URL), "--webhook-url", withSecrets(hangsUp.URL), "--log-level=debug"},
		Env:   []string{"CARTQ_WEBHOOK_SECRET=" + secret("a") + "," + secret("b")},
	}))
	defer func() { _ = server.Stop() }()
	admin := must(client.New(client.Config{URL: server.URL, Key: server.AdminKey}))
	const sku = "靴 <26>"
	must(admin.PutProduct(ctx, sku, client.ProductUpdate{Name: "Shoe", UnitPrice: "90"}))
	must(admin.SetStock(ctx, sku, client.StockCount{OnHand: 5}))
	must(admin.Add(ctx, client.Basket{UserID: "ann", Items: []client.Item{{SKU: sku, Quantity: 1}}}))
	must(admin.CreateOrder(ctx, client.Checkout{UserID: "ann"}))

	var webhooks []client.Webhook
	carttest.Eventually(t, "both webhooks have failed", func() bool {
		webhooks = must(admin.Webhooks(ctx))
		return webhooks[0].Failures > 0 && webhooks[1].Failures > 0
	})
	first, headers := <-posts, map[string]string{}
	for name := range first.Header {
		headers[name] = first.Header.Get(name)
	}
	got := run(t, nil, "node", "--input-type=module", "--eval", verify, first.body, string(must(json.Marshal(headers))), secret("a"), secret("b"), secret("c"))
	if want := strings.Repeat("events order_created "+sku+"\n", 2) + "No matching signature found"; got != want {
		t.Errorf("the verifier said:\n%s\nwant:\n%s", got, want)
	}
	if user, password, _ := first.BasicAuth(); user+" "+password+" "+first.RequestURI != "hidden-user hidden@password /hidden-path?token=hidden" {
		t.Errorf("the post went to %s, as %s with %s", first.RequestURI, user, password)
	}

	rewound := must(admin.RewindWebhook(ctx, webhooks[0].ID, client.WebhookRewind{After: "0"}))
	shown := fmt.Sprint(webhooks, rewound, server.Log())
	if strings.Contains(shown, "hidden") || strings.Contains(shown, secret("a")[6:]) || !strings.Contains(shown, "answered 404") {
		t.Errorf("the answers and the log have a secret, or lack the error:\n%s", shown)
	}
}
