// Package drill puts load on a cartq server. [Run] rehearses a whole sale;
// [Load], [Sender] and [Tally] are its parts, which the benchmark shares.
package drill

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// The bounds of a drill.
const (
	maxShoppers    = 10_000_000
	maxBots        = 100
	maxRate        = 100_000
	maxConnections = 10_000
	maxDuration    = time.Hour
)

const (
	// botConnections lets a bot keep its pace while its requests wait in the queue.
	botConnections   = 32
	progressInterval = 250 * time.Millisecond
)

// Config describes a sale.
type Config struct {
	URL, AdminKey string
	// TLS, if set, replaces the system's roots for an https URL.
	TLS *tls.Config
	// Shoppers arrive evenly over Duration. Each asks for one of Stock units.
	Shoppers, Stock int
	Duration        time.Duration
	// Bots ask for the same product, each from one source under ever new user
	// IDs, BotRate times a minute.
	Bots, BotRate int
	// Background is requests a second for other products, which never sell out.
	Background int
	// Connections bounds the shoppers in flight, and likewise the background.
	Connections int
	// Progress, if set, is told a few times a second how the shoppers are doing.
	Progress func(shoppers Summary)
}

func (c Config) check() error {
	if c.Duration <= 0 || c.Duration > maxDuration {
		return cart.Invalid("duration must be above zero and at most %s, not %s", maxDuration, c.Duration)
	}
	return cmp.Or(
		cart.CheckRange("shoppers", int64(c.Shoppers), 1, maxShoppers),
		cart.CheckRange("stock", int64(c.Stock), 0, maxShoppers),
		cart.CheckRange("bots", int64(c.Bots), 0, maxBots),
		cart.CheckRange("bot rate", int64(c.BotRate), int64(min(c.Bots, 1)), maxRate),
		cart.CheckRange("background", int64(c.Background), 0, maxRate),
		cart.CheckRange("connections", int64(c.Connections), 1, maxConnections),
	)
}

// Run rehearses a sale on products of its own, and removes them afterwards. If
// ctx ends first it stops the traffic, and still checks, reports and clears up.
// With an error the report is filled if the sale itself was checked.
func Run(ctx context.Context, config Config) (Report, error) {
	return onShelf(ctx, config, func(sender *Sender, shelf *shelf) (Report, error) {
		sale := rehearse(ctx, config, sender, shelf)
		drop, err := shelf.admin.Product(context.WithoutCancel(ctx), shelf.drop())
		if err != nil {
			return Report{}, fmt.Errorf("read the stock after the sale: %w", err)
		}
		sale.check(drop.Stock)
		return sale, nil
	})
}

// onShelf connects, and keeps the drill's products in the catalogue while drill runs.
func onShelf[R any](ctx context.Context, config Config, drill func(*Sender, *shelf) (R, error)) (report R, err error) {
	if err := config.check(); err != nil {
		return report, err
	}
	sender, err := NewSender(config.URL, strings.TrimSpace(config.AdminKey), config.TLS)
	if err != nil {
		return report, err
	}
	defer sender.Close()
	// No proxy, so that these calls go where the sender's do.
	admin, err := client.New(client.Config{URL: config.URL, Key: config.AdminKey, Transport: &http.Transport{TLSClientConfig: config.TLS}})
	if err != nil {
		return report, err
	}
	defer admin.Close()
	if err := admin.Ready(ctx); err != nil {
		return report, fmt.Errorf("the server is not ready: %w", err)
	}

	shelf := &shelf{admin: admin, prefix: "drill-" + RandomName()[:6]}
	defer func() { err = errors.Join(err, shelf.clear(context.WithoutCancel(ctx))) }()
	if err := shelf.fill(ctx, config); err != nil {
		return report, fmt.Errorf("create the drill's products: %w", err)
	}
	return drill(sender, shelf)
}

func rehearse(ctx context.Context, config Config, sender *Sender, shelf *shelf) Report {
	var (
		shoppers, bots, background Tally
		traffic                    sync.WaitGroup
	)
	send := func(tally *Tally, load Load, shopper func(n int) Shopper) {
		load.Duration = config.Duration
		traffic.Go(func() {
			load.Run(ctx, tally, func(ctx context.Context, n int) Outcome { return sender.Add(ctx, shopper(n)) })
		})
	}
	report := Report{SKU: shelf.drop(), Stock: config.Stock}
	start := time.Now()
	arrivals := Load{Connections: config.Connections, Count: config.Shoppers, Rate: float64(config.Shoppers) / config.Duration.Seconds()}
	send(&shoppers, arrivals, func(int) Shopper { return shelf.shopper(report.SKU) })
	for i := range config.Bots {
		source := fmt.Sprintf("%s-bot-%d", shelf.prefix, i+1)
		report.BotSources = append(report.BotSources, source)
		send(&bots, Load{Connections: botConnections, Rate: float64(config.BotRate) / 60}, func(int) Shopper {
			bot := shelf.shopper(report.SKU)
			bot.Source = source
			return bot
		})
	}
	if config.Background > 0 {
		load := Load{Connections: config.Connections, Rate: float64(config.Background)}
		send(&background, load, func(n int) Shopper { return shelf.shopper(shelf.ordinary(n)) })
	}
	waitWithProgress(&traffic, func() {
		if config.Progress != nil {
			config.Progress(shoppers.Summary())
		}
	})

	report.Seconds, report.Interrupted = time.Since(start).Round(time.Millisecond).Seconds(), ctx.Err() != nil
	report.Shoppers, report.Bots, report.Background = shoppers.Summary(), bots.Summary(), background.Summary()
	if err := sender.Err(); err != nil {
		report.FirstError = err.Error()
	}
	return report
}

func waitWithProgress(group *sync.WaitGroup, progress func()) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	for ticks := time.Tick(progressInterval); ; {
		select {
		case <-ticks:
			progress()
		case <-done:
			progress()
			return
		}
	}
}
