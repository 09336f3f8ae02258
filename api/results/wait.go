package results

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"cartq/pkg/cart"
)

// Result is what a call knows of one request.
type Result struct {
	ID string
	// Item is the zero StatusItem while the request is not known to exist.
	Item cart.StatusItem
	// Err, if set, is what to tell the client instead.
	Err error

	wait    *Wait // nil unless it is expected
	told    *cart.StatusItem
	counted bool   // in wait.open
	unwatch func() // nil unless the Source watches it
}

// Wait is one call's wait for any number of results. One goroutine uses it, and
// sleeps until all of them have come or, if it reports progress, until any has.
type Wait struct {
	results  *Results
	limit    time.Duration
	slept    time.Duration // before Await
	progress func()
	expected []*Result
	open     int           // how many of them it would sleep for
	wake     chan struct{} // holds one
	recheck  atomic.Bool   // it was woken to read its status items again
}

// NewWait starts a wait of at most limit. The caller must close it. Await calls
// progress, if not nil, whenever some results are still open and others may have come.
func (r *Results) NewWait(limit time.Duration, progress func()) *Wait {
	return &Wait{results: r, limit: limit, progress: progress}
}

// AllowGrace lengthens the wait to the Source's grace, for a call that makes requests.
func (w *Wait) AllowGrace() { w.limit = max(w.limit, w.results.cfg.Source.Grace()) }

// Expect has a result kept for this call. It must come before the request is stored
// or read, or the result could pass unseen. Past MaxWaiting it does nothing, and the
// call gets the current status.
func (w *Wait) Expect(result *Result) {
	r := w.results
	if result.wait != nil || w.limit == 0 {
		return
	}
	if w.wake == nil { // most calls that are turned away never get here
		w.wake = make(chan struct{}, 1)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count >= r.cfg.MaxWaiting {
		return
	}
	r.expected[result.ID], result.wait = append(r.expected[result.ID], result), w
	w.expected = append(w.expected, result)
	r.count++
}

// Find reads the status items of requests that may or may not exist.
func (w *Wait) Find(ctx context.Context, results []*Result) {
	var possible []*Result
	for _, result := range results {
		if w.results.cfg.Source.MayExist(result.ID) {
			w.Expect(result)
			possible = append(possible, result)
		}
	}
	w.results.read(ctx, possible)
}

// SleepWhileStored sleeps until a result comes or Wake is called, and no longer than most.
// A call that waited first for its request to be stored would be woken twice. It returns at
// once if results come only when they are watched, or if progress is reported.
func (w *Wait) SleepWhileStored(ctx context.Context, most time.Duration) {
	if len(w.expected) == 0 || w.progress != nil || w.results.cfg.Source.Grace() == 0 || w.results.Stopped() {
		return
	}
	start := time.Now()
	if w.sleep(ctx, min(most, w.limit-w.slept)); w.recheck.Load() {
		w.Wake()
	}
	w.slept += time.Since(start)
}

func (w *Wait) sleep(ctx context.Context, most time.Duration) (woken bool) {
	select {
	case <-w.wake:
		return true
	case <-time.After(most):
	case <-ctx.Done():
	}
	return false
}

// Await waits for those results that have a status item to become final, and ends
// any that is overdue. It leaves each with a status that the client may be told.
func (w *Wait) Await(ctx context.Context, results []*Result) {
	open, _ := w.collect(results)
	if len(open) == 0 {
		return
	}
	r, start := w.results, time.Now()
	for _, result := range open {
		if item := &result.Item; result.wait != nil {
			result.unwatch = r.cfg.Source.Watch(&item.Acceptance, start.Add(r.cfg.Backlog.Wait(start, item.Lane, item.AcceptedAt)))
		}
	}
	for len(open) > 0 {
		if w.progress != nil {
			w.progress()
		}
		untilOverdue := r.endOverdue(ctx, open)
		var expecting bool
		open, expecting = w.collect(open)
		left := w.limit - w.slept - time.Since(start)
		if !expecting || left <= 0 || r.Stopped() {
			break
		}
		reread := !w.sleep(ctx, min(left, untilOverdue)) || w.recheck.Swap(false)
		if ctx.Err() != nil {
			for _, result := range open {
				result.Err = ctx.Err()
			}
			return
		}
		if open, _ = w.collect(open); reread {
			update(ctx, r.reads, open, idOf, keepKnown)
		}
	}
	// Reading a status that is only in memory puts it on disk.
	r.read(ctx, slices.DeleteFunc(open, func(result *Result) bool { return !result.Item.Volatile }))
}

// collect takes in what has been told. It returns the results that are not final
// yet, and whether any of them is expected.
func (w *Wait) collect(results []*Result) (open []*Result, expecting bool) {
	if len(w.expected) > 0 {
		w.results.mu.Lock()
		w.open = 0
		for _, result := range w.expected {
			if result.told != nil && result.told.Nonce == result.Item.Nonce {
				accepted := result.Item.Acceptance
				result.Item = *result.told
				result.Item.Acceptance = accepted
			}
			if result.counted = result.IsOpen(); result.counted {
				w.open++
			}
		}
		expecting = w.open > 0
		w.results.mu.Unlock()
	}
	for _, result := range results {
		if result.IsOpen() {
			open = append(open, result)
		} else {
			result.stopWatching()
		}
	}
	return open, expecting
}

func (result *Result) stopWatching() {
	if result.unwatch != nil {
		result.unwatch()
		result.unwatch = nil
	}
}

// IsOpen reports whether the request exists and is not known to be final.
func (result *Result) IsOpen() bool {
	return result.Err == nil && result.Item.Exists() && !result.Item.Status.Final()
}

// tell keeps a final status item for the call. The caller holds Results.mu.
func (result *Result) tell(item *cart.StatusItem) {
	if result.told = item; result.counted {
		result.counted = false
		result.wait.open--
	}
	if result.wait.open == 0 || result.wait.progress != nil {
		result.wait.Wake()
	}
}

// Wake ends the current or the next sleep. Any goroutine may call it.
func (w *Wait) Wake() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Close ends the wait.
func (w *Wait) Close() {
	if len(w.expected) == 0 {
		return
	}
	for _, result := range w.expected {
		result.stopWatching()
	}
	r := w.results
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, result := range w.expected {
		result.wait = nil
		r.expected[result.ID] = slices.DeleteFunc(r.expected[result.ID], func(other *Result) bool { return other == result })
		if len(r.expected[result.ID]) == 0 {
			delete(r.expected, result.ID)
		}
	}
	r.count -= len(w.expected)
}
