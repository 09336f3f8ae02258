package browser_test

import (
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"cartq/pkg/client"
)

func TestStockDialogs(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "BOOT/42,Boot,80,50\n")
	ctx := t.Context()
	hold(t, admin, "ada", "BOOT/42", 3)
	p.lookUp("BOOT/42", "On hand")

	for i, gap := range doubleClickGaps {
		count := []string{"48", "33"}[i]
		p.doubleClick(labelled("Set count BOOT/42"), gap)
		p.hasFocus("dialog [name=count]")
		p.typeKeys(count)
		p.see("dialog .effect", " to "+count+" on hand")
		p.confirm("Boot: " + count + " on hand")
		p.see(".results", "to "+count)
	}
	p.see(".results", "Count on hand from 50 to 48")

	p.press(labelled("Set count BOOT/42"))
	p.typeKeys("2")
	p.see("dialog .effect", "takes 1 unit out of shoppers’ carts")
	must(admin.AdjustStock(ctx, "BOOT/42", client.StockAdjustment{Delta: -3}))
	p.enter("dialog [name=count]", "20"+kb.Enter)
	p.see("dialog .error", "The stock went from 33 to 30 meanwhile")
	p.photograph("console-count")
	p.confirm("Boot: 20 on hand")

	p.press(labelled("Restock BOOT/42"))
	p.typeKeys("-21" + kb.Enter)
	p.see("dialog .error", "Only 20 can be taken away")
	p.enter("dialog [name=delta]", "7")
	p.lose("dialog .error", "")
	p.doubleClick("dialog .primary", doubleClickGaps[1])
	p.see("#toasts", "+7, so 27 on hand")
	if stock := must(admin.Product(ctx, "BOOT/42")).Stock; stock.OnHand != 27 {
		t.Errorf("the stock is %+v", stock)
	}

	p.press(labelled("Restock BOOT/42"))
	p.see("dialog", "Units to add")
	p.expect("(history.back(), true)")
	p.lose("dialog", "")
}

func TestAFailureOutlivesItsDialog(t *testing.T) {
	t.Parallel()
	server, admin := serve(t)
	stock(t, admin, "MUG,Mug,14,3\n")
	p := signedIn(t, server.URL, server.AdminKey)
	p.goTo("products")
	p.press(labelled("Restock MUG"))
	check(t, server.Signal(syscall.SIGSTOP))
	p.typeKeys("-5" + kb.Enter)
	p.see("dialog", "Close")
	run(p, "press Escape", chromedp.KeyEvent(kb.Escape))
	p.lose("dialog", "")
	check(t, server.Signal(syscall.SIGCONT))
	p.see(".toast.bad", "Restock Mug: Only 3 can be taken away")
	p.press(".toast button")
	p.lose(".toast", "")
}

func TestCaps(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "", "--max-transactions", "16")
	const row = `[data-key="max_transactions"]`
	capIs := func(want int64) {
		t.Helper()
		if capacity := must(admin.Capacity(t.Context())); capacity.MaxTransactions != want {
			t.Errorf("the capacity is %+v", capacity)
		}
	}
	p.goTo("operations")
	p.doubleClick(labelled("Change transactions at once"), doubleClickGaps[0])
	p.typeKeys("99999" + kb.Enter)
	p.see("dialog .error", "The cap must be")
	p.typeKeys(kb.Escape)
	p.press(labelled("Change transactions at once"))
	p.typeKeys("8")
	p.confirm("Transactions at once: 8.")
	capIs(8)
	p.see(row, "Default\n16")
	p.photograph("console-operations")
	p.press(labelled("Reset transactions at once"))
	p.confirm("Transactions at once: 16.")
	capIs(16)
	p.lose(row, "Reset")
}
