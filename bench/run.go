package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/pause"
)

// run is one scenario in progress. As in a test, any failure ends it: check and
// must abort, and execute then stops whatever was started.
type run struct {
	options
	ctx context.Context
	dir string

	mu       sync.Mutex
	result   result
	cleanups []func() error
}

// abort is the panic that ends a scenario.
type abort struct{ err error }

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func require(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

// attempt turns an abort back into an error.
func attempt(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// together runs the works at once, and aborts when they are done if any did.
func together(works ...func()) {
	var group errgroup.Group
	for _, work := range works {
		group.Go(func() error { return attempt(work) })
	}
	check(group.Wait())
}

// during runs background, with a context that ends when foreground returns.
func (r *run) during(background func(context.Context), foreground func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	together(func() { background(ctx) }, func() {
		defer cancel()
		foreground()
	})
}

// each does work count times, many at once, to fill a store.
func (r *run) each(count int, work func(n int)) {
	group, ctx := errgroup.WithContext(r.ctx)
	group.SetLimit(64)
	for n := 0; n < count && ctx.Err() == nil; n++ {
		group.Go(func() error { return attempt(func() { work(n) }) })
	}
	check(errors.Join(group.Wait(), r.ctx.Err()))
}

func (r *run) execute(scenario func(*run)) error {
	err := attempt(func() {
		r.result.Machine = machine()
		r.dir = must(os.MkdirTemp("", "cartq-bench-"))
		r.atEnd(func() error { return os.RemoveAll(r.dir) })
		scenario(r)
	})
	for _, cleanup := range slices.Backward(r.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (r *run) atEnd(cleanup func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, cleanup)
}

// record prints a row and keeps it.
func (r *run) record(measured row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.Rows = append(r.result.Rows, measured)
	fmt.Print(measured)
}

// size applies -shrink to a count.
func (r *run) size(count int) int { return max(1, count/r.shrink) }

func (r *run) sleep(d time.Duration) { check(pause.For(r.ctx, d)) }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func one[Number int | float64](value Number) samples { return samples{float64(value)} }
