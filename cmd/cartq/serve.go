package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"cartq/api"
	"cartq/api/results"
	"cartq/pkg/cluster"
	"cartq/pkg/sqlite"
	"cartq/storedproc/httpapi"
	"cartq/storedproc/inventory"
	sqlitestore "cartq/storedproc/store/sqlite"
	"cartq/worker"
)

type serveCmd struct {
	Server serverFlags `embed:"" set:"port=8080"`
	Data   string      `default:"./data" help:"The data folder, made if it is missing. Keys that are not given are made and kept there."`
	Demo   bool        `help:"Add a made-up catalogue and a demo shop at /shop. Only on loopback."`
	apiFlags
	backendFlags
	statusFlags
}

func (c *serveCmd) Run(ctx context.Context, log *slog.Logger) (err error) {
	err = cmp.Or(c.apiFlags.check(c.statusFlags), c.backendFlags.check(c.statusFlags), c.checkDemo())
	if err != nil {
		return err
	}
	// A stop during start-up waits for it: a half-done start is no failure to report.
	starting := context.WithoutCancel(ctx)
	db, err := sqlite.Open(starting, c.Data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := c.fill(c.Data, log); err != nil {
		return err
	}
	s, err := c.Server.listen(starting, "serve", log)
	if err != nil {
		return err
	}
	config, err := c.config(s)
	if err != nil {
		return err
	}

	var outcomes sqlite.Outcomes
	if c.databaseFlags == (databaseFlags{}) {
		store, err := sqlitestore.Open(starting, db)
		if err != nil {
			return err
		}
		config.Store, config.Documents, config.Instance, outcomes = store, sqlite.NewDocuments(db), "serve", store
	} else {
		database, openErr := c.open(starting, &config)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, database.Close()) }()
	}
	statuses, err := sqlite.NewStatuses(starting, db, c.StatusRetention, outcomes)
	if err != nil {
		return err
	}
	return c.runRoles(ctx, s, db, statuses, config)
}

// runRoles joins the three roles by direct calls.
func (c *serveCmd) runRoles(ctx context.Context, s *server, db *sqlite.DB, statuses *sqlite.Statuses, config inventory.Config) error {
	instance := cluster.New(cluster.Config{Documents: sqlite.NewDocuments(db), Alone: true, Log: s.log, Metrics: s.metrics})
	queue := sqlite.NewQueue(statuses.Pending())

	var front *api.Server
	config.Reopen = func(_ context.Context, skus []string) { front.Reopen(skus) }
	backend := inventory.New(config)
	shop, err := c.newDemo(s)
	if err != nil {
		return err
	}
	front, handler := c.newAPI(s, api.Config{
		Statuses: statuses, Queue: queue, Results: results.InProcess(statuses.MayExist), Cluster: instance,
		Backend: backend, Inventory: httpapi.Routes(backend, s.log),
		Ready: func(ctx context.Context) error { return cmp.Or(backend.Ready(ctx), shop.ready()) },
	})
	w := worker.New(worker.Config{
		Queue: queue, Statuses: statuses, Backend: backend, Cluster: instance, Notify: front.Notify, Tracer: s.tracing.tracer,
	})
	upkeep := func(ctx context.Context) error { return db.Run(ctx, statuses, s.log) }
	return s.run(ctx, shop.wrap(handler), instance.Run, front.Run, w.Run, backend.Run, upkeep, shop.seed, paceCollector)
}
