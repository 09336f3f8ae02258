package browser_test

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"cartq/pkg/drill"
)

func tile(title string) string { return ".tile" + labelled(title) }

// startDrill runs a drill until the function that it returns is called.
func startDrill(t *testing.T, config drill.Config) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan drill.Report, 1)
	config.Duration = 2 * time.Minute
	go func() {
		// Stopping it early is an error, and still gives the report.
		report, _ := drill.Run(ctx, config)
		ended <- report
	}()
	return func() {
		cancel()
		if report := <-ended; report.Shoppers.Requests == 0 {
			t.Errorf("the drill did not run: %+v", report)
		}
	}
}

var lowThresholds = []string{"--bot-threshold", "20", "--hot-threshold", "10"}

// watchDrillAndBlockItsBot is an operator's sale, on a deployment with lowThresholds.
func watchDrillAndBlockItsBot(p *page, url, key string) {
	defer startDrill(p.t, drill.Config{URL: url, AdminKey: key, Shoppers: 1200, Stock: 1000, Bots: 1, BotRate: 1800, Background: 2, Connections: 16})()
	const bot = `tr:has(.badge.bad)`
	p.see(bot, "Likely bot")
	p.see("tr:has(button[aria-label^=Unmark])", " of 1,000")
	p.see(tile("Added to carts")+" strong", "%")
	p.fitsAPhone()
	source := strings.TrimSpace(p.text(bot + " a"))
	if !strings.HasSuffix(source, "-bot-1") {
		p.t.Fatalf("the sources pointed out are %q", source)
	}
	p.press(bot + " button")
	p.confirm("Blocked " + source)
	p.see(fmt.Sprintf("tr[data-key=%q]", source), "Blocked")
	p.expect(`document.querySelector(".plot .grey").getAttribute("d")`) // its refusals
}

func TestWatchADrillAndBlockItsBot(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, lowThresholds...)
	watchDrillAndBlockItsBot(signedIn(t, server.URL, server.AdminKey), server.URL, server.AdminKey)
}

func TestLiveAtTheCap(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, "--max-requests-per-second", "10", "--request-timeout", "2s")
	p := signedIn(t, server.URL, server.AdminKey)
	defer startDrill(t, drill.Config{URL: server.URL, AdminKey: server.AdminKey, Shoppers: 6000, Stock: 6000, Connections: 100})()
	p.see("#status", "at its cap of 10 requests a second")
	p.see("#status.bad", "% of requests")
	p.see(tile("Backend load")+" .bad", "At cap")
	p.see(tile("Added to carts")+" .bad", "%")
	p.photograph("console-at-cap")
	p.onPhone()
	p.photograph("console-at-cap-phone")
}

func TestLiveAgreesWithADrillThatTimesOut(t *testing.T) {
	t.Parallel()
	server, admin := serve(t, "--request-timeout", "1s")
	p := signedIn(t, server.URL, server.AdminKey)
	for _, lane := range []string{"hot", "normal"} {
		p.press(labelled("Pause the " + lane + " lane"))
		p.confirm("Paused the " + lane + " lane")
		p.see("#status.bad", "The "+lane+" lane is paused.")
	}
	report := must(drill.Run(t.Context(), drill.Config{
		URL: server.URL, AdminKey: server.AdminKey, Shoppers: 300, Stock: 300, Duration: time.Second, Connections: 300,
	}))
	p.see(".legend", fmt.Sprintf("Timed out\n%d", report.Shoppers.Outcomes[drill.TimedOut]))
	p.see(tile("Added to carts")+" .bad", "0%")
	p.see(tile("Time to a result")+" .warn strong", " s")
	var counted int64
	for _, second := range must(admin.Live(t.Context())).Seconds {
		counted += second.TimedOut
	}
	if counted != 300 {
		t.Errorf("Live counts %d timeouts, and the drill %v", counted, report.Shoppers.Outcomes)
	}

	p.press(labelled("Resume the hot lane"))
	p.lose("#status", "hot lane is paused")
	p.goTo("products")
	p.see("#status", "The normal lane is paused.")
}

func TestASilentServerAndItsRestart(t *testing.T) {
	t.Parallel()
	server, admin := serve(t)
	hold(t, admin, "ada", "MUG", 1)
	p := signedIn(t, server.URL, server.AdminKey)
	p.see("#status.good", "All is well")

	// Without timeouts, only the silence itself can tell the page.
	p.expect(`AbortSignal.timeout = () => new AbortController().signal`)
	check(t, server.Signal(syscall.SIGSTOP))
	p.see("#status.bad", "The server is not answering")
	server.Kill()
	check(t, server.Start(t.Context()))
	p.see("#status.good", "All is well")
	p.see("#view", "No request has ended since this server started")
}
