package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/schollz/progressbar/v3"

	"cartq/pkg/drill"
)

type drillCmd struct {
	remote
	Shoppers    int           `default:"2000" help:"Shoppers who each want one unit of the product on sale."`
	Stock       int           `default:"100" help:"Units on sale."`
	Duration    time.Duration `default:"10s" help:"The time over which the shoppers arrive."`
	Bots        int           `default:"1" help:"Bots that want the same product, each from one source."`
	BotRate     int           `default:"1800" help:"Requests a minute from each bot."`
	Background  int           `default:"20" help:"Requests a second for other products."`
	Connections int           `default:"512" help:"The most shoppers in flight at once."`
	Draw        bool          `help:"Sell the same stock to the same crowd twice, first come, first served and by a draw, and report the bots' share of each."`
	BotAccounts int           `default:"600" help:"With --draw: the accounts that the bots have in all. Each asks once, in the first 100 ms."`
	JSON        bool          `help:"Print the report as JSON."`
}

func (c *drillCmd) Run(ctx context.Context) error {
	key, err := c.adminKey()
	if err != nil {
		return err
	}
	config := drill.Config{
		URL: c.URL, AdminKey: key, Shoppers: c.Shoppers, Stock: c.Stock, Duration: c.Duration,
		Bots: c.Bots, BotRate: c.BotRate, Background: c.Background, Connections: c.Connections,
	}
	if c.Draw {
		report, err := drill.RunDraw(ctx, config, c.BotAccounts)
		if report.DrawID == "" {
			return c.advise(err)
		}
		return errors.Join(c.print(report), err)
	}
	bar := newProgressBar(max(1, c.Shoppers), progressbar.OptionSetWidth(30))
	// A bar fails only to draw, which is no reason to stop a drill.
	config.Progress = func(shoppers drill.Summary) {
		bar.Describe(fmt.Sprintf("%d sold to shoppers, p99 %.0f ms", shoppers.Outcomes[drill.Succeeded], shoppers.Latency.P99))
		_ = bar.Set(shoppers.Requests)
	}
	report, err := drill.Run(ctx, config)
	_ = bar.Finish()
	if report.SKU == "" {
		return c.advise(err)
	}
	return errors.Join(cmp.Or(c.print(report), drillVerdict(report)), err)
}

func (c *drillCmd) print(report fmt.Stringer) error {
	if !c.JSON {
		_, err := fmt.Print(report)
		return err
	}
	return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), report, json.Deterministic(true))
}

// drillVerdict makes the exit status say whether the drill ran whole and passed.
func drillVerdict(report drill.Report) error {
	switch {
	case !report.OK:
		return errors.New("the drill's check failed")
	case report.Interrupted:
		return errors.New("the drill was interrupted")
	case report.FirstError != "":
		return errors.New("some of the drill's calls got no answer")
	}
	return nil
}
