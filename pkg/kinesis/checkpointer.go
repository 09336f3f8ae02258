package kinesis

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/vmware/vmware-go-kcl-v2/clientlibrary/checkpoint"
	"github.com/vmware/vmware-go-kcl-v2/clientlibrary/partition"

	"cartq/pkg/awsconf"
)

// pauseAfterRelease keeps a worker from a shard that it has just let go, or failed
// to take. KCL uses one call both to renew a lease and to take it, so without the
// pause a late renewal by the consumer that has ended would take the lease again.
const pauseAfterRelease = 250 * time.Millisecond

// checkpointer is KCL's view of the leases. KCL asks it about every shard many
// times a second, so it answers from the latest snapshot, and calls DynamoDB only
// to take, renew or release.
type checkpointer struct {
	// running ends when the worker is told to stop.
	running context.Context
	watcher *watcher

	mu          sync.Mutex // guards the maps, which are by shard ID
	held        map[string]*heldLease
	pausedUntil map[string]time.Time
}

var _ checkpoint.Checkpointer = (*checkpointer)(nil)

// GetLease renews a lease that KCL is using, or tries to take one.
func (c *checkpointer) GetLease(shard *partition.ShardStatus, worker string) error {
	c.mu.Lock()
	held, pausedUntil := c.held[shard.ID], c.pausedUntil[shard.ID]
	c.mu.Unlock()
	if held != nil && shard.GetLeaseOwner() == worker {
		return held.renew()
	}
	view := c.watcher.latest()
	if held != nil || c.running.Err() != nil || !view.began.After(pausedUntil) || !view.mayTake(shard.ID, worker) {
		return checkpoint.ErrLeaseNotAcquired{}
	}
	if err := c.take(view.leases[shard.ID].lease, shard.ID, worker); err != nil {
		if !awsconf.ConditionFailed(err) {
			c.watcher.log.Warn("could not take a shard", "shard", shard.ID, "error", err)
		}
		c.forget(shard.ID)
		return checkpoint.ErrLeaseNotAcquired{}
	}
	shard.SetLeaseOwner(worker)
	return nil
}

// FetchCheckpoint tells KCL where a shard's reading has got to.
func (c *checkpointer) FetchCheckpoint(shard *partition.ShardStatus) error {
	sequence := c.watcher.latest().leases[shard.ID].Checkpoint
	if held := c.heldLease(shard.ID); held != nil {
		sequence = held.current().Checkpoint
	}
	shard.SetCheckpoint(sequence)
	if sequence == "" {
		return checkpoint.ErrSequenceIDNotFound
	}
	return nil
}

// CheckpointSequence notes a checkpoint for the next renewal or the release.
func (c *checkpointer) CheckpointSequence(shard *partition.ShardStatus) error {
	c.heldLease(shard.ID).advance(shard.GetCheckpoint())
	return nil
}

// RemoveLeaseOwner is called whenever a shard's consumer ends, for any reason.
func (c *checkpointer) RemoveLeaseOwner(shard string) error {
	held := c.heldLease(shard)
	defer c.forget(shard)
	if err := held.release(); err != nil {
		c.watcher.log.Warn("could not release a shard; its lease will lapse", "shard", shard, "error", err)
		return err
	}
	c.watcher.log.Info("released a shard", "shard", shard, "why", context.Cause(held.ctx), "checkpoint", held.current().Checkpoint)
	return nil
}

// RemoveLeaseInfo deletes the lease of a shard that is past the stream's retention.
func (c *checkpointer) RemoveLeaseInfo(shard string) error {
	c.mu.Lock()
	delete(c.pausedUntil, shard)
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(c.running, leaseCallTimeout)
	defer cancel()
	return c.watcher.table.delete(ctx, shard)
}

// Init has nothing to do: Setup makes the table.
func (c *checkpointer) Init() error { return nil }

// KCL calls the next three only for its own lease stealing, which is off because
// it leaves workers idle and cuts deliveries short. The watcher asks for shards instead.

func (c *checkpointer) GetLeaseOwner(string) (string, error) { return "", errors.ErrUnsupported }

func (c *checkpointer) ClaimShard(*partition.ShardStatus, string) error { return errors.ErrUnsupported }

func (c *checkpointer) ListActiveWorkers(map[string]*partition.ShardStatus) (map[string][]*partition.ShardStatus, error) {
	return nil, errors.ErrUnsupported
}

func (c *checkpointer) take(seen lease, shard, worker string) error {
	// Not cut short by a stop, which could leave a lease taken and never released.
	ctx, cancel := context.WithTimeout(context.Background(), leaseCallTimeout)
	defer cancel()
	began := time.Now()
	taken := lease{ShardID: shard, AssignedTo: worker, Token: rand.Text(), Beat: 1, Checkpoint: seen.Checkpoint, QuietAt: seen.QuietAt}
	if err := c.watcher.table.take(ctx, seen, taken); err != nil {
		return err
	}
	c.watcher.log.Info("took a shard", "shard", shard, "from", seen.AssignedTo)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[shard] = holdLease(c.watcher.table, taken, began)
	return nil
}

func (c *checkpointer) forget(shard string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.held, shard)
	c.pausedUntil[shard] = time.Now().Add(pauseAfterRelease)
}

func (c *checkpointer) heldLease(shard string) *heldLease {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.held[shard]
}
