//go:build infra

package infra

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

const patience = time.Minute

func eventually(t *testing.T, attempt func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
	}
}

func connect(t *testing.T, url, key string) *client.Client {
	t.Helper()
	c := must(client.New(client.Config{URL: url, Key: key}))(t)
	t.Cleanup(c.Close)
	return c
}

func awaitReady(t *testing.T, url string) {
	t.Helper()
	role := connect(t, url, "readiness needs no key")
	eventually(t, func() error { return role.Ready(t.Context()) })
}

func basket(user, sku string) client.Basket {
	return client.Basket{UserID: user, Items: []client.Item{{SKU: sku, Quantity: 1}}}
}

// purchase is the main job: it sells the product HOT through the hot lane, and
// MUG through the normal one.
func purchase(t *testing.T, url, storefrontKey, adminKey string) {
	t.Helper()
	ctx, storefront, admin := t.Context(), connect(t, url, storefrontKey), connect(t, url, adminKey)
	must(admin.Import(ctx, strings.NewReader("sku,name,unit_price,on_hand\nHOT,Runner,120.00,50\nMUG,Mug,9.50,50\n"), client.ImportOptions{}))(t)
	must(admin.MarkHot(ctx, "HOT"))(t)
	for sku, lane := range map[string]cart.Lane{"HOT": cart.Hot, "MUG": cart.Normal} {
		// The first request may time out while a worker is still taking its leases.
		eventually(t, func() error {
			if result := must(storefront.Add(ctx, basket("ann", sku)))(t); result.Status != cart.Succeeded || result.Lane != lane {
				return fmt.Errorf("adding %s in the %s lane: %+v", sku, lane, result)
			}
			return nil
		})
	}
	order := must(storefront.CreateOrder(ctx, client.Checkout{UserID: "ann"}))(t)
	order = must(storefront.SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid}))(t)
	if order.Status != client.Paid || order.Total != "129.50" {
		t.Fatalf("the order is %+v, want 129.50 paid", order)
	}
	if audit := must(admin.Audit(ctx))(t); !audit.OK {
		t.Fatalf("the audit found %q", audit.Problems)
	}
}
