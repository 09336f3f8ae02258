package inventory_test

import (
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func TestCheckoutOrdersSomeUnitsAtTheStorefrontsPrices(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 10, client.ProductUpdate{})
		v.hold("ann", units("tee", 5))
		order := must(v.api().CreateOrder(v.Context(), client.Checkout{UserID: "ann", Currency: "JPY", Items: []client.OrderItem{
			{SKU: "tee", Quantity: 1}, {SKU: "tee", Quantity: 1, UnitPrice: "0"}, {SKU: "tee", Quantity: 1, UnitPrice: "1.0"},
		}}))(v)
		v.want("the order", []any{order.Total, order.Currency, order.Items}, []any{"2.00", "JPY", []client.OrderLine{
			{SKU: "tee", Name: "Product tee", Quantity: 2, UnitPrice: "1.00"}, {SKU: "tee", Name: "Product tee", Quantity: 1, UnitPrice: "0.00"},
		}})
		v.wantHeld("ann", units("tee", 2))
		order = must(v.api().CancelItems(v.Context(), order.ID, client.Cancellation{Items: []cart.Item{units("tee", 3)}}))(v)
		v.want("what was cancelled", order.History[0].Change.Items, []client.OrderItem{{SKU: "tee", Quantity: 2, UnitPrice: "1.00"}, {SKU: "tee", Quantity: 1, UnitPrice: "0.00"}})
		v.wantCleanAudit()
	})
}

func TestEachChangeHappensOncePerKeyWithItsEventsAndItsStep(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 10, client.ProductUpdate{})
		v.stockProduct("cap", 10, client.ProductUpdate{UnitPrice: "9.00"})
		api, ctx, key, before := v.api(), v.Context(), client.WithKey("once"), len(v.events())
		var order client.Order
		for range 2 {
			id := must(api.CreateStaffOrder(ctx, client.StaffOrder{UserID: "ann", Items: []client.OrderItem{{SKU: "tee", Quantity: 6}}}, key))(v).ID
			must(api.UpdateOrder(ctx, id, client.OrderUpdate{Reference: client.Set("R-1"), PayBy: v.now().Add(48 * time.Hour)}, key))(v)
			must(api.CancelItems(ctx, id, client.Cancellation{Items: one("tee")}, key))(v)
			must(api.SetOrderStatus(ctx, id, client.StatusChange{Status: client.Paid}, key))(v)
			must(api.ExchangeItems(ctx, id, client.Exchange{SKU: "tee", Quantity: 1, ForSKU: "cap"}, key))(v)
			must(api.ShipItems(ctx, id, client.Shipment{Items: []cart.Item{units("tee", 4)}, Details: "parcel 1"}, key))(v)
			must(api.ReturnItems(ctx, id, client.Return{Items: one("tee"), Restock: new(true)}, key))(v)
			order = must(api.CancelItems(ctx, id, client.Cancellation{Items: one("cap")}, client.WithKey("another")))(v)
		}
		var steps, events []string
		for _, step := range order.History {
			if steps = append(steps, string(step.Status)); step.Change != nil {
				steps[len(steps)-1] += ":" + step.Change.Kind
			}
		}
		for _, event := range v.events()[before:] {
			events = append(events, strings.TrimPrefix(event.Type, "order_"))
		}
		v.want("the history", strings.Join(steps, " "),
			"shipped:cancellation paid:return paid:shipment paid:exchange paid created:cancellation created:update created:staff_order")
		v.want("the events", strings.Join(events, " "),
			"created updated items_cancelled paid items_added items_cancelled items_shipped items_returned items_cancelled shipped")
		v.want("the total", order.Total, "4.00")
		v.want("the stock", v.stockOf("tee"), client.Stock{OnHand: 7, Available: 7})
		found := must(client.Collect(api.Orders(ctx, client.OrderFilter{Reference: "R-1"})))(v)
		v.want("the orders with the new reference", found, []client.Order{order})
	})
}

func TestAnOrderLapsesAtItsNewPayBy(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 10, client.ProductUpdate{})
		id := v.order("ann", one("tee"))
		must(v.api().UpdateOrder(v.Context(), id, client.OrderUpdate{PayBy: v.now().Add(72 * time.Hour)}))(v)
		for _, want := range []client.OrderStatus{client.Created, client.Cancelled} {
			v.advance(36 * time.Hour)
			check(v, v.instances[0].Lapse(v.Context()))
			v.wantStatus(id, want)
		}
	})
}

func TestAnOrderReturnsToTheCartWithoutGoingOnSale(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 1, limited(1, ""))
		id := v.order("ann", one("shoe"))
		must(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Cancelled, ReturnToCart: true}))(v)
		v.wantHeld("ann", units("shoe", 1))
		must(v.api().CreateOrder(v.Context(), client.Checkout{UserID: "ann"}))(v)
		v.wantNeverOnSale("shoe")
	})
}

