package browser_test

import (
	"testing"

	"cartq/pkg/client"
)

func TestShop(t *testing.T) {
	t.Parallel()
	server, admin := serve(t, "--demo")
	const drop = `.product[data-key="DROP-RUNNER"]`
	p := open(t, server.URL)

	p.see(drop, "24 left")
	p.press(drop + " .add")
	p.see(drop+" .note", "Added to your cart")
	p.see("#lines", "Comet Runner")
	first := p.text("#lines time")
	p.until("the countdown to move", func() bool { return p.text("#lines time") != first })
	p.fitsAPhone()

	p.press(drop + " .add")
	p.see(drop+" .note", "limit per customer")

	p.press(drop + " .crowd")
	p.see(drop+" .note", "23 got a pair")
	p.see(drop, "All in carts")

	p.press("#order")
	p.see("#orders", "Awaiting payment")
	p.press("#orders .pay")
	p.see("#orders", "Paid")
	if stock := must(admin.Product(t.Context(), "DROP-RUNNER")).Stock; stock != (client.Stock{OnHand: 24, Held: 23, Paid: 1}) {
		t.Errorf("the stock is %+v", stock)
	}

	must(admin.PutProduct(t.Context(), "CAP", client.ProductUpdate{Name: markup}))
	p.see(`.product[data-key="CAP"] .name`, markup)
	p.hasNoMarkup()
}
