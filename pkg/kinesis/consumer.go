package kinesis

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
)

// Consumer is cart.Consumer. All the consumers of a prefix share its shards evenly.
type Consumer struct {
	cfg      aws.Config
	watchers map[cart.Lane]*watcher
}

// NewConsumer returns a worker's end of the queue.
func NewConsumer(cfg aws.Config, prefix string, log *slog.Logger) *Consumer {
	host, _ := os.Hostname() // only a hint for someone reading the lease table
	worker := host + "-" + rand.Text()[:8]
	c := &Consumer{cfg: cfg, watchers: map[cart.Lane]*watcher{}}
	for _, lane := range cart.Lanes {
		stream := StreamName(prefix, lane)
		c.watchers[lane] = newWatcher(cfg, stream, worker, log.With("stream", stream, "worker", worker))
	}
	return c
}

// Consume implements cart.Consumer. It waits out any outage. When ctx ends it
// writes its checkpoints and releases its leases, so that others take over at once.
//
// The context given to handle also ends when the shard's lease is lost. After a
// stop the lease is kept until handle returns, so that it can wind down.
func (c *Consumer) Consume(ctx context.Context, handle func(context.Context, cart.Delivery) error) error {
	lanes, ctx := errgroup.WithContext(ctx)
	for lane, watcher := range c.watchers {
		lanes.Go(func() error { return c.consume(ctx, lane, watcher, handle) })
	}
	return lanes.Wait()
}

// Ready reports whether both streams and their lease tables are being read. After
// a start, that is once the worker has paged through the idle time of the shards that it took.
func (c *Consumer) Ready(context.Context) error {
	var errs []error
	for _, watcher := range c.watchers {
		errs = append(errs, watcher.ready())
	}
	return errors.Join(errs...)
}

func (c *Consumer) consume(ctx context.Context, lane cart.Lane, watcher *watcher, handle func(context.Context, cart.Delivery) error) error {
	leases := &checkpointer{
		running: ctx, watcher: watcher,
		held: map[string]*heldLease{}, pausedUntil: map[string]time.Time{},
	}
	worker := newKCL(c.cfg, processor{lane: lane, handle: handle, leases: leases})
	if err := worker.Start(); err != nil {
		return err
	}
	watcher.run(ctx)
	worker.Shutdown()
	return nil
}
