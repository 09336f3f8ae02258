package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/draworder"
	"cartq/pkg/pause"
	"cartq/pkg/wire"
)

const (
	// Scripts have all asked before the first person has found the button.
	botBurst, reactionTime = 100 * time.Millisecond, 400 * time.Millisecond
	// closingMargin lets the last entries arrive before the draw.
	closingMargin = 2 * time.Second
	drawTimeout   = 2 * time.Minute
)

// DrawReport compares two ways of selling the same stock to the same crowd.
type DrawReport struct {
	DrawID      string `json:"draw_id"`
	Stock       int    `json:"stock"`
	Shoppers    int    `json:"shoppers"`
	BotAccounts int    `json:"bot_accounts"`
	BotSources  int    `json:"bot_sources"`
	FirstCome   Share  `json:"first_come"`
	Draw        Share  `json:"draw"`
	// Late counts the entries that reached the server after the draw.
	Late int `json:"late"`
	// OK says that the draw's order follows from its seed, and that its winners hold the units.
	OK bool `json:"ok"`
}

// Share is who got the units, and how their calls went.
type Share struct {
	BotsWon     int     `json:"bots_won"`
	ShoppersWon int     `json:"shoppers_won"`
	Bots        Summary `json:"bots"`
	Shoppers    Summary `json:"shoppers"`
}

// RunDraw sells config.Stock units first come, first served, and as many by a draw. Each
// time config.Bots sources ask once for each of botAccounts, and then the shoppers arrive.
// With an error the report is filled if the draw was drawn.
func RunDraw(ctx context.Context, config Config, botAccounts int) (DrawReport, error) {
	if err := cart.CheckRange("bot accounts", int64(botAccounts), 0, maxRate); err != nil {
		return DrawReport{}, err
	}
	config.Background, botAccounts = 0, botAccounts*min(config.Bots, 1)
	return onShelf(ctx, config, func(sender *Sender, shelf *shelf) (report DrawReport, err error) {
		c := crowd{config, botAccounts, shelf}
		firstCome := c.rush(ctx, shelf.drop(), sender.Add)
		firstCome.BotsWon, firstCome.ShoppersWon = firstCome.Bots.Outcomes[Succeeded], firstCome.Shoppers.Outcomes[Succeeded]

		id, now := shelf.prefix+"-draw", time.Now()
		if err := shelf.add(ctx, id, config.Stock); err != nil {
			return report, err
		}
		defer func() {
			if _, endErr := shelf.admin.EndDraw(context.WithoutCancel(ctx), id); client.Code(endErr) != "not_found" {
				err = errors.Join(err, endErr)
			}
		}()
		// It opened a while ago, in case the server's clock is behind.
		settings := client.DrawSettings{SKUs: []string{id}, OpensAt: now.Add(-time.Hour), DrawsAt: now.Add(reactionTime + config.Duration + closingMargin)}
		if _, err := shelf.admin.PutDraw(context.WithoutCancel(ctx), id, settings); err != nil {
			return report, fmt.Errorf("make the draw: %w", err)
		}
		entered := c.rush(ctx, id, func(ctx context.Context, shopper Shopper) Outcome { return sender.Enter(ctx, id, shopper) })
		drawn, err := AwaitDraw(ctx, shelf.admin, id)
		if err != nil {
			return report, err
		}
		report = DrawReport{
			DrawID: id, Stock: config.Stock, Shoppers: config.Shoppers, BotAccounts: botAccounts, BotSources: config.Bots, FirstCome: firstCome, Draw: entered,
		}
		err = c.check(ctx, drawn, &report)
		report.OK = err == nil
		return report, cmp.Or(err, sender.Err())
	})
}

// AwaitDraw waits until a draw is drawn.
func AwaitDraw(ctx context.Context, api *client.Client, id string) (d client.Draw, err error) {
	ctx, cancel := context.WithTimeout(ctx, drawTimeout)
	defer cancel()
	for d.Seed == "" && err == nil {
		if err = pause.For(ctx, pollPause); err == nil {
			d, err = api.Draw(ctx, id)
		}
	}
	if err != nil {
		return d, fmt.Errorf("wait for the draw: %w", err)
	}
	return d, nil
}

type crowd struct {
	Config
	botAccounts int
	shelf       *shelf
}

func (c crowd) botPrefix() string { return c.shelf.prefix + "-bot-" }

func (c crowd) rush(ctx context.Context, sku string, ask func(context.Context, Shopper) Outcome) Share {
	var bots, shoppers Tally
	var traffic sync.WaitGroup
	spread := func(count int, over time.Duration) Load {
		return Load{Connections: c.Connections, Count: count, Duration: over, Rate: float64(count) / over.Seconds()}
	}
	if c.botAccounts > 0 {
		traffic.Go(func() {
			spread(c.botAccounts, botBurst).Run(ctx, &bots, func(ctx context.Context, n int) Outcome {
				bot := c.shelf.shopper(sku)
				bot.Source = fmt.Sprint(c.botPrefix(), n%c.Bots+1)
				return ask(ctx, bot)
			})
		})
	}
	if pause.For(ctx, reactionTime) == nil {
		spread(c.Shoppers, c.Duration).Run(ctx, &shoppers, func(ctx context.Context, _ int) Outcome { return ask(ctx, c.shelf.shopper(sku)) })
	}
	traffic.Wait()
	return Share{Bots: bots.Summary(), Shoppers: shoppers.Summary()}
}

// check verifies the draw, and counts its winners.
func (c crowd) check(ctx context.Context, d client.Draw, report *DrawReport) error {
	api := c.shelf.admin
	verdict, err := draworder.Verify(d, api.DrawEntries(ctx, d.ID, ""), func(userID string) (client.Entry, error) { return api.Entry(ctx, d.ID, userID) })
	winners, winnersErr := client.Collect(api.DrawEntries(ctx, d.ID, wire.Won))
	product, productErr := api.Product(ctx, d.SKUs[0])
	for _, winner := range winners {
		if strings.HasPrefix(winner.Source, c.botPrefix()) {
			report.Draw.BotsWon++
		} else {
			report.Draw.ShoppersWon++
		}
	}
	report.Late = verdict.Late
	if err = cmp.Or(err, winnersErr, productErr); err == nil && (len(winners) != int(product.Stock.Held) || len(winners) > c.Stock) {
		err = fmt.Errorf("%d entries won, and carts hold %d of %d units", len(winners), product.Stock.Held, c.Stock)
	}
	return err
}

// String lays the report out for a terminal.
func (r DrawReport) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d units, %d shoppers, and %d bot accounts on %d sources.\n\n", r.Stock, r.Shoppers, r.BotAccounts, r.BotSources)
	line := func(name string, s Share) {
		fmt.Fprintf(&text, "%s: bots won %d (%.0f%%), shoppers %d.\n  bots' calls: %s\n  shoppers' calls: %s; p99 %.1f ms\n", name,
			s.BotsWon, 100*float64(s.BotsWon)/float64(max(1, s.BotsWon+s.ShoppersWon)), s.ShoppersWon, s.Bots, s.Shoppers, s.Shoppers.Latency.P99)
	}
	line("First come, first served", r.FirstCome)
	line("Draw", r.Draw)
	if r.Late > 0 {
		fmt.Fprintf(&text, "\n%d entries reached the server after the draw, and joined the back of the line.\n", r.Late)
	}
	if r.OK {
		fmt.Fprintf(&text, "\nDraw %s is verified: its order follows from its seed, and its winners hold the units.\n", r.DrawID)
	}
	return text.String()
}
