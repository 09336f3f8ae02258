package main

import (
	"cmp"
	"context"
	"log/slog"

	"cartq/pkg/awsconf"
	"cartq/pkg/cluster"
	"cartq/pkg/dynamo"
	"cartq/pkg/kinesis"
	"cartq/pkg/web"
	"cartq/worker"
)

type workerCmd struct {
	Server serverFlags `embed:"" set:"port=8082"`
	backendClientFlags
	awsFlags
	statusFlags
}

func (c *workerCmd) Run(ctx context.Context, log *slog.Logger) error {
	inventory, err := c.connect(c.statusFlags, log)
	if err = cmp.Or(err, c.awsFlags.check(), c.statusFlags.check()); err != nil {
		return err
	}
	aws, err := awsconf.Load(ctx)
	if err != nil {
		return err
	}
	s, err := c.Server.listen(ctx, "worker", log)
	if err != nil {
		return err
	}
	instance := cluster.New(cluster.Config{Documents: dynamo.NewDocuments(aws, c.Prefix), Log: log, Metrics: s.metrics})
	streams := kinesis.NewConsumer(aws, c.Prefix, log)
	w := worker.New(worker.Config{
		Queue: streams, Statuses: dynamo.NewStatuses(aws, c.Prefix, c.StatusRetention), Backend: inventory,
		Cluster: instance, Tracer: s.tracing.tracer,
	})
	health := web.New(log)
	web.Health(health, func(ctx context.Context) error { return cmp.Or(streams.Ready(ctx), w.Ready(ctx)) })
	return s.run(ctx, health, instance.Run, w.Run, new(pacer).run)
}
