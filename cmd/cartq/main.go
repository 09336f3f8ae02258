// Command cartq puts a queue in front of a shop's inventory, so that add-to-cart
// survives a flash sale. This package is flags and wiring, and the only place
// that picks adapters.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Serve      serveCmd      `cmd:"" group:"Servers" help:"Run all three roles in one process, on embedded storage. Needs nothing installed."`
	API        apiCmd        `cmd:"" group:"Servers" help:"Run the API alone, on DynamoDB and Kinesis."`
	Worker     workerCmd     `cmd:"" group:"Servers" help:"Run the workers of both Kinesis streams."`
	Storedproc storedprocCmd `cmd:"" group:"Servers" help:"Run the inventory backend, on a database."`

	Import importCmd `cmd:"" group:"Clients of a running server" help:"Create and update products and stock from a CSV file."`
	Export exportCmd `cmd:"" group:"Clients of a running server" help:"Write the catalogue or the orders as CSV."`
	Audit  auditCmd  `cmd:"" group:"Clients of a running server" help:"Recompute the stock counters from carts and orders, and report any difference."`
	Draw   drawCmd   `cmd:"" group:"Clients of a running server" help:"Check a draw."`
	Drill  drillCmd  `cmd:"" group:"Clients of a running server" help:"Rehearse a sale on throwaway products."`

	Setup   setupCmd   `cmd:"" group:"Upkeep" help:"Create what is missing of the tables, streams and schema. Safe to repeat."`
	Backup  backupCmd  `cmd:"" group:"Upkeep" help:"Copy the data folder of \"cartq serve\", running or not."`
	Version versionCmd `cmd:"" group:"Upkeep" help:"Print the version."`

	LogLevel  slog.Level `default:"info" help:"The least level that is logged: debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"The form of log lines, on standard error: text or json."`
}

func newParser(cli *commands) *kong.Kong {
	return kong.Must(cli,
		kong.Name("cartq"),
		kong.Description("cartq puts a queue in front of a shop's inventory, so that add-to-cart survives a flash sale.\n\n"+
			"Every flag has a variable: --payment-window is CARTQ_PAYMENT_WINDOW. To try it: cartq serve --demo"),
		kong.DefaultEnvars("CARTQ"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
}

func main() {
	var cli commands
	parser := newParser(&cli)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(cli.logger()); err != nil {
		fmt.Fprintln(os.Stderr, "cartq:", err)
		os.Exit(1)
	}
}

func (c *commands) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
