package browser_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/jackc/pgx/v5"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func signedIn(t *testing.T, url, key string) *page {
	p := open(t, url+"/console")
	p.enter("#key", key+kb.Enter)
	p.see("nav", "Live")
	return p
}

func (p *page) goTo(name string) {
	p.t.Helper()
	p.press(fmt.Sprintf(`nav a[href="#/%s"]`, name))
	p.see(fmt.Sprintf(`nav a[href="#/%s"][aria-current]`, name), "")
}

func (p *page) lookUp(text string) {
	p.t.Helper()
	p.enter("#search input", text+kb.Enter)
}

// confirm answers the open dialog, and waits for what the console then says.
func (p *page) confirm(said string) {
	p.t.Helper()
	p.press("dialog .tools button:last-child")
	p.see("#toasts", said)
	p.until("the dialog to close", func() bool { return p.text("dialog") == "" })
}

func TestSignInAndOut(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	p := open(t, server.URL+"/console/#/operations")
	p.until("the key's field to take the focus", func() bool { return eval[bool](p, `document.activeElement.id === "key"`) })
	p.enter("#key", server.StorefrontKey+kb.Enter)
	p.see("#sign-in-error", "not an admin key")
	p.enter("#key", server.AdminKey+kb.Enter)
	p.see("#view", "Nothing is parked")
	if readable := eval[string](p, `document.cookie + document.querySelector("#key").value`); readable != "" {
		t.Errorf("a script can read %q", readable)
	}

	p.goTo("live")
	p.see("#view", "No requests in the last two minutes")
	server.Kill()
	p.see("#offline", "not answering")
	if err := server.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.until("the page to recover", func() bool { return p.text(".notice.bad") == "" })

	p.press("#sign-out")
	p.see("#sign-in", "Admin key")
	run(p, "reload", chromedp.Reload())
	p.see("#sign-in", "Admin key")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	server, admin := serve(t)
	ctx := t.Context()
	// A browser would resolve this SKU if it were in a path.
	const sku = ".."
	must(admin.PutProduct(ctx, sku, client.ProductUpdate{Name: markup, UnitPrice: "5"}))
	must(admin.SetStock(ctx, sku, client.StockCount{OnHand: 9, Reason: markup}))
	must(admin.MarkHot(ctx, sku))
	request := must(admin.Add(ctx, client.Basket{UserID: markup, Source: markup, Items: []client.Item{{SKU: sku, Quantity: 1}}}))
	order := must(admin.CreateOrder(ctx, client.Checkout{UserID: markup, Reference: "R-1"}))
	must(admin.Block(ctx, markup, 0, markup))

	p := signedIn(t, server.URL, server.AdminKey)
	check := func(selector string) {
		t.Helper()
		p.see(selector, markup)
		p.hasNoMarkup()
		p.fitsAPhone()
	}
	check(`tr[data-key=".."]`)
	for _, name := range []string{"products", "sources", "lookup"} {
		p.goTo(name)
		check("td")
	}
	for _, search := range []struct{ text, shows string }{
		{sku, "Stock counted"}, {request.ID, "What it did"}, {order.ID, "Pay by"}, {"R-1", "Orders with this reference"}, {markup, "The cart is empty"},
	} {
		p.lookUp(search.text)
		p.see(".results", search.shows)
		check(".results")
	}
	p.enter("#sign-out", "/nobody"+kb.Enter) // the slash leads to the search box
	p.see(".results", "Nothing was found")
}

func TestOperatorsActions(t *testing.T) {
	t.Parallel()
	server, admin := serve(t)
	ctx := t.Context()
	p := signedIn(t, server.URL, server.AdminKey)

	p.press(`[aria-label="Pause the hot lane"]`)
	p.confirm("Paused the hot lane")
	if paused := must(admin.Capacity(ctx)).PausedLanes; !slices.Equal(paused, []cart.Lane{cart.Hot}) {
		t.Errorf("the paused lanes are %v", paused)
	}
	p.press(`[aria-label="Resume the hot lane"]`)
	p.see("#toasts", "Resumed")

	p.goTo("products")
	p.see("#view", "The catalogue is empty")
	upload := func(csv, button, shows string) {
		t.Helper()
		path := filepath.Join(t.TempDir(), "products.csv")
		if err := os.WriteFile(path, []byte(csv), 0o600); err != nil {
			t.Fatal(err)
		}
		run(p, "choose a file", chromedp.SetUploadFiles("input[type=file]", []string{path}))
		p.press("form.stack " + button)
		p.see("form.stack", shows)
	}
	const boots = "sku,name,unit_price,on_hand\nBOOT/42,Boot,80,5\n"
	upload(boots+"SHOE,Shoe,cheap,1\n", ".primary", "ine 3")
	upload(boots, "button", "Checked 1 row: 1 new")
	upload(boots, ".primary", "Imported 1 row: 1 new")

	p.press(`[aria-label="Restock BOOT/42"]`)
	p.enter("dialog [name=delta]", "-6"+kb.Enter)
	p.see("dialog .error", "only 5")
	p.enter("dialog [name=delta]", "7")
	p.confirm("+7")
	p.see(`tr[data-key="BOOT/42"]`, "12 of 12")
	p.press(`[aria-label="Mark hot BOOT/42"]`)
	p.see(`[aria-label="Unmark BOOT/42"]`, "Unmark")

	p.goTo("operations")
	p.press(`[aria-label="Change requests a second"]`)
	p.enter("dialog [name=cap]", "250")
	p.confirm("Changed the cap")
	if capacity := must(admin.Capacity(ctx)); capacity.MaxRequestsPerSecond != 250 || len(capacity.PausedLanes) != 0 {
		t.Errorf("the capacity is %+v", capacity)
	}
	p.press(".card > header .tools button")
	p.see("#view", "everything adds up")
}

func TestConsoleWithAShopsOwnProcedure(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	postgres := must(localstack.StartPostgres(ctx))
	t.Cleanup(func() { _ = postgres.Stop() })
	url := must(postgres.NewDatabase(ctx))
	db := must(pgx.Connect(ctx, url))
	defer db.Close(ctx)
	must(db.Exec(ctx, `CREATE PROCEDURE add_to_cart(u text, s text, q integer, INOUT result integer) LANGUAGE sql AS 'SELECT 0'`))
	server, admin := serve(t, "--database", url, "--procedure", "add_to_cart")
	must(admin.MarkHot(ctx, "BOOT"))
	request := must(admin.Add(ctx, client.Basket{UserID: "ada", Items: []client.Item{{SKU: "BOOT", Quantity: 1}}}))

	p := signedIn(t, server.URL, server.AdminKey)
	check := func(selector, text string) {
		t.Helper()
		p.see(selector, text)
		if trouble := p.text(".notice.bad"); trouble != "" {
			t.Errorf("the page reports: %s", trouble)
		}
	}
	check(`tr[data-key="BOOT"]`, "Not known")
	p.goTo("products")
	check("#view", "own procedure")
	p.lookUp(request.ID)
	check(".results", "Succeeded")
	p.lookUp("BOOT")
	check(".results", "own procedure")
}
