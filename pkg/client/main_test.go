package client_test

import (
	"context"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"cartq/localstack"
	"cartq/pkg/client"
)

// The examples and most tests share one real `cartq serve --demo`.
var (
	serverURL, storefrontKey string
	storefront, admin        *client.Client
)

func TestMain(m *testing.M) {
	server := must(localstack.StartServe(context.Background(), localstack.ServeOptions{Flags: []string{"--demo"}}))
	serverURL, storefrontKey = server.URL, server.StorefrontKey
	storefront = must(client.New(client.Config{URL: server.URL, Key: server.StorefrontKey}))
	admin = must(client.New(client.Config{URL: server.URL, Key: server.AdminKey}))
	code := m.Run()
	if err := server.Stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func one(userID, sku string) client.Basket {
	return client.Basket{UserID: userID, Items: []client.Item{{SKU: sku, Quantity: 1}}}
}

func stock(sku string, onHand int64) {
	must(admin.PutProduct(context.Background(), sku, client.ProductUpdate{Name: "Thing", UnitPrice: "2.50"}))
	must(admin.SetStock(context.Background(), sku, client.StockCount{OnHand: onHand}))
}

// buy adds, orders and pays for one unit.
func buy(userID, sku string) (orderID string) {
	ctx := context.Background()
	must(storefront.Add(ctx, one(userID, sku)))
	order := must(storefront.CreateOrder(ctx, client.Checkout{UserID: userID}))
	return must(storefront.SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid})).ID
}

// A storefront that imports the client must not get the server's dependencies with it.
func TestImportsOnlyJSON(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	modules := strings.Fields(string(out))
	if len(modules) == 0 {
		t.Fatal("go list named no module")
	}
	for _, module := range modules {
		if module != "cartq" && module != "github.com/go-json-experiment/json" {
			t.Errorf("the client depends on %s", module)
		}
	}
}
