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

// The ways that a tenure ends, besides the worker's stop.
var (
	errLapsed   = errors.New("the lease could not be renewed in time")
	errTaken    = errors.New("another worker has taken the lease")
	errClaimed  = errors.New("another worker asked for the shard")
	errReleased = errors.New("reading has ended")
)

// tenure is one spell of holding a lease. Its context ends before any other
// worker could take the lease, and nothing is delivered after that.
type tenure struct {
	ctx   context.Context
	end   context.CancelCauseFunc
	table leaseTable
	lapse *time.Timer

	mu         sync.Mutex // guards the fields below
	lease      lease
	renewed    time.Time // when the latest beat that worked was sent
	lastRecord time.Time // or the tenure's start
}

// beginTenure starts the tenure of a lease whose taking began at the given time.
func beginTenure(table leaseTable, taken lease, began time.Time) *tenure {
	t := &tenure{table: table, lease: taken, renewed: began, lastRecord: began}
	t.ctx, t.end = context.WithCancelCause(context.Background())
	t.lapse = time.AfterFunc(leaseDuration-time.Since(began), func() { t.end(errLapsed) })
	return t
}

// renew writes a beat if one is due. It fails once the tenure has ended; a write
// that merely failed is tried again by the next call.
func (t *tenure) renew() error {
	if began := time.Now(); t.live() && t.sinceRenewal() >= renewInterval {
		switch err := t.save(t.ctx, false); {
		case err == nil:
			t.mu.Lock()
			t.renewed = began
			t.mu.Unlock()
			t.lapse.Reset(leaseDuration - time.Since(began))
		case awsconf.ConditionFailed(err):
			t.end(errTaken)
		}
	}
	return context.Cause(t.ctx)
}

// live reports whether the tenure goes on. It looks at the clock as well, because
// a process that was frozen may get here before its timer fires.
func (t *tenure) live() bool {
	if t.sinceRenewal() >= leaseDuration {
		t.end(errLapsed)
	}
	return t.ctx.Err() == nil
}

func (t *tenure) sinceRenewal() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.renewed)
}

// release writes the last checkpoint and frees the lease, if it is still ours.
func (t *tenure) release() error {
	t.end(errReleased)
	t.lapse.Stop()
	if err := t.save(context.Background(), true); !awsconf.ConditionFailed(err) {
		return err
	}
	return nil
}

func (t *tenure) save(ctx context.Context, release bool) error {
	t.mu.Lock()
	t.lease.Beat++
	if release {
		t.lease.AssignedTo = ""
	}
	held := t.lease
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, leaseCallTimeout)
	defer cancel()
	return t.table.save(ctx, held)
}

// advance moves the checkpoint, which the next beat writes.
func (t *tenure) advance(checkpoint string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lease.Checkpoint, t.lease.QuietAt, t.lastRecord = checkpoint, 0, time.Now()
}

// caughtUp notes an empty read at the shard's tip. Kinesis makes a reader page
// through the idle hours since a checkpoint, a paced call at a time, so whoever
// takes over a quiet shard starts from a recent time instead.
func (t *tenure) caughtUp(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.lastRecord) >= 2*quietMargin {
		t.lease.QuietAt = now.Add(-quietMargin).UnixMilli()
	}
}

func (t *tenure) current() lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lease
}
