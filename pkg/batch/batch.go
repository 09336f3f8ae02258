// Package batch gathers concurrent calls into batches.
//
// A batch is whatever arrived while the previous one was in flight. There is no
// timer, so a lone call does not wait.
package batch

import (
	"context"
	"errors"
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
func (b *Batcher[In, Out]) Do(ctx context.Context, input In) (result Out, err error) {
	joined, index := b.join(input)
	if joined == nil {
		return result, ErrFull
	}
	select {
	case <-joined.done:
	case <-ctx.Done():
		return result, ctx.Err()
	}
	if index < len(joined.results) {
		result = joined.results[index]
	}
	return result, joined.err
}

func (b *Batcher[In, Out]) join(input In) (*group[In, Out], int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting >= b.limits.Waiting {
		return nil, 0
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
	return last, len(last.inputs) - 1
}

func (b *Batcher[In, Out]) drain() {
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
	if len(b.pending) == 0 {
		b.inFlight--
		return nil
	}
	next := b.pending[0]
	b.pending[0] = nil
	b.pending = b.pending[1:]
	b.waiting -= len(next.inputs)
	return next
}
