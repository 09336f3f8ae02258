package kinesis

import (
	"context"
	"errors"
	"sync"
	"time"

	"cartq/pkg/awsconf"
)

const (
	// renewInterval is also how often the checkpoint is written, and so how much
	// is delivered again after a crash.
	renewInterval = time.Second
	// leaseCallTimeout leaves time to try again before the lease lapses.
	leaseCallTimeout = 1500 * time.Millisecond
	// quietMargin covers the difference between our clock and Kinesis's.
	quietMargin = 5 * time.Minute
)

// The ways that holding a lease ends, besides the worker's stop.
var (
	errLapsed   = errors.New("the lease could not be renewed in time")
	errTaken    = errors.New("another worker has taken the lease")
	errAskedFor = errors.New("another worker asked for the shard")
	errReleased = errors.New("reading has ended")
)

// heldLease is a lease that this worker has taken. Its context ends before any other
// worker could take the lease, and nothing is delivered after that.
type heldLease struct {
	ctx   context.Context
	end   context.CancelCauseFunc
	table leaseTable
	lapse *time.Timer

	mu         sync.Mutex // guards the fields below
	lease      lease
	renewed    time.Time // when the latest beat that worked was sent
	lastRecord time.Time // or the lease's start
}

// holdLease counts the lease's duration from when the call that took it began.
func holdLease(table leaseTable, taken lease, began time.Time) *heldLease {
	h := &heldLease{table: table, lease: taken, renewed: began, lastRecord: began}
	h.ctx, h.end = context.WithCancelCause(context.Background())
	h.lapse = time.AfterFunc(leaseDuration-time.Since(began), func() { h.end(errLapsed) })
	return h
}

// renew writes a beat if one is due. It fails once the lease has ended; a write
// that merely failed is tried again by the next call.
func (h *heldLease) renew() error {
	if began := time.Now(); h.live() && h.sinceRenewal() >= renewInterval {
		switch err := h.save(h.ctx, false); {
		case err == nil:
			h.mu.Lock()
			h.renewed = began
			h.mu.Unlock()
			h.lapse.Reset(leaseDuration - time.Since(began))
		case awsconf.ConditionFailed(err):
			h.end(errTaken)
		}
	}
	return context.Cause(h.ctx)
}

// live reports whether the lease is still held. It looks at the clock as well, because
// a process that was frozen may get here before its timer fires.
func (h *heldLease) live() bool {
	if h.sinceRenewal() >= leaseDuration {
		h.end(errLapsed)
	}
	return h.ctx.Err() == nil
}

func (h *heldLease) sinceRenewal() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.renewed)
}

// release writes the last checkpoint and frees the lease, if it is still ours.
func (h *heldLease) release() error {
	h.end(errReleased)
	h.lapse.Stop()
	if err := h.save(context.Background(), true); !awsconf.ConditionFailed(err) {
		return err
	}
	return nil
}

func (h *heldLease) save(ctx context.Context, release bool) error {
	h.mu.Lock()
	h.lease.Beat++
	if release {
		h.lease.AssignedTo = ""
	}
	held := h.lease
	h.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, leaseCallTimeout)
	defer cancel()
	return h.table.save(ctx, held)
}

// advance moves the checkpoint, which the next beat writes.
func (h *heldLease) advance(checkpoint string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lease.Checkpoint, h.lease.QuietAt, h.lastRecord = checkpoint, 0, time.Now()
}

// caughtUp notes an empty read at the shard's tip. Kinesis makes a reader page
// through the idle hours since a checkpoint, a paced call at a time, so whoever
// takes over a quiet shard starts from a recent time instead.
func (h *heldLease) caughtUp(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Sub(h.lastRecord) >= 2*quietMargin {
		h.lease.QuietAt = now.Add(-quietMargin).UnixMilli()
	}
}

func (h *heldLease) current() lease {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lease
}
