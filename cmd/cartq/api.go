package main

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"net/http"
	"time"

	"cartq/api"
	"cartq/api/admission"
	"cartq/api/console"
	"cartq/api/results"
	"cartq/pkg/awsconf"
	"cartq/pkg/cluster"
	"cartq/pkg/dynamo"
	"cartq/pkg/kinesis"
)

// How `api` uses DynamoDB and Kinesis.
const (
	// statusPoll is how often the statuses that calls wait for are read. One read serves a hundred of them.
	statusPoll = 40 * time.Millisecond
	// awsBatches run at once, so that one slow reply does not hold up everybody.
	// More would only make the batches smaller.
	awsBatches = 4
	// recordSpacing keeps a busy lane's records few: a shard takes 1,000 a second, from
	// all APIs together. It adds 5 ms on average, and nothing to a lone request.
	recordSpacing = 10 * time.Millisecond
)

// apiFlags are those of `api` and `serve`.
type apiFlags struct {
	apiKeys
	RequestTimeout  time.Duration `default:"10s" help:"How long a request may wait in the queue before it times out."`
	UserRateLimit   int           `default:"120" help:"New requests a minute that one user may make. 0 is no limit."`
	HotThreshold    int           `default:"50" help:"Requests a second above which a product becomes hot. With 0 only an operator marks them."`
	BotThreshold    int           `default:"200" help:"Requests a minute above which a source is flagged. With 0 none is."`
	AutoBlock       time.Duration `default:"0s" help:"Block flagged sources for this long. With 0s they are only flagged."`
	MaxWaitingPolls int           `default:"20000" help:"Requests whose result may be waited for at once. More are answered with the current status."`
}

func (f *apiFlags) check(statuses statusFlags) error {
	return cmp.Or(
		statuses.check(),
		checkBetween("--request-timeout", f.RequestTimeout, time.Millisecond, min(time.Hour, statuses.StatusRetention)),
		checkBetween("--user-rate-limit", f.UserRateLimit, 0, math.MaxInt32),
		checkBetween("--hot-threshold", f.HotThreshold, 0, math.MaxInt32),
		checkBetween("--bot-threshold", f.BotThreshold, 0, math.MaxInt32),
		checkBetween("--auto-block", f.AutoBlock, 0, maxRetention),
		checkBetween("--max-waiting-polls", f.MaxWaitingPolls, 1, math.MaxInt32),
	)
}

// newAPI completes a config that has its adapters, and returns the API with its
// handler, console included.
func (f *apiFlags) newAPI(s *server, config api.Config) (*api.Server, http.Handler) {
	config.StorefrontKeys, config.AdminKeys = f.StorefrontKey.set(), f.AdminKey.set()
	config.RequestTimeout, config.MaxWaitingPolls, config.Tracer = f.RequestTimeout, f.MaxWaitingPolls, s.tracing.tracer
	config.Settings = admission.Settings{UserRateLimit: f.UserRateLimit, HotThreshold: f.HotThreshold, BotThreshold: f.BotThreshold, AutoBlock: f.AutoBlock}
	s.waitingCalls = f.MaxWaitingPolls
	front := api.New(config)
	return front, console.Handler(front.Handler(), f.AdminKey.all(), config.Cluster.Documents, s.log)
}

type apiCmd struct {
	Server serverFlags `embed:"" set:"port=8080"`
	apiFlags
	backendClientFlags
	awsFlags
	statusFlags
}

func (c *apiCmd) Run(ctx context.Context, log *slog.Logger) error {
	inventory, err := c.connect(c.statusFlags, log)
	err = cmp.Or(c.StorefrontKey.require(storefrontKeyName), c.AdminKey.require(adminKeyName), err, c.apiFlags.check(c.statusFlags), c.awsFlags.check())
	if err != nil {
		return err
	}
	aws, err := awsconf.Load(ctx)
	if err != nil {
		return err
	}
	s, err := c.Server.listen(ctx, "api", log)
	if err != nil {
		return err
	}
	instance := cluster.New(cluster.Config{Documents: dynamo.NewDocuments(aws, c.Prefix), Log: s.log, Metrics: s.metrics})
	statuses, streams := dynamo.NewStatuses(aws, c.Prefix, c.StatusRetention), kinesis.NewPublisher(aws, c.Prefix)
	streams.WorkersRead = instance.WorkersRead
	front, handler := c.newAPI(s, api.Config{
		Statuses: statuses, Queue: streams, Results: results.Polling(statuses, statusPoll, s.log), Cluster: instance,
		Backend: inventory, Inventory: inventory.Proxy(log), Ready: streams.Ready,
		ParallelBatches: awsBatches, BatchSpacing: recordSpacing,
	})
	inventory.Reopen = front.Reopen
	return s.run(ctx, handler, instance.Run, front.Run)
}
