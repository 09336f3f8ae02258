package drill

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/client"
)

func TestDrillOnARealServer(t *testing.T) {
	server, err := localstack.StartServe(t.Context(), localstack.ServeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	admin, err := client.New(client.Config{URL: server.URL, Key: server.AdminKey})
	if err != nil {
		t.Fatal(err)
	}
	sale := Config{
		URL: server.URL, AdminKey: server.AdminKey,
		Shoppers: 200, Stock: 30, Bots: 2, BotRate: 1200, Background: 40, Duration: 500 * time.Millisecond, Connections: 64,
	}
	run := func(ctx context.Context, t *testing.T, config Config) (Report, error) {
		t.Helper()
		report, runErr := Run(ctx, config)
		if left, err := client.Collect(admin.Products(t.Context(), "")); err != nil || len(left) > 0 {
			t.Errorf("products are left: %v, %v", left, err)
		}
		if audit, err := admin.Audit(t.Context()); err != nil || !audit.OK {
			t.Errorf("audit: %+v, %v", audit, err)
		}
		return report, runErr
	}

	t.Run("compares a draw with first come, first served", func(t *testing.T) {
		report, err := RunDraw(t.Context(), sale, 100)
		if err != nil || !report.OK || report.FirstCome.BotsWon+report.FirstCome.ShoppersWon != 30 || report.Draw.BotsWon+report.Draw.ShoppersWon != 30 {
			t.Fatalf("got %+v, %v", report, err)
		}
		if report.Late == 0 && report.Draw.BotsWon > 6 {
			t.Errorf("two sources won %d units with their six picks", report.Draw.BotsWon)
		}
		if left, err := client.Collect(admin.Products(t.Context(), "")); err != nil || len(left) > 0 {
			t.Errorf("products are left: %v, %v", left, err)
		}
	})

	t.Run("sells the stock exactly, over https", func(t *testing.T) {
		target, _ := url.Parse(server.URL)
		front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
		defer front.Close()
		config := sale
		config.URL, config.TLS = front.URL, front.Client().Transport.(*http.Transport).TLSClientConfig
		got, err := run(t.Context(), t, config)
		if err != nil || !got.OK || got.Sold != 30 || got.Held != 30 || got.Interrupted {
			t.Errorf("got %v\n%s", err, got)
		}
		if got.Shoppers.Requests != 200 || got.Bots.Requests != 20 || got.Background.Outcomes[Succeeded] != 20 {
			t.Errorf("the traffic is not what was asked for:\n%s", got)
		}
	})

	t.Run("clears up when interrupted", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		config := sale
		config.Shoppers, config.Duration = 6000, time.Minute
		config.Progress = func(shoppers Summary) {
			if shoppers.Requests > 0 {
				interrupt()
			}
		}
		if got, err := run(ctx, t, config); err != nil || !got.OK || !got.Interrupted || got.Held == 0 {
			t.Errorf("got %v\n%s", err, got)
		}
	})

	t.Run("names a wrong key, and nothing else", func(t *testing.T) {
		config := sale
		config.AdminKey = "wrong"
		if _, err := run(t.Context(), t, config); client.Code(err) != "unauthorized" || strings.Contains(err.Error(), "are left") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("names a bad setting", func(t *testing.T) {
		for field, spoil := range map[string]func(*Config){
			"shoppers":    func(c *Config) { c.Shoppers = 0 },
			"stock":       func(c *Config) { c.Stock = -1 },
			"bot rate":    func(c *Config) { c.BotRate = 0 },
			"duration":    func(c *Config) { c.Duration = 48 * time.Hour },
			"connections": func(c *Config) { c.Connections = 0 },
		} {
			config := sale
			spoil(&config)
			if _, err := Run(t.Context(), config); err == nil || !strings.HasPrefix(err.Error(), field) {
				t.Errorf("bad %s gave %v", field, err)
			}
		}
	})
}

func TestCheckCatchesFalseAnswers(t *testing.T) {
	for name, test := range map[string]struct {
		told  map[Outcome]int
		stock client.Stock
		want  string
	}{
		"sold out":        {map[Outcome]int{Succeeded: 10, SoldOut: 5}, client.Stock{Held: 10}, "Nothing was oversold"},
		"answer lost":     {map[Outcome]int{Succeeded: 9, Unknown: 2}, client.Stock{Held: 10}, "Nothing was oversold"},
		"oversold":        {map[Outcome]int{Succeeded: 11}, client.Stock{Held: 11}, "FAILED: oversold"},
		"told, not held":  {map[Outcome]int{Succeeded: 10}, client.Stock{Held: 9, Available: 1}, "but carts hold 9"},
		"held, not told":  {map[Outcome]int{Succeeded: 9, TimedOut: 1}, client.Stock{Held: 10}, "but carts hold 10"},
		"refused wrongly": {map[Outcome]int{Succeeded: 8, SoldOutEarly: 1}, client.Stock{Held: 8, Available: 2}, "but 2 units are left"},
	} {
		report := Report{Stock: 10, Shoppers: Summary{Outcomes: test.told}}
		report.check(test.stock)
		if !strings.Contains(report.String(), test.want) || report.OK != (test.want == "Nothing was oversold") {
			t.Errorf("%s: want %q in\n%s", name, test.want, report)
		}
	}
}
