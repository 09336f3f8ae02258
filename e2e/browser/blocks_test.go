package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"cartq/pkg/client"
)

func TestBlocks(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "MUG,Mug,14,3\n", "--auto-block", "10m")
	ctx := t.Context()
	blocks := func() []client.Block { return must(client.Collect(admin.Blocks(ctx))) }
	for _, source := range []string{"203.0.113.1", "203.0.113.2", "203.0.113.3"} {
		must(admin.Block(ctx, source, 0, ""))
	}
	p.goTo("sources")

	for i, source := range []string{"203.0.113.1", "203.0.113.2"} {
		p.doubleClick(labelled("Unblock "+source), doubleClickGaps[i])
		p.see("#toasts", "Unblocked "+source+". Automatic blocking leaves it alone until")
		p.see(".exemptions", source)
	}
	if left := blocks(); len(left) != 1 {
		t.Fatalf("two double clicks left %+v", left)
	}

	block := func(source string) {
		t.Helper()
		p.press(".card > header .tools button")
		p.typeKeys(source + kb.Enter)
	}
	block(" 203.0.113.3 ")
	p.see("dialog .warn", "203.0.113.3 is already blocked until it is unblocked")
	for _, many := range []string{"198.51.100.*", "198.51.100.1-99", "2001:db8::/32", "198.51.100.0/24"} {
		p.enter("dialog [name=source]", many+kb.Enter)
		p.see("dialog .warn", "never a range or a pattern, and no request has come from “"+many)
	}
	p.photograph("console-sources")
	if left := blocks(); len(left) != 1 || !left[0].ExpiresAt.IsZero() {
		t.Errorf("before any was confirmed, the blocks are %+v", left)
	}
	p.confirm("this may stop nothing")

	// A shop may send a whole network as the source.
	must(admin.Add(ctx, client.Basket{UserID: "ada", Source: "192.0.2.0/24", Items: []client.Item{{SKU: "MUG", Quantity: 1}}}))
	block("192.0.2.0/24")
	p.see("#toasts", "Blocked 192.0.2.0/24 until")
}

func TestMarkingAnUnknownSKUHot(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "MUG,Mug,14,3\n")
	mark := func(sku string) {
		t.Helper()
		p.press(".card > header .tools button")
		p.typeKeys(sku + kb.Enter)
	}
	mark("mug")
	p.see("dialog .warn", "No product has the SKU “mug”. Did you mean MUG?")
	if marks := must(client.Collect(admin.HotProducts(t.Context()))); len(marks) > 0 {
		t.Errorf("before it was confirmed, the marks are %+v", marks)
	}
	p.confirm("The mark does nothing until")
	p.see(`tr[data-key="mug"]`, "No such product")
	p.pauseAfterClick()
	mark(" MUG ")
	p.see("#toasts", "MUG is hot.")
}
