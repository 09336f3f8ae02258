package browser_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"cartq/pkg/client"
)

func TestAProductsLocations(t *testing.T) {
	t.Parallel()
	p, admin := console(t, "BOOT/42,Boot,80,50\n")
	ctx := t.Context()
	p.lookUp("BOOT/42", "all its stock is in one place")
	p.press(labelled("Add location BOOT/42"))
	p.enter("dialog [name=location]", "Osaka/1")
	p.enter("dialog [name=count]", "40")
	p.see("dialog .effect", "From 50 to 40 on hand")
	p.confirm("40 on hand at Osaka/1")

	must(admin.SetStock(ctx, "BOOT/42", client.StockCount{Location: markup, OnHand: 5}))
	p.see("[data-key=locations]", markup)
	p.hasNoMarkup()
	p.fitsAPhone()
	p.press(labelled("Restock BOOT/42"))
	p.choose("dialog select", markup)
	p.enter("dialog [name=delta]", "-6"+kb.Enter)
	p.see("dialog .error", "Only 5 can be taken away")
	p.enter("dialog [name=delta]", "2")
	p.confirm("+2, so 47 on hand")
	p.see(".results", "from 5 to 7")

	p.press(labelled("Set count Osaka/1"))
	p.typeKeys("0")
	p.see("dialog .effect", "From 47 to 7 on hand")
	p.confirm("0 on hand at Osaka/1")
	p.see(".results", "Count on hand at Osaka/1 from 40 to 0")
	p.photograph("console-locations")
	p.press(labelled("Remove Osaka/1"))
	p.lose("[data-key=locations]", "Osaka/1")
	if units := must(admin.Product(ctx, "BOOT/42")).Stock.Locations.Units(); !maps.Equal(units, map[string]int64{markup: 7}) {
		t.Errorf("the locations are %v", units)
	}
}

func TestAWebhookShowsItsErrorAndIsRewound(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	var taken atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if up.Load() {
			taken.Add(1)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(receiver.Close)
	p, admin := console(t, "MUG,Mug,14,3\n",
		"--webhook-url", receiver.URL, "--webhook-secret", "whsec_"+strings.Repeat("A", 32), "--webhook-types", "product_created")
	id := must(admin.Webhooks(t.Context()))[0].ID
	row := `[data-key="` + id + `"]`
	rewindTo := func(time string) {
		p.press(labelled("Rewind… " + id))
		p.choose("dialog [name=since]", time)
	}
	p.goTo("operations")
	p.see(row, "Failing")
	p.see("#status", receiver.URL+" is failing")
	p.see(row, "the receiver answered 502")
	p.lose(row+" [data-title=Lag]", "None")
	p.fitsAPhone()
	p.photograph("console-webhooks")

	rewindTo("2999-01-01T00:00")
	p.press(mainButton)
	p.see("dialog .notice", "skips events")
	p.confirm("goes on from Jan 1, 2999")
	p.see(row+" [data-title=Lag]", "None")

	up.Store(true)
	rewindTo("2001-01-01T00:00")
	p.confirm("goes on from Jan 1, 2001")
	p.until("the event to arrive", func() bool { return taken.Load() > 0 })
	p.see(row, "Working")
}
