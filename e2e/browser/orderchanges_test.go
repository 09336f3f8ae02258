package browser_test

import (
	"testing"
	"time"

	"cartq/pkg/client"
)

// changeOrder opens one of the order page's dialogs, fills in fields by name, and confirms.
func (p *page) changeOrder(button string, fields map[string]string, history string) {
	p.t.Helper()
	selector := labelled(button + " (this order)")
	p.see(selector, button)
	p.press(selector)
	p.see("dialog", button)
	p.fillDialog(fields)
	p.confirm("The order is changed")
	p.see(".results", history)
}

func (p *page) fillDialog(fields map[string]string) {
	p.t.Helper()
	for name, value := range fields {
		p.expect(`Object.assign(document.querySelector("dialog form").elements[%q], {value: %q, checked: true})`, name, value)
	}
}

func TestStaffMakeAnOrderPastTheLimit(t *testing.T) {
	t.Parallel()
	server, admin := serve(t)
	ctx := t.Context()
	must(admin.PutProduct(ctx, "TEE", client.ProductUpdate{Name: "TEE", UnitPrice: "5", PerUserLimit: client.Set[int64](1)}))
	must(admin.SetStock(ctx, "TEE", client.StockCount{OnHand: 20}))

	p := signedIn(t, server.URL, server.AdminKey)
	p.goTo("orders")
	p.see(labelled("New order for a shopper"), "New order")
	p.press(labelled("New order for a shopper"))
	p.see("dialog", "New order")
	p.fillDialog(map[string]string{"user_id": "ann", "sku": "TEE", "quantity": "3", "reference": "PHONE-1", "limit": "on"})
	p.confirm("is made")
	p.see("main", "15.00")
	var orders []client.Order
	for order, err := range admin.UserOrders(ctx, "ann") {
		orders = append(orders, must(order, err))
	}
	if len(orders) != 1 || orders[0].Reference != "PHONE-1" || orders[0].Items[0].Quantity != 3 {
		t.Errorf("the orders are %+v", orders)
	}
}

func TestTheOrderPageMakesEachChange(t *testing.T) {
	t.Parallel()
	server, admin := serve(t)
	ctx := t.Context()
	for _, sku := range []string{"TEE", markup} {
		must(admin.PutProduct(ctx, sku, client.ProductUpdate{Name: sku, UnitPrice: "5"}))
		must(admin.SetStock(ctx, sku, client.StockCount{OnHand: 20}))
	}
	newOrder := func() string {
		return must(admin.CreateStaffOrder(ctx, client.StaffOrder{UserID: "ann", Items: []client.OrderItem{{SKU: "TEE", Quantity: 6}}})).ID
	}
	id, unwanted := newOrder(), newOrder()

	p := signedIn(t, server.URL, server.AdminKey)
	p.lookUp(id, "Pay by")
	tomorrow := time.Now().Add(24 * time.Hour).Format("2006-01-02T15:04")
	p.changeOrder("Edit", map[string]string{"reference": "R-9", "pay_by": tomorrow}, "Update: pay by")
	p.changeOrder("Cancel units", map[string]string{"units-0": "1"}, "Cancellation: 1 × TEE")
	p.changeOrder("Exchange", map[string]string{"for_sku": markup}, "Exchange: 1 × TEE, for "+markup)

	p.until("a pay_by that arrives before it has passed", func() bool {
		_, err := admin.UpdateOrder(ctx, id, client.OrderUpdate{PayBy: time.Now().Add(300 * time.Millisecond)})
		return err == nil
	})
	p.changeOrder("Revive as paid", map[string]string{"details": "bank-1"}, "Revival")
	p.changeOrder("Ship", map[string]string{"units-0": "2", "units-1": "0"}, "Shipment: 2 × TEE")
	p.changeOrder("Take back", map[string]string{"units-0": "1", "restock": "on"}, "Return: 1 × TEE, restocked")
	p.hasNoMarkup()
	p.fitsAPhone()
	p.photograph("order")
	want := client.OrderLine{SKU: "TEE", Name: "TEE", UnitPrice: "5.00", Quantity: 6, Cancelled: 2, Shipped: 2, Returned: 1}
	if order := must(admin.Order(ctx, id)); order.Items[0] != want || order.Reference != "R-9" {
		t.Errorf("the order is %+v", order)
	}

	p.lookUp(unwanted, unwanted)
	p.changeOrder("Return to cart", nil, "Cancelled")
	if lines := must(admin.Cart(ctx, "ann")).Items; len(lines) != 1 || lines[0].Quantity != 6 {
		t.Errorf("the cart has %+v", lines)
	}
}
