package browser_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// shopper is a new visitor to the demo shop.
type shopper struct {
	*page
	id    string
	admin *client.Client
}

func card(sku string) string { return fmt.Sprintf(`.product[data-key=%q]`, sku) }

func (s *shopper) held() (units int64) {
	for _, line := range must(s.admin.Cart(s.t.Context(), s.id)).Items {
		units += line.Quantity
	}
	return units
}

func (s *shopper) orders() []client.Order {
	return must(client.Collect(s.admin.UserOrders(s.t.Context(), s.id)))
}

// order places an order for the shopper, behind the page's back.
func (s *shopper) order(payBy time.Time) client.Order {
	must(s.admin.Add(s.t.Context(), client.Basket{UserID: s.id, Items: []client.Item{{SKU: "TEE-M", Quantity: 1}}}))
	return must(s.admin.CreateOrder(s.t.Context(), client.Checkout{UserID: s.id, PayBy: payBy}))
}

// settle waits until no click is being worked on.
func (s *shopper) settle() { s.expect(`!document.querySelector("[aria-disabled]")`) }

func TestShop(t *testing.T) {
	t.Parallel()
	server, admin := serve(t, "--demo", "--request-timeout", "1m")
	for _, test := range []struct {
		name string
		shop func(*testing.T, *shopper)
	}{
		{"a double click acts once", doubleClicksInTheShop},
		{"a reload keeps the place in line", reloadInLine},
		{"from the keyboard", shopByKeyboard},
		{"on a phone", shopOnAPhone},
		{"what runs out is explained", timeRunsOut},
		{"messages last while they are true", messagesInTheShop},
		{"the drop", theDrop},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := open(t, server.URL)
			p.see(card("CAP"), "Five-Panel Cap")
			id := run(p, "learn the user ID", chromedp.Evaluate[string](`fetch("api/state").then(r => r.json()).then(s => s.cart.user_id)`, chromedp.EvalAwaitPromise))
			test.shop(t, &shopper{page: p, id: id, admin: admin})
		})
	}
}

func doubleClicksInTheShop(t *testing.T, s *shopper) {
	for round, gap := range doubleClickGaps {
		for _, sku := range []string{"TEE-M", "CAP"} {
			s.doubleClick(card(sku)+" .add", gap)
			s.see(card(sku)+" .note", "Added to your cart")
		}
		// The next line moves up under the pointer, and so do Pay and Cancel.
		s.doubleClick("#lines .remove", gap)
		s.see("#status", "Removed")
		s.settle()
		if held := s.held(); held != 1 {
			t.Fatalf("with %v between clicks, %d units are held", gap, held)
		}
		s.doubleClick("#order", gap)
		s.see("#status", "Your order is placed")
		s.settle()
		if orders := s.orders(); len(orders) != round+1 || orders[0].Status != client.Created {
			t.Fatalf("with %v between clicks, the orders are %+v", gap, orders)
		}
	}
	s.doubleClick("#orders .cancel", doubleClickGaps[1])
	s.see("#status", "cancelled")
	s.settle()
	if orders := s.orders(); orders[0].Status != client.Created {
		t.Errorf("both orders were cancelled: %+v", orders)
	}
}

func reloadInLine(t *testing.T, s *shopper) {
	pause := func(lanes ...cart.Lane) {
		must(s.admin.SetCapacity(t.Context(), client.CapacityUpdate{PausedLanes: client.Set(append([]cart.Lane{}, lanes...))}))
	}
	queued := func() (requests int) {
		for request, err := range s.admin.SourceRequests(t.Context(), "127.0.0.1") {
			if must(request, err).UserID == s.id {
				requests++
			}
		}
		return requests
	}
	pause(cart.Normal)
	s.press(card("CAP") + " .add")
	s.see(card("CAP")+" .note", "in line")
	run(s.page, "reload", chromedp.Reload())
	s.see(card("CAP")+" .note", "in line")
	s.press(card("CAP") + " .add")
	pause()
	s.see(card("CAP")+" .note", "Added to your cart")
	s.until("the request to be listed under the shopper's address", func() bool { return queued() > 0 })
	if requests, held := queued(), s.held(); requests != 1 || held != 1 {
		t.Errorf("%d requests hold %d units", requests, held)
	}
}

