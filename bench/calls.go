package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// call is a route, made through the Go client, or a command. A list is timed to
// the end of its first page.
type call struct {
	name string
	time func(*fixture) time.Duration
}

func plain(name string, do func(*fixture)) call {
	return call{name, func(f *fixture) time.Duration { return timed(func() { do(f) }) }}
}

// given is a call on something that has to be made first, outside the timing.
func given[T any](name string, prepare func(*fixture) T, do func(*fixture, T)) call {
	return call{name, func(f *fixture) time.Duration {
		subject := prepare(f)
		return timed(func() { do(f, subject) })
	}}
}

func anOrder(statuses ...client.OrderStatus) func(*fixture) string {
	return func(f *fixture) string { return f.newOrder(statuses...) }
}

func setQuantity(to int64) func(*fixture, string) {
	return func(f *fixture, user string) {
		succeeded(f.api.SetQuantity(f.ctx, client.QuantityChange{UserID: user, SKU: f.sku(), Quantity: to}))
	}
}

var (
	aCart    = (*fixture).newCart
	aBasket  = (*fixture).basket
	aProduct = (*fixture).newProduct
)

// shopCalls are the cart, order and product calls.
var shopCalls = []call{
	given("`Add`", aBasket, func(f *fixture, basket client.Basket) { succeeded(f.api.Add(f.ctx, basket)) }),
	plain("`Add` under a limit, by the user with the orders", func(f *fixture) { f.add(f.server, f.regular, f.products.items(0, 1)) }),
	given("`Submit`", aBasket, func(f *fixture, basket client.Basket) { must(f.api.Submit(f.ctx, basket, 0)) }),
	given("`Request`", func(f *fixture) string { return must(f.api.Add(f.ctx, f.basket())).ID },
		func(f *fixture, id string) { succeeded(f.api.Request(f.ctx, id, 0)) }),
	given("`Availability` of a basket", func(f *fixture) (skus []string) {
		for _, item := range f.basket().Items {
			skus = append(skus, item.SKU)
		}
		return skus
	}, func(f *fixture, skus []string) { must(f.api.Availability(f.ctx, skus...)) }),
	given("`Cart`", aCart, func(f *fixture, user string) { must(f.api.Cart(f.ctx, user)) }),
	given("`SetQuantity`, lower", aCart, setQuantity(1)),
	given("`SetQuantity`, higher", aCart, setQuantity(3)),
	given("`RemoveLine`", aCart, func(f *fixture, user string) { must(f.api.RemoveLine(f.ctx, user, f.sku())) }),
	given("`EmptyCart`", aCart, func(f *fixture, user string) { must(f.api.EmptyCart(f.ctx, user)) }),
	given("`MergeCart`", aCart, func(f *fixture, guest string) { must(f.api.MergeCart(f.ctx, drill.RandomName(), guest)) }),
	given("`CreateOrder`", aCart, func(f *fixture, user string) { must(f.api.CreateOrder(f.ctx, client.Checkout{UserID: user})) }),
	given("`Order`", anOrder(), func(f *fixture, id string) { must(f.api.Order(f.ctx, id)) }),
	given("`SetOrderStatus`, paid", anOrder(), func(f *fixture, id string) { f.move(id, client.Paid) }),
	given("`SetOrderStatus`, shipped", anOrder(client.Paid), func(f *fixture, id string) { f.move(id, client.Shipped) }),
	given("`SetOrderStatus`, cancelled", anOrder(), func(f *fixture, id string) { f.move(id, client.Cancelled) }),
	given("`Add`, replacing the cart", aCart, func(f *fixture, user string) {
		succeeded(f.api.Add(f.ctx, client.Basket{UserID: user, Items: f.products.items(f.inputs.basket, 1), Replaces: f.wholeLines()}))
	}),
	given("`CreateOrder` of items", aCart, func(f *fixture, user string) {
		must(f.api.CreateOrder(f.ctx, client.Checkout{UserID: user, Items: f.orderItems()}))
	}),
	plain("`CreateStaffOrder`", func(f *fixture) {
		must(f.api.CreateStaffOrder(f.ctx, client.StaffOrder{UserID: drill.RandomName(), Items: f.orderItems()}))
	}),
	given("`SetOrderStatus`, back to the cart", anOrder(), func(f *fixture, id string) {
		must(f.api.SetOrderStatus(f.ctx, id, client.StatusChange{Status: client.Cancelled, ReturnToCart: true}))
	}),
	given("`SetOrderStatus`, revived", (*fixture).lapsedOrder, func(f *fixture, id string) {
		must(f.api.SetOrderStatus(f.ctx, id, client.StatusChange{Status: client.Paid, Revive: true}))
	}),
	given("`UpdateOrder`", anOrder(), func(f *fixture, id string) {
		must(f.api.UpdateOrder(f.ctx, id, client.OrderUpdate{PayBy: time.Now().Add(time.Hour)}))
	}),
	given("`CancelItems`", anOrder(), func(f *fixture, id string) {
		must(f.api.CancelItems(f.ctx, id, client.Cancellation{Items: f.basket().Items}))
	}),
	given("`ShipItems`", anOrder(client.Paid), func(f *fixture, id string) {
		must(f.api.ShipItems(f.ctx, id, client.Shipment{Items: f.basket().Items}))
	}),
	given("`ReturnItems`", anOrder(client.Paid, client.Shipped), func(f *fixture, id string) {
		must(f.api.ReturnItems(f.ctx, id, client.Return{Items: f.basket().Items, Restock: new(true)}))
	}),
	given("`ExchangeItems`", anOrder(client.Paid), func(f *fixture, id string) {
		must(f.api.ExchangeItems(f.ctx, id, client.Exchange{SKU: f.sku(), Quantity: 1, ForSKU: f.products.SKU(f.inputs.basket)}))
	}),
	plain("`UserOrders`", func(f *fixture) { must(first(f.api.UserOrders(f.ctx, f.regular))) }),
	plain("`UserActions`", func(f *fixture) { must(first(f.api.UserActions(f.ctx, f.regular))) }),
	plain("`Orders`", func(f *fixture) { must(first(f.api.Orders(f.ctx, client.OrderFilter{}))) }),
	plain("`Orders` by status", func(f *fixture) { must(first(f.api.Orders(f.ctx, client.OrderFilter{Status: client.Paid}))) }),
	plain("`Orders` by reference", func(f *fixture) { must(client.Collect(f.api.Orders(f.ctx, client.OrderFilter{Reference: "none"}))) }),
	plain("`Product`", func(f *fixture) { must(f.api.Product(f.ctx, f.sku())) }),
	plain("`Products`", func(f *fixture) { must(first(f.api.Products(f.ctx, "item-"))) }),
	plain("`PutProduct`", func(f *fixture) { f.newProduct() }),
	given("`PutProduct`, withdrawing one that a cart holds", func(f *fixture) string {
		sku := must(f.api.SetStock(f.ctx, f.newProduct(), client.StockCount{OnHand: 1})).SKU
		f.add(f.server, drill.RandomName(), []client.Item{{SKU: sku, Quantity: 1}})
		return sku
	}, func(f *fixture, sku string) {
		held := must(f.api.PutProduct(f.ctx, sku, client.ProductUpdate{Withdrawn: client.Set(true)})).Stock.Held
		require(held == 0, "a withdrawn product has %d units held", held)
	}),
	given("`DeleteProduct`", aProduct, func(f *fixture, sku string) { check(f.api.DeleteProduct(f.ctx, sku)) }),
	plain("`SetStock`", func(f *fixture) { must(f.api.SetStock(f.ctx, f.sku(), client.StockCount{OnHand: plenty})) }),
	plain("`AdjustStock`", func(f *fixture) { must(f.api.AdjustStock(f.ctx, f.sku(), client.StockAdjustment{Delta: 1})) }),
	given("`SetStocks` of a basket", (*fixture).basketCounts, func(f *fixture, counts client.StockCounts) { must(f.api.SetStocks(f.ctx, counts)) }),
	given("`DeleteLocation`", func(f *fixture) string {
		return must(f.api.SetStock(f.ctx, f.newProduct(), client.StockCount{Location: "Osaka"})).SKU
	}, func(f *fixture, sku string) { must(f.api.DeleteLocation(f.ctx, sku, "Osaka")) }),
}

