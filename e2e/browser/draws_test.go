package browser_test

import (
	"fmt"
	"testing"
	"time"

	"cartq/pkg/client"
)

func TestDrawsInTheConsole(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "SHOE-9,Shoe,80,1\nSHOE-10,Shoe,80,0\n")
	ctx := t.Context()
	p.goTo("draws")
	p.see("#view", "There is no draw")
	p.press("#view .primary")
	p.enter("dialog [name=id]", "<b>drop</b>")
	p.expect(`(document.querySelector("dialog [name=skus]").value = " SHOE-9\n\nSHOE-10 ", document.querySelector("dialog [name=draws_at]").value = "2099-01-02T10:00")`)
	p.photograph("console-new-draw")
	p.confirm("Made the draw")
	p.see("#view", "Secret until it is drawn")
	made := must(admin.Draw(ctx, "<b>drop</b>"))
	if len(made.SKUs) != 2 || !made.DrawsAt.Equal(time.Date(2099, 1, 2, 1, 0, 0, 0, time.UTC)) {
		t.Fatalf("the draw is %+v", made)
	}

	// With its time in the past it is a waiting list, so the test knows the order.
	made.DrawsAt = made.OpensAt
	must(admin.PutDraw(ctx, made.ID, made.DrawSettings))
	for i, source := range []string{"farm", "farm", "phone-1", "phone-2"} {
		must(admin.EnterDraw(ctx, made.ID, client.NewEntry{UserID: fmt.Sprint("user-", i), Source: source, SKUs: made.SKUs}))
	}
	p.see(`tr[data-key^="user-0"]`, "Won")
	p.see("#view", must(admin.Draw(ctx, made.ID)).Seed)
	p.photograph("console-draw")
	p.press(labelled("Disqualify source farm"))
	p.enter("dialog [name=reason]", "a reseller")
	p.confirm("Disqualified 2 entries")
	p.see(`tr[data-key^="user-2"]`, "Won")
	p.see(`tr[data-key="farm"]`, "Disqualified")
	p.expect(`(s => (s.value = "waiting", s.dispatchEvent(new Event("change"))))(document.querySelector("#view select"))`)
	p.lose(`tr[data-key^="user-2"]`, "")
	p.see(`tr[data-key^="user-3"]`, "Waiting")
	p.hasNoMarkup()
	p.onPhone()
	p.fitsAPhone()
	p.onDesktop()

	p.press("#view .tools button")
	p.enter("dialog [name=hold_seconds]", "90")
	p.confirm("Saved")
	p.see("#view", "90 s")
	p.press("#view .danger")
	p.press("dialog .danger")
	p.see("#view .facts", "Ended")
}

func TestTheDrawInTheShop(t *testing.T) {
	t.Parallel()
	server, admin := serve(t, "--demo")
	ctx, p := t.Context(), open(t, server.URL)
	p.see("#draw", "No draw is under way")
	p.press("#draw .start")
	p.see("#draw .countdown", "Drawn in 0:")
	p.press("#draw .sizes button")
	p.see("#draw", "You are in, for US 9")
	p.see("#draw", "11 entered")
	p.photograph("shop-draw")

	// A waiting list with no stock takes its place, so that the test need not wait for luck.
	draw := must(admin.EndDraw(ctx, must(admin.Product(ctx, "DRAW-HIGH-9")).DrawID))
	must(admin.SetStock(ctx, "DRAW-HIGH-9", client.StockCount{}))
	must(admin.PutDraw(ctx, "list", client.DrawSettings{SKUs: draw.SKUs, OpensAt: draw.OpensAt, DrawsAt: draw.OpensAt}))
	must(admin.EnterDraw(ctx, "list", client.NewEntry{UserID: "first", SKUs: draw.SKUs[:1]}))
	p.see("#draw", "you can still join the line")
	p.press("#draw .sizes button")
	p.see("#draw", "You are number 2 in line")
	must(admin.SetStock(ctx, "DRAW-HIGH-9", client.StockCount{OnHand: 2}))
	p.see("#draw", "You won US 9. It is in your cart")
	p.see("#lines", "Nebula High")
}
