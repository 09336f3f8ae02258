// Package batch gathers concurrent calls into batches.
//
// A batch is whatever arrived while the previous one was in flight, so a lone
// call does not wait.
package batch

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"
)

// ErrFull means that the call was refused at once and will never be run.
var ErrFull = errors.New("too many calls are waiting")

// Limits bounds a Batcher.
type Limits struct {
	Size     int           // calls in one batch
	Waiting  int           // calls not yet in flight; one more gets ErrFull
	InFlight int           // batches run at once; with 1, calls run in arrival order
	Timeout  time.Duration // for one batch
	// Spacing is the least time from one batch's start to the next, unless more than one waits.
	Spacing time.Duration
}

// Func runs a batch and answers one result per input, in order. With an error
// it may answer none.
type Func[In, Out any] func(ctx context.Context, inputs []In) ([]Out, error)

// Batcher runs a Func on batches. It has no goroutine while idle, so it needs
// no starting or stopping.
type Batcher[In, Out any] struct {
	limits Limits
	run    Func[In, Out]

	mu       sync.Mutex // guards the fields below, and the inputs of pending batches
	pending  []*group[In, Out]
	waiting  int
	inFlight int
	nextAt   time.Time // when Spacing lets a batch start
}

type group[In, Out any] struct {
	inputs  []In
	results []Out
	err     error
	done    chan struct{}
}

// New returns a Batcher for run.
func New[In, Out any](limits Limits, run Func[In, Out]) *Batcher[In, Out] {
	return &Batcher[In, Out]{limits: limits, run: run}
}

// Do adds input to the next batch, and returns its result with the batch's
// error. If ctx ends first Do returns early, but the input is still run.
func (b *Batcher[In, Out]) Do(ctx context.Context, input In) (Out, error) {
	return b.Start(input).Wait(ctx)
}

// Call is an input that has been started.
type Call[In, Out any] struct {
	group *group[In, Out] // nil if it was refused
	index int
}

// Wait is the second half of Do.
func (c Call[In, Out]) Wait(ctx context.Context) (result Out, err error) {
	if c.group == nil {
		return result, ErrFull
	}
	select {
	case <-c.group.done: // much cheaper than the select below
	default:
		select {
		case <-c.group.done:
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
	if c.index < len(c.group.results) {
		result = c.group.results[c.index]
	}
	return result, c.group.err
}

// Refused reports whether Wait will return ErrFull.
func (c Call[In, Out]) Refused() bool { return c.group == nil }

// Start is the first half of Do. It does not block.
func (b *Batcher[In, Out]) Start(input In) Call[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting >= b.limits.Waiting {
		return Call[In, Out]{}
	}
	if n := len(b.pending); n == 0 || len(b.pending[n-1].inputs) >= b.limits.Size {
		b.pending = append(b.pending, &group[In, Out]{done: make(chan struct{})})
		if b.inFlight < b.limits.InFlight {
			b.inFlight++
			go b.drain()
		}
	}
	last := b.pending[len(b.pending)-1]
	last.inputs = append(last.inputs, input)
	b.waiting++
	return Call[In, Out]{last, len(last.inputs) - 1}
}

func (b *Batcher[In, Out]) drain() {
	// A new goroutine runs next, ahead of callers that are about to join.
	runtime.Gosched()
	for next := b.take(); next != nil; next = b.take() {
		// A batch belongs to many callers, so no one caller's context may end it.
		ctx, cancel := context.WithTimeout(context.Background(), b.limits.Timeout)
		next.results, next.err = b.run(ctx, next.inputs)
		cancel()
		close(next.done)
	}
}

func (b *Batcher[In, Out]) take() *group[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.pending) == 1 && b.limits.Spacing > 0 && time.Now().Before(b.nextAt) {
		early := time.Until(b.nextAt)
		b.mu.Unlock()
		time.Sleep(early)
		b.mu.Lock()
	}
	if len(b.pending) == 0 {
		b.inFlight--
		return nil
	}
	if b.limits.Spacing > 0 {
		b.nextAt = time.Now().Add(b.limits.Spacing)
	}
	next := b.pending[0]
	b.pending[0] = nil
	b.pending = b.pending[1:]
	b.waiting -= len(next.inputs)
	return next
}