var operatorCalls = []call{
	plain("`MergeCart` of the user with the orders", func(f *fixture) {
		f.regular = must(f.api.MergeCart(f.ctx, drill.RandomName(), f.regular)).UserID
	}),
	plain("`Add`, 500 of one item at once", func(f *fixture) {
		f.shop(throughClient(f.server), f.products, drill.Load{Connections: 500, Count: 500, Duration: patience})
	}),
	given("`POST /v1/cart-requests/statuses`, an ID for each item of a basket", func(f *fixture) string {
		ids := make([]string, f.inputs.basket)
		f.each(len(ids), func(n int) {
			ids[n] = must(f.api.Add(f.ctx, client.Basket{UserID: drill.RandomName(), Items: f.products.items(n, 1)})).ID
		})
		return `{"ids":["` + strings.Join(ids, `","`) + `"]}`
	}, func(f *fixture, body string) { f.call(f.server, http.MethodPost, "/v1/cart-requests/statuses", body) }),
	plain("`Events`", func(f *fixture) { must(first(f.api.Events(f.ctx, client.EventFilter{}))) }),
	given("`Events` of a SKU", aProduct, func(f *fixture, sku string) {
		must(client.Collect(f.api.Events(f.ctx, client.EventFilter{SKU: sku})))
	}),
	plain("`Events` of a rare type, all", func(f *fixture) {
		must(client.Collect(f.api.Events(f.ctx, client.EventFilter{Type: "payment_refused"})))
	}),
	given("`Events` of an order", anOrder(), func(f *fixture, id string) {
		must(first(f.api.Events(f.ctx, client.EventFilter{OrderID: id})))
	}),
	plain("`Follow`", func(f *fixture) { must(first(f.api.Follow(f.ctx, client.EventFilter{}))) }),
	plain("`Webhooks`", func(f *fixture) { must(f.api.Webhooks(f.ctx)) }),
	given("`RewindWebhook`, by time", func(f *fixture) string { return must(f.api.Webhooks(f.ctx))[0].ID },
		func(f *fixture, id string) {
			must(f.api.RewindWebhook(f.ctx, id, client.WebhookRewind{Since: time.Now()}))
		}),
	plain("`Live`", func(f *fixture) { must(f.api.Live(f.ctx)) }),
	plain("`Capacity`", func(f *fixture) { must(f.api.Capacity(f.ctx)) }),
	plain("`SetCapacity`", func(f *fixture) {
		must(f.api.SetCapacity(f.ctx, client.CapacityUpdate{MaxTransactions: client.Clear[int64]()}))
	}),
	plain("`HotProducts`", func(f *fixture) { must(first(f.api.HotProducts(f.ctx))) }),
	plain("`MarkHot` and `UnmarkHot`", func(f *fixture) {
		must(f.api.MarkHot(f.ctx, f.sku()))
		check(f.api.UnmarkHot(f.ctx, f.sku()))
	}),
	given("`TopProducts`", aCart, func(f *fixture, _ string) { must(first(f.api.TopProducts(f.ctx))) }),
	given("`Sources`", aCart, func(f *fixture, _ string) { must(first(f.api.Sources(f.ctx))) }),
	given("`SourceRequests`", aCart, func(f *fixture, user string) { must(first(f.api.SourceRequests(f.ctx, user))) }),
	plain("`Blocks`", func(f *fixture) { must(first(f.api.Blocks(f.ctx))) }),
	plain("`Block` and `Unblock`", func(f *fixture) {
		must(f.api.Block(f.ctx, "someone", time.Hour, ""))
		check(f.api.Unblock(f.ctx, "someone"))
	}),
	plain("`Exemptions`", func(f *fixture) { must(client.Collect(f.api.Exemptions(f.ctx))) }),
	plain("`AutoBlock`, `SetAutoBlock` and `ResetAutoBlock`", func(f *fixture) {
		must(f.api.SetAutoBlock(f.ctx, must(f.api.AutoBlock(f.ctx))))
		must(f.api.ResetAutoBlock(f.ctx))
	}),
	plain("`Parked`, with none", func(f *fixture) { must(client.Collect(f.api.Parked(f.ctx))) }),
	plain("`Ready`", func(f *fixture) { check(f.api.Ready(f.ctx)) }),
	plain("`GET /healthz`", func(f *fixture) { f.call(f.server, http.MethodGet, "/healthz", "") }),
	plain("`GET /openapi.yaml`", func(f *fixture) { f.call(f.server, http.MethodGet, "/openapi.yaml", "") }),
	plain("`Export`", func(f *fixture) { check(f.api.Export(f.ctx, io.Discard)) }),
	plain("`ExportOrders`", func(f *fixture) { check(f.api.ExportOrders(f.ctx, io.Discard, client.OrderFilter{})) }),
	plain("`SearchProducts` for what all have", func(f *fixture) { must(first(f.api.SearchProducts(f.ctx, "Cotton"))) }),
	plain("`SearchProducts` for what none has", func(f *fixture) { must(client.Collect(f.api.SearchProducts(f.ctx, "cotton socks"))) }),
	given("`Orders` with a short ID", anOrder(), func(f *fixture, id string) {
		must(first(f.api.Orders(f.ctx, client.OrderFilter{Search: id[len(id)-6:]})))
	}),
	plain("`Audit`", func(f *fixture) { f.audit(f.server) }),
}

// commands include the import route and the Import call, which they are built on.
var commands = []call{
	plain("`cartq --help`", func(f *fixture) { f.command("--help") }),
	plain("`cartq import --dry-run`", func(f *fixture) { f.command("import", "--dry-run", f.csvPath) }),
	plain("`cartq import`, with little to change", func(f *fixture) { f.command("import", f.csvPath) }),
	plain("`cartq export`", func(f *fixture) {
		f.command("export", f.csvPath+".exported")
		check(os.Remove(f.csvPath + ".exported"))
	}),
	plain("`cartq export --orders`", func(f *fixture) { f.command("export", "--orders") }),
	plain("`cartq audit`", func(f *fixture) { f.command("audit") }),
	plain("`cartq drill --duration 100ms --shoppers 200`", func(f *fixture) { f.command("drill", "--duration", "100ms", "--shoppers", "200") }),
	plain("`cartq serve`, stopping and starting", func(f *fixture) {
		f.api.Close()
		check(f.processes[0].Restart(f.ctx))
	}),
}