func TestALatePaymentRevivesAnOrderOrIsRefunded(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 4, client.ProductUpdate{})
		lapsed, cancelled := v.order("ann", []cart.Item{units("tee", 3)}), v.order("cyd", one("tee"), client.Cancelled)
		must(v.api().CancelItems(v.Context(), lapsed, client.Cancellation{Items: one("tee")}))(v)
		v.advance(paymentWindow)
		check(v, v.instances[0].Lapse(v.Context()))
		revive := func(id, payment string) string {
			return codeOf(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Paid, Revive: true, Details: payment}))
		}
		v.want("an order that did not lapse", revive(cancelled, "first"), "order_cancelled")
		v.hold("bob", units("tee", 3))
		v.want("with one of its two units left", revive(lapsed, "second"), "order_cancelled")
		must(v.api().EmptyCart(v.Context(), "bob"))(v)
		for range 2 {
			v.want("with both", revive(lapsed, "third"), "")
		}
		v.want("the stock", v.stockOf("tee"), client.Stock{OnHand: 4, Available: 2, Paid: 2})
		v.wantRefunds("cancelled_unpaid: first", "cancelled_unpaid: second")
	})
}

func TestALongHistoryKeepsItsStatusesAndItsPayment(t *testing.T) {
	v := onSQLite(t)
	items := v.stockMany(cart.MaxItems)
	var ordered []cart.Item
	for _, item := range items {
		ordered = append(ordered, units(item.SKU, 6))
	}
	id := v.order("ann", ordered)
	pay := client.StatusChange{Status: client.Paid, Details: "card"}
	must(v.api().SetOrderStatus(v.Context(), id, pay))(v)
	for range 6 {
		must(v.api().ShipItems(v.Context(), id, client.Shipment{Items: items}))(v)
	}
	history := must(v.api().SetOrderStatus(v.Context(), id, pay))(v).History
	v.want("the steps", len(history), 5)
	v.want("the oldest two", []any{history[4].Status, history[3].Details}, []any{client.Created, "card"})
	v.wantRefunds()
}

func TestABadChangeNamesItsFault(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("tee", 10, client.ProductUpdate{})
	id := v.order("ann", one("tee"), client.Paid, client.Shipped)
	api, ctx, tee := v.api(), v.Context(), []client.OrderItem{{SKU: "tee", Quantity: 1}}
	check(v, api.DeleteProduct(ctx, "tee"))
	failure := func(_ client.Order, err error) error { return err }
	for want, err := range map[string]error{
		"items must have":     failure(api.CancelItems(ctx, id, client.Cancellation{})),
		"items[0].quantity":   failure(api.ShipItems(ctx, id, client.Shipment{Items: []cart.Item{units("tee", -1)}})),
		"restock is required": failure(api.ReturnItems(ctx, id, client.Return{Items: one("tee")})),
		"cannot be restocked": failure(api.ReturnItems(ctx, id, client.Return{Items: one("tee"), Restock: new(true)})),
		"for_sku must be":     failure(api.ExchangeItems(ctx, id, client.Exchange{SKU: "tee", Quantity: 1, ForSKU: "tee"})),
		"pay_by or reference": failure(api.UpdateOrder(ctx, id, client.OrderUpdate{})),
		"revive goes with":    failure(api.SetOrderStatus(ctx, id, client.StatusChange{Status: client.Shipped, Revive: true})),
		"return_to_cart goes": failure(api.SetOrderStatus(ctx, id, client.StatusChange{Status: client.Paid, ReturnToCart: true})),
		"ignore may have":     failure(api.CreateStaffOrder(ctx, client.StaffOrder{UserID: "ann", Items: tee, Ignore: []string{"stock"}})),
		"items[0].unit_price": failure(api.CreateOrder(ctx, client.Checkout{UserID: "ann", Items: []client.OrderItem{{SKU: "tee", Quantity: 1, UnitPrice: "-1"}}})),
		"entries, not 0":      failure(api.CreateOrder(ctx, client.Checkout{UserID: "ann", Items: []client.OrderItem{}})),
		"no order has":        failure(api.CancelItems(ctx, "nothing", client.Cancellation{Items: one("tee")})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
	v.want("the history", len(must(api.Order(ctx, id))(v).History), 3)
}

func TestAWithdrawnProductIsNeitherTakenNorHeldAgain(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("tee", 10, client.ProductUpdate{})
	id := v.order("ann", one("tee"))
	v.put("tee", client.ProductUpdate{Withdrawn: client.Set(true)})
	staff := client.StaffOrder{UserID: "bob", Items: []client.OrderItem{{SKU: "tee", Quantity: 1}}, Ignore: []string{"sale_window"}}
	v.want("a staff order", codeOf(v.api().CreateStaffOrder(v.Context(), staff)), "not_on_sale")
	must(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Cancelled, ReturnToCart: true}))(v)
	v.want("the losses", v.cart("ann").Lost, []client.LostLine{{SKU: "tee", Quantity: 1, At: v.now(), Reason: "withdrawn"}})
	v.wantCleanAudit()
}
