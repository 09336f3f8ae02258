package browser_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"cartq/pkg/client"
)

func TestEditAProduct(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "MUG,Mug,14,3\n")
	ctx := t.Context()
	must(admin.PutProduct(ctx, "MUG", client.ProductUpdate{PerUserLimit: client.Set[int64](2)}))
	p.lookUp("MUG", "Limit per user")

	p.press(labelled("Edit MUG"))
	must(admin.PutProduct(ctx, "MUG", client.ProductUpdate{Name: "A colleague’s mug"}))
	p.enter("dialog [name=unit_price]", "cheap"+kb.Enter)
	p.see("dialog .error", "The price")
	p.enter("dialog [name=unit_price]", "12.5")
	p.enter("dialog [name=per_user_limit]", kb.Delete)
	p.choose("dialog [name=sale_starts_at]", "2099-03-04T10:00")
	p.see("dialog", "Sale starts (Asia/Tokyo)")
	p.photograph("console-edit")
	p.fitsAPhone()
	p.confirm("Saved A colleague’s mug")
	if mug := must(admin.Product(ctx, "MUG")); mug.UnitPrice != "12.50" || mug.PerUserLimit != 0 || !mug.SaleStartsAt.Equal(time.Date(2099, 3, 4, 1, 0, 0, 0, time.UTC)) {
		t.Errorf("the product is %+v", mug)
	}
	p.see(".results .warn", "Not on sale: its sale starts Mar 4, 2099, 10:00:00 GMT+9")
	p.see(".results", "Price from 14.00 to 12.50\nLimit per user from 2 to none")
	p.photograph("console-product")

	p.press(labelled("Edit MUG"))
	p.press(labelled("Clear sale starts"))
	p.enter("dialog [name=withdrawn]", " ")
	p.press(mainButton)
	p.see(".results .warn", "Not on sale: it is withdrawn")
	if mug := must(admin.Product(ctx, "MUG")); !mug.SaleStartsAt.IsZero() {
		t.Errorf("the product is %+v", mug)
	}
	p.goTo("products")
	p.see(`tr[data-key="MUG"]`, "Not on sale")
}

func TestFindAndDownloadProducts(t *testing.T) {
	t.Parallel()
	p, _ := console(t, "MUG-1,Enamel Mug,14,3\nTEE-9,Футболка,20,5\nSHOE-7,白いスニーカー,90,1\n")
	p.lookUp("  NAMEL\u3000", "MUG-1")
	p.lookUp("футБОЛ", "TEE-9")
	p.goTo("products")
	p.see("#view", "Enamel Mug")
	p.photograph("console-products")
	p.enter(labelled("Part of a name or SKU"), " oe-7 ")
	p.lose("#view", "Enamel Mug")
	p.see("#view", "白いスニーカー")
	if file := p.download(labelled("Download CSV of the catalogue"), "catalogue.csv"); !strings.Contains(file, "TEE-9,Футболка") {
		t.Errorf("the file is %q", file)
	}
}

func TestCheckFixAndImport(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "MUG,Mug,14,3\n")
	hold(t, admin, "ada", "MUG", 3)
	p.goTo("products")
	path, saved := filepath.Join(t.TempDir(), "products.csv"), time.Now().Add(-time.Hour)
	save := func(price string) {
		saved = saved.Add(time.Minute) // a browser tells by the time, which it may have only to the second
		check(t, os.WriteFile(path, []byte("sku,name,unit_price,on_hand\nMUG,Mug,12,1\nBOOT,Boot,"+price+",5\n"), 0o600))
		check(t, os.Chtimes(path, saved, saved))
	}
	choose := func() { run(p, "choose the file", chromedp.SetUploadFiles("input[type=file]", []string{path})) }
	const form, checkOnly = "form.stack", "form.stack .tools button"

	save("cheap")
	choose()
	p.press(checkOnly)
	p.see(form, "ine 3")
	save("80")
	p.press(checkOnly)
	p.see(form, `"products.csv" has changed since you chose it`)
	choose()
	p.press(checkOnly)
	p.see(form, "Checked 2 rows: 1 new, 1 changed")
	p.see(form+" .changes", "Price\t14.00\t12.00")
	p.see(form+" .warn", "would release 2 of the 3 units")
	p.expect(`(scrollTo(0, 9999), true)`)
	p.photograph("console-import")
	p.fitsAPhone()

	p.doubleClick(form+" .primary", doubleClickGaps[1])
	p.see(form, "Imported 2 rows: 1 new, 1 changed")
	p.see(`tr[data-key="BOOT"]`, "5 of 5")
}
