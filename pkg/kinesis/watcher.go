package kinesis

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"cartq/pkg/pause"
)

// snapshotInterval is most of the gap when a shard changes hands. Each snapshot is
// one ListShards and one Scan, however many shards there are.
const snapshotInterval = 500 * time.Millisecond

// watcher keeps a worker's snapshot of one stream up to date.
type watcher struct {
	client         *kinesis.Client
	table          leaseTable
	stream, worker string
	log            *slog.Logger

	mu       sync.Mutex // guards the fields below
	snapshot *snapshot
	// snapshotErr is nil if the latest snapshot worked.
	snapshotErr error
	// readErr is the latest failure to read a shard, unless a read has worked since.
	readErr     error
	readFailed  time.Time
	throttledAt time.Time
	// reached has the shards that were read up to a record or their tip. It is nil once
	// the worker has caught up, which it has to do only once.
	reached map[string]bool
}

func newWatcher(cfg aws.Config, stream, worker string, log *slog.Logger) *watcher {
	return &watcher{
		client: kinesis.NewFromConfig(cfg), table: newLeaseTable(cfg, stream), stream: stream, worker: worker, log: log,
		snapshot: &snapshot{}, snapshotErr: errNotStarted, reached: map[string]bool{},
	}
}

var (
	errNotStarted = errors.New("not consuming yet")
	errCatchingUp = errors.New("a shard has no reader yet, or is still being read up to the present")
)

// run takes snapshots, and asks for a share of the shards, until ctx ends. It waits out
// any failure, a stream or table that is not there yet included.
func (w *watcher) run(ctx context.Context) {
	for {
		next, err := w.look(ctx)
		if ctx.Err() != nil {
			return
		}
		w.report(next, err)
		if err == nil {
			w.askFor(ctx, next)
		}
		if pause.For(ctx, snapshotInterval/2+pause.Jitter(snapshotInterval/2)) != nil {
			return
		}
	}
}

func (w *watcher) look(ctx context.Context) (*snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, leaseDuration)
	defer cancel()
	var shards []types.Shard
	// A later page is asked for by its token alone.
	for input := (&kinesis.ListShardsInput{StreamName: &w.stream}); input != nil; {
		page, err := w.client.ListShards(ctx, input)
		if err != nil {
			return nil, err
		}
		if shards, input = append(shards, page.Shards...), nil; page.NextToken != nil {
			input = &kinesis.ListShardsInput{NextToken: page.NextToken}
		}
	}
	began := time.Now()
	leases, err := w.table.scan(ctx)
	if err != nil {
		return nil, err
	}
	return w.latest().next(shards, leases, began, time.Now()), nil
}

func (w *watcher) askFor(ctx context.Context, view *snapshot) {
	wanted, found := view.toAskFor(w.worker)
	if !found {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, leaseCallTimeout)
	defer cancel()
	// After a failure the next snapshot decides afresh.
	if w.table.askFor(ctx, wanted, w.worker) == nil {
		w.log.Info("asked for a shard", "shard", wanted.ShardID, "from", wanted.AssignedTo)
	}
}

// report logs only changes, as a failure repeats twice a second.
func (w *watcher) report(next *snapshot, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch failing := w.snapshotErr != nil && !errors.Is(w.snapshotErr, errNotStarted); {
	case err != nil && !failing:
		w.log.Warn("cannot read the stream or its lease table, and will keep trying; has `cartq setup` been run?", "error", err)
	case err == nil && failing:
		w.log.Info("can read the stream and its lease table again")
	}
	if w.snapshotErr = err; err == nil {
		w.snapshot = next
	}
}

// reportRead notes how one of KCL's reads went.
func (w *watcher) reportRead(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if throttled(err) {
		w.throttledAt = time.Now()
	} else if w.readErr = err; err != nil {
		w.log.Warn("could not read a shard", "error", err)
		w.readFailed = time.Now()
	}
}

func (w *watcher) readInterval() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.throttledAt) < throttledFor {
		return throttledReadInterval
	}
	return readInterval
}

func (w *watcher) reportReached(shard string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reached != nil {
		w.reached[shard] = true
	}
}

func (w *watcher) latest() *snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.snapshot
}

func (w *watcher) ready() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.snapshotErr
	// An old failure says nothing: the shard has gone to another worker.
	if err == nil && time.Since(w.readFailed) < leaseDuration {
		err = w.readErr
	}
	if err == nil && w.reached != nil {
		if w.snapshot.awaits(w.worker, w.reached) {
			err = errCatchingUp
		} else {
			w.reached = nil
		}
	}
	if err != nil {
		return fmt.Errorf("stream %s: %w", w.stream, err)
	}
	return nil
}