func shopByKeyboard(t *testing.T, s *shopper) {
	const announced = "#status[role=status]"
	s.press(card("CAP") + " .add")
	s.see(card("CAP")+" [role=status]", "Added to your cart")
	s.hasFocus(".add")
	s.press("#lines .more")
	s.see(announced, "You now have 2 × Five-Panel Cap")
	s.press("#lines .fewer")
	s.see(announced, "You now have 1 × Five-Panel Cap")
	s.hasFocus(".fewer")
	if held := s.held(); held != 1 {
		t.Errorf("%d units are held", held)
	}
	s.press("#lines .remove")
	s.see(announced, "Removed Five-Panel Cap")
	s.hasFocus("[aria-labelledby=cart-title]")

	s.press(card("TEE-M") + " .add")
	s.see("#lines", "Everyday Tee")
	s.press("#order")
	s.see(announced, "Your order is placed")
	s.hasFocus("#orders li")
	s.press("#orders .pay")
	s.see(announced, "You have paid $19.90")
	s.hasFocus("#orders li[data-status=paid]")
}

func shopOnAPhone(t *testing.T, s *shopper) {
	inView := func(selector string) {
		t.Helper()
		s.expect(`(r => r.height > 0 && r.top >= 0 && r.bottom <= innerHeight)(document.querySelector(%q).getBoundingClientRect())`, selector)
	}
	s.fitsAPhone()
	s.onPhone()
	s.doubleTap(card("TEE-M")+" .add", doubleClickGaps[1])
	inView("#next-order time")
	first := s.text("#next-order time")
	s.lose("#next-order time", first)
	s.photograph("shop-phone-cart")
	// Pay takes the very place of Place order.
	s.doubleTap("#next-order button", doubleClickGaps[1])
	s.see("#status", "Your order is placed")
	s.settle()
	inView("#next-payment time")
	inView("#next-payment button")
	s.photograph("shop-phone-order")
	if order := s.orders()[0]; order.Status != client.Created || order.Items[0].Quantity != 1 {
		t.Fatalf("the order is %+v", order)
	}
	s.doubleClick("#next-payment button", doubleClickGaps[0])
	s.see("#orders", "Paid")
}

func timeRunsOut(t *testing.T, s *shopper) {
	s.order(time.Time{})
	for range 5 {
		must(s.admin.SetOrderStatus(t.Context(), s.order(time.Time{}).ID, client.StatusChange{Status: client.Paid}))
	}
	s.order(time.Now().Add(3 * time.Second))
	must(s.admin.PutProduct(t.Context(), "TOTE", client.ProductUpdate{HoldSeconds: client.Set[int64](1)}))
	s.press(card("TOTE") + " .add")
	s.see("#lost", "Your hold on 1 × Canvas Tote ran out")
	s.see("#orders", "The time to pay ran out")
	s.lose(card("TOTE")+" .note", "Added")
	s.see("#orders li:first-child", "Awaiting payment") // the oldest of seven
	s.photograph("shop-lapsed")

	must(s.admin.PutProduct(t.Context(), "TOTE", client.ProductUpdate{HoldSeconds: client.Clear[int64]()}))
	s.press(card("TOTE") + " .add")
	s.see("#lines", "Canvas Tote")
	s.lose("#lost, #status", "Your hold")
}

func messagesInTheShop(t *testing.T, s *shopper) {
	ctx, mug := t.Context(), card("MUG")
	must(s.admin.Add(ctx, client.Basket{UserID: "rival", Items: []client.Item{{SKU: "MUG", Quantity: 3}}}))
	s.see(mug, "All in carts")
	s.press(mug + " .add")
	s.see(mug+" .note", "Some may come back")
	must(s.admin.EmptyCart(ctx, "rival"))
	s.see(mug, "3 left")
	if note := s.text(mug + " .note"); note != "\n" {
		t.Errorf("beside 3 mugs on sale, the note is %q", note)
	}

	must(s.admin.PutProduct(ctx, "MUG", client.ProductUpdate{Name: markup, SaleStartsAt: client.Set(time.Date(2099, 3, 4, 1, 0, 0, 0, time.UTC))}))
	s.see(mug+" .left", "On sale from Mar 4, 10:00")
	s.press(mug + " .add")
	s.see(mug+" .note", "On sale from Mar 4, 10:00")
	s.see(mug+" .name", markup)
	s.hasNoMarkup()
}

func theDrop(t *testing.T, s *shopper) {
	drop := card("DROP-RUNNER")
	s.see(drop, "24 left")
	s.press(drop + " .add")
	s.see("#lines", "Comet Runner")
	s.press(drop + " .crowd")
	s.see(drop+" .note", "23 got a pair")
	s.see(drop, "All in carts")
	s.press(drop + " .add")
	s.see(drop+" .note", "limit per customer")
	s.photograph("shop-drop")

	s.press("#order")
	s.press("#orders .pay")
	s.see("#orders", "Paid")
	if stock := must(s.admin.Product(t.Context(), "DROP-RUNNER")).Stock; stock.OnHand != 24 || stock.Held != 23 || stock.Paid != 1 {
		t.Errorf("the stock is %+v", stock)
	}
}
