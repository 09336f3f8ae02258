package client

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"cartq/pkg/pause"
	"cartq/pkg/wire"
)

const (
	// longPoll covers the server's default request timeout, and stays under
	// the 30 s after which many proxies give up.
	longPoll = 20 * time.Second
	// minPollGap spaces out polls of a server that does not hold them.
	minPollGap = 100 * time.Millisecond
)

// addition is what a call of Add needs on the heap.
type addition struct {
	call
	entry wire.BatchEntry
}

// spareAdditions keeps the collector from going through every waiting caller's stack so often.
var spareAdditions = sync.Pool{New: func() any { return new(addition) }}

// Add submits a basket and waits for its final result: succeeded, rejected or
// timed out. None of those is an error.
//
// After an [*Undecided] error the items may yet be held. After any other, the
// request was not accepted.
//
// Concurrent calls are sent together, in batches of whatever arrived during the
// previous one. Each is retried, cancelled and answered by itself.
func (c *Client) Add(ctx context.Context, basket Basket, options ...Option) (Result, error) {
	a := spareAdditions.Get().(*addition)
	// Copied, as a batch may read them after a cancelled call has returned.
	basket.Items, basket.Replaces = append(a.entry.Items[:0], basket.Items...), slices.Clone(basket.Replaces)
	*a = addition{*to(wire.SubmitCartRequest), wire.BatchEntry{Basket: basket}}
	call := a.with(&a.entry.Basket).keyed(options).waiting(longPoll)
	result, err := c.submits.fetch(ctx, call, func() any {
		a.entry.IdempotencyKey, a.entry.IdempotencyRetry = call.key, call.mayHaveArrived
		return &a.entry
	})
	if err != nil {
		return Result{}, err
	}
	defer spareAdditions.Put(a)
	if result.ID != "" { // a batch's answer does not repeat these
		result.UserID, result.Source = basket.UserID, cmp.Or(basket.Source, basket.UserID)
	}
	return c.await(ctx, call, result)
}

// Submit is the first step of [Client.Add], for callers that poll by
// themselves. It waits at most wait for the status to be final.
func (c *Client) Submit(ctx context.Context, basket Basket, wait time.Duration, options ...Option) (Result, error) {
	return fetch[Result](ctx, c, to(wire.SubmitCartRequest).with(basket).keyed(options).waiting(wait))
}

// Request reads a cart request, after waiting at most wait for it to be final.
func (c *Client) Request(ctx context.Context, id string, wait time.Duration) (Result, error) {
	return fetch[Result](ctx, c, to(wire.GetCartRequest, id).waiting(wait))
}

// await polls until the result is final. accepted is the call that gave result.
func (c *Client) await(ctx context.Context, accepted *call, result Result) (Result, error) {
	for latest := accepted; !result.Status.Final(); {
		err := pause.For(ctx, time.Until(latest.askAgainAt))
		if err == nil {
			latest = to(wire.GetCartRequest, result.ID).waiting(longPoll)
			result, err = c.polls.fetch(ctx, latest, func() any { return result.ID })
		}
		if err != nil {
			return Result{}, &Undecided{Key: accepted.key, Err: err}
		}
	}
	return result, nil
}

// nextPoll is when a poll may follow an answer. Time that the server held the call
// for counts towards its Retry-After.
func nextPoll(asked time.Time, retryAfter time.Duration) time.Time {
	return asked.Add(max(retryAfter, minPollGap))
}
