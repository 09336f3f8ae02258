package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"cartq/pkg/client"
)

func signedIn(t *testing.T, url, key string) *page {
	p := open(t, url+"/console")
	p.enter("#key", key+kb.Enter)
	p.see("nav", "Live")
	return p
}

// console starts a server with some rows of sku,name,unit_price,on_hand, and signs in to it.
func console(t *testing.T, products string, flags ...string) (*page, *client.Client) {
	server, admin := serve(t, flags...)
	stock(t, admin, products)
	return signedIn(t, server.URL, server.AdminKey), admin
}

func stock(t *testing.T, admin *client.Client, products string) {
	if products != "" {
		must(admin.Import(t.Context(), strings.NewReader("sku,name,unit_price,on_hand\n"+products), client.ImportOptions{}))
	}
}

func hold(t *testing.T, admin *client.Client, userID, sku string, quantity int64) client.Result {
	return must(admin.Add(t.Context(), client.Basket{UserID: userID, Items: []client.Item{{SKU: sku, Quantity: quantity}}}))
}

// labelled picks a control by what a screen reader calls it.
func labelled(label string) string { return fmt.Sprintf("[aria-label=%q]", label) }

func (p *page) goTo(name string) {
	p.t.Helper()
	p.press(fmt.Sprintf(`nav a[href="#/%s"]`, name))
	p.see(fmt.Sprintf(`nav a[href="#/%s"][aria-current]`, name), "")
}

// lookUp searches, and waits for the new results to show something.
func (p *page) lookUp(text, shows string) {
	p.t.Helper()
	p.goTo("lookup")
	p.see("#view", "Or follow a link below")
	p.enter("#search input", text+kb.Enter)
	p.see(".results", shows)
}

// mainButton is the open dialog's.
const mainButton = "dialog .tools button:last-child"

// confirm answers the open dialog, and waits for what the console then says.
func (p *page) confirm(said string) {
	p.t.Helper()
	p.press(mainButton)
	p.see("#toasts", said)
	p.lose("dialog", "")
}

func TestSignInAndOut(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	p := open(t, server.URL+"/console/#/operations")
	p.hasFocus("#key")
	p.enter("#key", server.StorefrontKey+kb.Enter)
	p.see("#sign-in-error", "not an admin key")
	p.enter("#key", server.AdminKey+kb.Enter)
	p.see("#view", "Nothing is parked")
	if readable := eval[string](p, `document.cookie + document.querySelector("#key").value`); readable != "" {
		t.Errorf("a script can read %q", readable)
	}
	p.press(".card > header .tools button")
	p.see("#view", "everything adds up")

	p.press("#sign-out")
	p.see("#sign-in", "Admin key")
	run(p, "reload", chromedp.Reload())
	p.see("#sign-in", "Admin key")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "")
	ctx := t.Context()
	// A browser would resolve this SKU if it were in a path.
	const sku = ".."
	must(admin.PutProduct(ctx, sku, client.ProductUpdate{Name: markup, UnitPrice: "5"}))
	must(admin.SetStock(ctx, sku, client.StockCount{OnHand: 9, Reason: markup}))
	must(admin.MarkHot(ctx, sku))
	request := hold(t, admin, markup, sku, 1)
	order := must(admin.CreateOrder(ctx, client.Checkout{UserID: markup, Reference: "R-1"}))
	must(admin.Block(ctx, markup, 0, markup))

	isText := func(selector string) {
		t.Helper()
		p.see(selector, markup)
		p.hasNoMarkup()
		p.fitsAPhone()
	}
	isText(`tr[data-key=".."]`)
	for _, name := range []string{"products", "orders", "sources", "lookup"} {
		p.goTo(name)
		isText("td")
	}
	for _, search := range []struct{ text, shows string }{
		{sku, "Stock counted"}, {request.ID, "What it did"}, {order.ID, "Pay by"}, {markup, "The cart is empty"},
	} {
		p.lookUp(search.text, search.shows)
		isText(".results")
	}
	p.enter("#sign-out", "/nobody"+kb.Enter) // the slash leads to the search box
	p.see(".results", "Nothing was found")
}
