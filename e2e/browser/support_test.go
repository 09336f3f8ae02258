package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"cartq/pkg/client"
)

func TestSupportFindsAnOrderAndItsRefund(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "MUG,Mug,14,30\n")
	ctx := t.Context()
	order := func(userID string, change client.StatusChange) client.Order {
		hold(t, admin, userID, "MUG", 1)
		return must(admin.SetOrderStatus(ctx, must(admin.CreateOrder(ctx, client.Checkout{UserID: userID})).ID, change))
	}
	paid := order("bob", client.StatusChange{Status: client.Paid, Details: "pi_on_time"})
	late := order("ada", client.StatusChange{Status: client.Cancelled})
	if _, err := admin.SetOrderStatus(ctx, late.ID, client.StatusChange{Status: client.Paid, Details: "pi_too_late"}); client.Code(err) != "order_cancelled" {
		t.Fatal(err)
	}

	p.goTo("orders")
	p.see("#view .card:last-child", "pi_too_late\tIt came after the order was cancelled")
	p.photograph("console-orders")
	printed := strings.TrimSpace(p.text(fmt.Sprintf("tr[data-key=%q] td:first-child a", paid.ID)))
	p.choose(labelled("Status"), "paid")
	p.lose("#view .card:nth-of-type(1) td", "Cancelled")
	if file := p.download(labelled("Download CSV of the orders"), "orders.csv"); !strings.Contains(file, paid.ID) || strings.Contains(file, late.ID) {
		t.Errorf("the file is %q", file)
	}

	p.lookUp(printed+" ", paid.ID)
	p.lookUp(" pi_on_time", paid.ID)
	p.lookUp("pi_too_late", late.ID)
	p.see(".results", "Payments to refund")
	p.photograph("console-order")
}

func TestAMergedGuestIsLinked(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "MUG,Mug,14,3\n")
	hold(t, admin, "guest-7", "MUG", 1)
	must(admin.MergeCart(t.Context(), "ada", "guest-7"))
	p.lookUp("ada", "Earlier history, as a guest\nguest-7")
	p.photograph("console-user")
	p.press(".results .facts a")
	p.see(".results h2", "guest-7")
	p.see(".results", "Added to cart")
}

func TestHistoryIsFilteredAndPagedToItsEnd(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "MUG,Mug,14,0\n")
	hold(t, admin, "ada", "MUG", 1)
	for range 60 {
		must(admin.AdjustStock(t.Context(), "MUG", client.StockAdjustment{Delta: 1}))
	}
	p.lookUp("MUG", "Count on hand from 59 to 60")
	p.doubleClick(".pager button:last-child", doubleClickGaps[1])
	p.see(".pager", "Page 2")
	p.press(".pager button:last-child")
	p.see(".pager", "Page 3, the last")
	p.see(".results", "Product created")

	p.choose(labelled("Kind of event"), "Rejected requests")
	p.lose(".results", "Stock adjusted")
	p.see(".results", "Request rejected\nSold out")
}
