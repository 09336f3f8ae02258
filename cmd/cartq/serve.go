package main

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"cartq/api"
	"cartq/api/results"
	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/storedproc/httpapi"
	"cartq/storedproc/inventory"
	"cartq/storedproc/store/cassandra"
	"cartq/worker"
)

type serveCmd struct {
	Server serverFlags `embed:"" set:"port=8080"`
	Data   string      `default:"./data" help:"The data folder, made if it is missing. Keys that are not given are made and kept there. With a PostgreSQL --database and no --procedure it holds only those."`
	Demo   bool        `help:"Add a made-up catalogue and a demo shop at /shop. Only on loopback."`
	apiFlags
	backendFlags
	statusFlags
}

func (c *serveCmd) Run(ctx context.Context, log *slog.Logger) error {
	err := cmp.Or(c.apiFlags.check(c.statusFlags), c.backendFlags.check(c.statusFlags), c.checkDemo())
	if err != nil {
		return err
	}
	start := func() (*server, inventory.Config, error) {
		if err := c.fill(c.Data, log); err != nil {
			return nil, inventory.Config{}, err
		}
		s, err := c.Server.listen(context.WithoutCancel(ctx), "serve", log)
		if err != nil {
			return nil, inventory.Config{}, err
		}
		config, err := c.config(s)
		return s, config, err
	}
	if c.Database != "" && c.Procedure == "" && !cassandra.IsURL(c.Database) {
		return c.serveOnPostgres(ctx, start)
	}
	return c.serveFromFolder(ctx, start)
}

// queueing is where serve keeps its statuses, its queue and its shared documents.
type queueing struct {
	statuses  cart.Statuses
	mayExist  func(id string) bool // nil if only a read can tell
	publisher cart.Publisher
	consumer  cart.Consumer
	documents cart.Documents
	// spacing is the least time between two batches that a lane stores.
	spacing time.Duration
	pacer   pacer
	// alone says that no other instance shares them.
	alone bool
	// reopened, if set, tells the other instances of products whose units came back.
	reopened func(skus []string)
	tasks    []func(context.Context) error

	// runRoles sets these two before it runs anything.
	inventory.QueueSlots
	front *api.Server
}

// runRoles joins the three roles by direct calls.
func (c *serveCmd) runRoles(ctx context.Context, s *server, q *queueing, config inventory.Config) error {
	instance := cluster.New(cluster.Config{Documents: q.documents, Alone: q.alone, Log: s.log, Metrics: s.metrics})
	config.Reopen = func(_ context.Context, skus []string) {
		if q.front.Reopen(skus); q.reopened != nil {
			q.reopened(skus)
		}
	}
	backend := inventory.New(config)
	shop, err := c.newDemo(s)
	if err != nil {
		return err
	}
	front, handler := c.newAPI(s, api.Config{
		Statuses: q.statuses, Queue: q.publisher, Results: results.InProcess(q.mayExist), Cluster: instance,
		Backend: backend, Inventory: httpapi.Routes(backend, s.log), BatchSpacing: q.spacing,
		Ready: func(ctx context.Context) error { return cmp.Or(backend.Ready(ctx), shop.ready()) },
	})
	w := worker.New(worker.Config{
		Queue: q.consumer, Statuses: q.statuses, Backend: backend, Cluster: instance, Tracer: s.tracing.tracer,
		Notify: func(items []cart.StatusItem) {
			q.pacer.decided.Add(uint64(len(items)))
			front.Notify(items)
		},
	})
	q.QueueSlots, q.front = backend.QueueSlots(), front
	return s.run(ctx, shop.wrap(handler), append(q.tasks, instance.Run, front.Run, s.drains(w.Run), backend.Run, shop.seed, q.pacer.run)...)
}

// inTurn runs steps until one fails.
func inTurn(steps ...func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}
