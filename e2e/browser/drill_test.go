package browser_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"cartq/localstack"
	"cartq/pkg/drill"
)

// watchDrillAndBlockItsBot is an operator's sale, on any deployment.
func watchDrillAndBlockItsBot(p *page, url, key string) {
	t := p.t
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan drill.Report, 1)
	go func() {
		// Stopping it early is an error, and still gives the report.
		report, _ := drill.Run(ctx, drill.Config{
			URL: url, AdminKey: key, Shoppers: 1200, Stock: 1000, Bots: 1, BotRate: 1800, Background: 2, Duration: 2 * time.Minute, Connections: 16,
		})
		ended <- report
	}()
	defer func() {
		stop()
		if report := <-ended; report.Bots.Requests == 0 {
			t.Errorf("the drill did not run: %+v", report)
		}
	}()

	const bot = `tr:has(.badge.bad)`
	p.see(bot, "Likely bot")
	p.see("tr:has(button[aria-label^=Unmark])", " of 1,000")
	p.until("successes in the chart", func() bool { return eval[bool](p, `!!document.querySelector(".plot .green").getAttribute("d")`) })
	p.fitsAPhone()
	source := strings.TrimSpace(p.text(bot + " a"))
	if !strings.HasSuffix(source, "-bot-1") {
		t.Fatalf("the sources pointed out are %q", source)
	}
	p.press(bot + " button")
	p.confirm("Blocked " + source)
	p.see(fmt.Sprintf("tr[data-key=%q]", source), "Blocked")
	p.until("the bot's refusals in the chart", func() bool { return eval[bool](p, `!!document.querySelector(".plot .grey").getAttribute("d")`) })
}

var lowThresholds = []string{"--bot-threshold", "20", "--hot-threshold", "10"}

func TestWatchADrillAndBlockItsBot(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, lowThresholds...)
	watchDrillAndBlockItsBot(signedIn(t, server.URL, server.AdminKey), server.URL, server.AdminKey)
}

func TestConsoleOnSplitRoles(t *testing.T) {
	t.Parallel()
	roles := must(localstack.StartRoles(t.Context(), localstack.RolesOptions{APIs: 2, APIFlags: lowThresholds}))
	t.Cleanup(func() { _ = roles.Stop() })
	p := signedIn(t, roles.APIs[0].URL, roles.AdminKey)

	// Cookies ignore ports, so this is the same session on another instance.
	p.visit(roles.APIs[1].URL + "/console/")
	p.see(".instances", "2 API · 1 worker · 1 backend")
	watchDrillAndBlockItsBot(p, roles.APIs[0].URL, roles.AdminKey)

	must(kinesis.NewFromConfig(roles.Endpoints.Config()).PutRecord(t.Context(), &kinesis.PutRecordInput{
		StreamName: new(roles.Prefix + "-normal"), PartitionKey: new("any"), Data: []byte(markup),
	}))
	p.goTo("operations")
	p.see("td", "Unreadable")
	p.press("[aria-label^=Inspect]")
	p.see("dialog pre", markup)
	p.confirm("Discarded")
	p.see("#view", "Nothing is parked")

	p.goTo("live")
	p.see(".instances", "1 backend")
	roles.Backends[0].Kill()
	p.see(".instances", "backend not answering")
}
