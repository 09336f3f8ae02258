package client_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s is %v, want %v", what, got, wanted)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAnyNameSurvivesAPath(t *testing.T) {
	ctx := t.Context()
	for _, name := range []string{".", "..", "...", "a/b", "/", "a//b", "../x", "%", "%2F", "%2E%2E", "a b", "a+b", "?x=1#y", "靴/黒", "a:b;c", `\`, "*"} {
		stock(name, 5)
		want(t, "the product's SKU", must(storefront.Product(ctx, name)).SKU, name)
		want(t, "the available SKU", must(storefront.Availability(ctx, name))[0].SKU, name)
		want(t, name+": the add", must(storefront.Add(ctx, one(name, name))).Status, cart.Succeeded)
		want(t, name+": the raise", must(storefront.SetQuantity(ctx, client.QuantityChange{UserID: name, SKU: name, Quantity: 2})).Status, cart.Succeeded)
		if held := must(storefront.Cart(ctx, name)); held.UserID != name || len(held.Items) != 1 || held.Items[0].Quantity != 2 {
			t.Errorf("the cart of %q is %+v", name, held)
		}
		want(t, name+": the lines left", len(must(storefront.RemoveLine(ctx, name, name)).Items), 0)
		want(t, "the blocked source", must(admin.Block(ctx, name, time.Minute, "")).Source, name)
		want(t, name+": the unblock", admin.Unblock(ctx, name), nil)
	}
	want(t, "an empty SKU's code", client.Code(errorOf(storefront.RemoveLine(ctx, "u", ""))), "invalid_request")
}

func TestCartsAndOrders(t *testing.T) {
	ctx := t.Context()
	stock("SOCK", 10)
	must(storefront.Add(ctx, client.Basket{UserID: "guest", Items: []client.Item{{SKU: "SOCK", Quantity: 3}}}))
	first := must(storefront.Add(ctx, one("guest", "SOCK"), client.WithKey("click")))
	want(t, "a double click's ID", must(storefront.Add(ctx, one("guest", "SOCK"), client.WithKey("click"))).ID, first.ID)
	want(t, "the request's user", must(storefront.Request(ctx, first.ID, 0)).UserID, "guest")
	want(t, "the merged total", must(storefront.MergeCart(ctx, "member", "guest")).Total, "10.00")

	seen := must(storefront.Cart(ctx, "member"))
	want(t, "a lowering", must(storefront.SetQuantity(ctx, client.QuantityChange{UserID: "member", SKU: "SOCK", Quantity: 2})).Status, cart.Succeeded)
	want(t, "too high a raise", must(storefront.SetQuantity(ctx, client.QuantityChange{UserID: "member", SKU: "SOCK", Quantity: 11})).Reason, cart.SoldOut)
	want(t, "a stale checkout", client.Code(errorOf(storefront.CreateOrder(ctx, client.Checkout{UserID: "member", CartVersion: &seen.Version}))), "cart_changed")

	order := must(storefront.CreateOrder(ctx, client.Checkout{UserID: "member", Reference: "R/1"}))
	must(storefront.SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid, Details: "card"}))
	want(t, "the latest details", must(storefront.Order(ctx, order.ID)).History[0].Details, "card")
	want(t, "the stock", must(storefront.Product(ctx, "SOCK")).Stock, client.Stock{OnHand: 10, Available: 8, Paid: 2})
	want(t, "the user's order", must(client.Collect(storefront.UserOrders(ctx, "member")))[0].ID, order.ID)
	want(t, "the latest action", must(client.Collect(storefront.UserActions(ctx, "member")))[0].Type, "order_paid")
	filter := client.OrderFilter{Status: client.Paid, Reference: "R/1", UpdatedSince: order.CreatedAt.Add(-time.Second)}
	want(t, "the orders found", len(must(client.Collect(admin.Orders(ctx, filter)))), 1)
	want(t, "a storefront's admin call", client.Code(errorOf(client.Collect(storefront.Orders(ctx, filter)))), "forbidden")
	want(t, "an emptied cart's total", must(storefront.EmptyCart(ctx, "member")).Total, "0.00")
}

func TestCatalogue(t *testing.T) {
	ctx := t.Context()
	const rows = 250 // over two pages
	var csv strings.Builder
	csv.WriteString("sku,name,unit_price,on_hand\n")
	for i := range rows {
		fmt.Fprintf(&csv, "BULK-%03d,Bulk,1.00,5\n", i)
	}
	var total int
	result := must(admin.Import(ctx, strings.NewReader(csv.String()), client.ImportOptions{Progress: func(_, all int) { total = all }}))
	want(t, "the products created", result.Created, rows)
	want(t, "the progress's total", total, rows)
	want(t, "the products listed", len(must(client.Collect(admin.Products(ctx, "BULK-")))), rows)
	created := must(client.Collect(admin.Events(ctx, client.EventFilter{Type: "product_created"})))
	want(t, "the events listed", len(slices.DeleteFunc(created, func(e client.Event) bool { return !strings.HasPrefix(e.SKU, "BULK-") })), rows)

	var exported strings.Builder
	want(t, "the export's error", admin.Export(ctx, &exported), nil)
	want(t, "the products exported", strings.Count(exported.String(), "BULK-"), rows)

	const sku = "BULK-000"
	want(t, "a set limit", must(admin.PutProduct(ctx, sku, client.ProductUpdate{PerUserLimit: client.Set[int64](2)})).PerUserLimit, 2)
	want(t, "a limit left alone", must(admin.PutProduct(ctx, sku, client.ProductUpdate{Name: "New"})).PerUserLimit, 2)
	want(t, "a cleared limit", must(admin.PutProduct(ctx, sku, client.ProductUpdate{PerUserLimit: client.Clear[int64]()})).PerUserLimit, 0)
	want(t, "the adjusted stock", must(admin.AdjustStock(ctx, sku, client.StockAdjustment{Delta: -2})).Stock.OnHand, 3)
	want(t, "a stale count", client.Code(errorOf(admin.SetStock(ctx, sku, client.StockCount{ExpectedOnHand: new(int64(0))}))), "stock_changed")
	want(t, "the deletion's error", admin.DeleteProduct(ctx, sku), nil)
	want(t, "a deleted product", client.Code(errorOf(admin.Product(ctx, sku))), "not_found")
	want(t, "the audit", must(admin.Audit(ctx)).OK, true)
}

func TestFollowWaitsAndResumes(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	stock("FEED", 0)
	filter := client.EventFilter{Type: "stock_adjusted", SKU: "FEED"}
	adjust := func(delta int64) { must(admin.AdjustStock(ctx, "FEED", client.StockAdjustment{Delta: delta})) }
	var deltas []int64
	// followTo reads until it has seen count events, and makes one more after each but the last.
	followTo := func(count int) {
		for page, err := range admin.Follow(ctx, filter) {
			if err != nil {
				t.Fatal(err)
			}
			filter.After = page.Next
			for _, event := range page.Items {
				if deltas = append(deltas, event.Delta); len(deltas) == count {
					return
				}
				adjust(event.Delta + 1)
			}
		}
	}
	adjust(1)
	followTo(2)
	adjust(3)
	followTo(4)
	want(t, "the deltas followed", fmt.Sprint(deltas), "[1 2 3 4]")

	cancel()
	for _, err := range admin.Follow(ctx, filter) {
		want(t, "ending with the context", errors.Is(err, context.Canceled), true)
	}
}

func TestOperations(t *testing.T) {
	ctx := t.Context()
	stock("OPS", 10)
	want(t, "readiness", admin.Ready(ctx), nil)
	want(t, "who marked it", must(admin.MarkHot(ctx, "OPS")).By, "operator")
	want(t, "being listed", slices.ContainsFunc(must(client.Collect(admin.HotProducts(ctx))), func(p client.HotProduct) bool { return p.SKU == "OPS" }), true)
	basket := client.Basket{UserID: "ops", Source: "device", Items: one("", "OPS").Items}
	accepted := must(storefront.Submit(ctx, basket, 10*time.Second))
	want(t, "the lane", accepted.Lane, cart.Hot)
	want(t, "the unmark's error", admin.UnmarkHot(ctx, "OPS"), nil)

	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		counted := slices.ContainsFunc(must(admin.Live(ctx)).Seconds, func(s client.LiveSecond) bool { return s.Succeeded > 0 }) &&
			len(must(client.Collect(admin.Sources(ctx)))) > 0 && len(must(client.Collect(admin.TopProducts(ctx)))) > 0 &&
			len(must(client.Collect(admin.SourceRequests(ctx, "device")))) == 1
		if counted {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the request never showed in the figures")
		}
	}

	block := must(admin.Block(ctx, "device", time.Hour, "too eager"))
	want(t, "the block's length", block.ExpiresAt.Sub(block.Since).Round(time.Minute), time.Hour)
	want(t, "the listed reason", must(client.Collect(admin.Blocks(ctx)))[0].Reason, "too eager")
	want(t, "a blocked add", client.Code(errorOf(storefront.Add(ctx, basket))), "blocked")

	on := client.AutoBlock{Enabled: true, Duration: client.Duration(90 * time.Second)}
	must(admin.SetAutoBlock(ctx, on))
	want(t, "automatic blocking", must(admin.AutoBlock(ctx)), on)
	want(t, "it after a reset", must(admin.ResetAutoBlock(ctx)).Enabled, false)

	flag := must(admin.Capacity(ctx)).MaxTransactions
	want(t, "a set cap", must(admin.SetCapacity(ctx, client.CapacityUpdate{MaxTransactions: client.Set[int64](3)})).MaxTransactions, 3)
	want(t, "a cleared cap", must(admin.SetCapacity(ctx, client.CapacityUpdate{MaxTransactions: client.Clear[int64]()})).MaxTransactions, flag)

	want(t, "the parked records", len(must(client.Collect(admin.Parked(ctx)))), 0)
	want(t, "replaying none", client.Code(errorOf(admin.ReplayParked(ctx, accepted.ID))), "not_found")
	want(t, "discarding none", admin.DeleteParked(ctx, accepted.ID), nil)
}
