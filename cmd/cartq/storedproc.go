package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"cartq/pkg/backend"
	"cartq/pkg/postgres"
	"cartq/pkg/sqldocs"
	"cartq/storedproc/capacity"
	"cartq/storedproc/httpapi"
	"cartq/storedproc/inventory"
	"cartq/storedproc/procedure"
	"cartq/storedproc/rules"
	"cartq/storedproc/store/cassandra"
	postgresstore "cartq/storedproc/store/postgres"
)

// databaseFlags say where the stock is kept.
type databaseFlags struct {
	Database  string `placeholder:"URL" help:"The inventory's database, as postgres://user:password@host/name, or cassandra:// or scylla:// with a keyspace. List a standby or more nodes after a comma: host1,host2. With --procedure also mysql:// or sqlserver://."`
	Procedure string `placeholder:"NAME" help:"Reserve with this stored procedure of the shop's own, instead of cartq's inventory."`
}

// open gives config the database's adapters. It does not connect. An error
// in closing them is of no interest: a failover leaves broken connections behind.
// alone says that no other process will be making tables at the same time.
func (f *databaseFlags) open(ctx context.Context, config *inventory.Config, alone bool) (io.Closer, error) {
	switch {
	case f.Database == "":
		return nil, errors.New("--database is required: the URL of the database that keeps the stock")
	case f.Procedure != "":
		store, err := procedure.Open(ctx, f.Database, f.Procedure, config.Log)
		if err != nil {
			return nil, err
		}
		config.Procedure, config.Documents, config.Migrate = store, store.Documents(), store.Migrate
		return store, nil
	case cassandra.IsURL(f.Database):
		store, err := cassandra.Open(cassandra.Config{
			URL: f.Database, OutcomeRetention: config.Retention.Outcomes, EventRetention: config.Retention.Events,
		})
		if err != nil {
			return nil, err
		}
		if config.Store, config.Documents, config.Migrate = store, store.Documents(), store.Connect; alone {
			config.Migrate = store.Setup
		}
		return store, nil
	}
	return f.openPostgres(config)
}

// openPostgres is open for cartq's own inventory.
func (f *databaseFlags) openPostgres(config *inventory.Config) (*postgres.DB, error) {
	if !isPostgres(f.Database) {
		return nil, errors.New("--database must be a postgres:// URL, or a cassandra:// or scylla:// one; other databases need --procedure")
	}
	db, err := postgres.Open(f.Database, postgresstore.NoticeRestore)
	if err != nil {
		return nil, err
	}
	store := postgresstore.New(db)
	config.Store, config.Documents = store, sqldocs.New(db, sqldocs.Postgres)
	// The queue's tables too, so that `setup` prepares a database for either way to run.
	config.Migrate = inTurn(store.Migrate, func(ctx context.Context) error { return postgres.MigrateStore(ctx, db) })
	return db, nil
}

func isPostgres(url string) bool {
	return strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
}

// backendFlags are those of `storedproc` and `serve`.
type backendFlags struct {
	databaseFlags
	webhookFlags
	CartHold             time.Duration `default:"30m" help:"How long a cart holds its units, unless the product says otherwise."`
	PaymentWindow        time.Duration `default:"30m" help:"How long an order may stay unpaid, unless it says otherwise."`
	MaxTransactions      int           `default:"16" help:"The cap on concurrent database transactions, over all backend instances. On SQLite and Cassandra up to eight checkouts or changes to orders share one."`
	MaxRequestsPerSecond int           `default:"0" help:"The cap on storefront requests that reach the database, over all backend instances. 0 is none."`
	OutcomeRetention     time.Duration `default:"48h" help:"How long outcomes and answers to idempotency keys are kept. It must outlast --status-retention."`
	EventRetention       time.Duration `default:"720h" help:"How long the event log is kept."`
	OrderRetention       time.Duration `default:"87600h" help:"How long an order is kept after it was shipped, delivered or cancelled."`
}

func (f *backendFlags) check(statuses statusFlags) error {
	return cmp.Or(
		statuses.check(),
		f.parse(f.Procedure),
		checkBetween("--cart-hold", f.CartHold, time.Millisecond, rules.MaxHoldSeconds*time.Second),
		checkBetween("--payment-window", f.PaymentWindow, time.Millisecond, rules.MaxPaymentWindow),
		checkBetween("--max-transactions", f.MaxTransactions, 1, capacity.MaxTransactions),
		checkBetween("--max-requests-per-second", f.MaxRequestsPerSecond, 0, capacity.MaxRequestsPerSecond),
		checkBetween("--outcome-retention, which must outlast --status-retention,", f.OutcomeRetention, statuses.StatusRetention, maxRetention),
		checkBetween("--event-retention", f.EventRetention, time.Second, maxRetention),
		checkBetween("--order-retention", f.OrderRetention, time.Second, maxRetention),
	)
}

// config is the backend's settings, still without adapters.
func (f *backendFlags) config(s *server) (inventory.Config, error) {
	host, err := os.Hostname()
	return inventory.Config{
		Instance:   host + " " + s.listener.Addr().String(),
		Caps:       capacity.Caps{MaxTransactions: f.MaxTransactions, MaxRequestsPerSecond: f.MaxRequestsPerSecond},
		Defaults:   rules.Defaults{Hold: f.CartHold, PaymentWindow: f.PaymentWindow},
		Retention:  inventory.Retention{Outcomes: f.OutcomeRetention, Events: f.EventRetention, Orders: f.OrderRetention},
		Webhooks:   f.webhooks,
		AwaitDrain: s.draining.Wait,
		Log:        s.log, Metrics: s.metrics,
	}, err
}

type storedprocCmd struct {
	Server serverFlags `embed:"" set:"port=8081"`
	backendKey
	backendFlags
	statusFlags
}

func (c *storedprocCmd) Run(ctx context.Context, log *slog.Logger) error {
	if err := cmp.Or(c.BackendKey.require(backendKeyName), c.backendFlags.check(c.statusFlags)); err != nil {
		return err
	}
	s, err := c.Server.listen(ctx, "storedproc", log)
	if err != nil {
		return err
	}
	config, err := c.config(s)
	if err != nil {
		return err
	}
	database, err := c.open(ctx, &config, false)
	if err != nil {
		return err
	}
	defer database.Close()
	config.Reopen = backend.NameReopened
	stock := inventory.New(config)
	handler := backend.Spread(httpapi.Handler(stock, c.BackendKey.set(), log), stock)
	return s.run(ctx, backend.Serve(handler, s.tracing.tracer), stock.Run, new(pacer).run)
}
