package client

import (
	"context"
	"net/http"
	"time"

	"cartq/pkg/pause"
)

const (
	// longPoll covers the server's default request timeout, and stays under
	// the 30 s after which many proxies give up.
	longPoll = 20 * time.Second
	// minPollGap spaces out polls of a server that does not hold them.
	minPollGap = 100 * time.Millisecond
)

// Add submits a basket and waits for its final result: succeeded, rejected or
// timed out. None of those is an error.
//
// After an [*Undecided] error the items may yet be held. After any other, the
// request was not accepted.
func (c *Client) Add(ctx context.Context, basket Basket, options ...Option) (Result, error) {
	call := submission(basket, longPoll, options)
	result, err := fetch[Result](ctx, c, call)
	if err != nil {
		return Result{}, err
	}
	return c.await(ctx, call, result)
}

// Submit is the first step of [Client.Add], for callers that poll by
// themselves. It waits at most wait for the status to be final.
func (c *Client) Submit(ctx context.Context, basket Basket, wait time.Duration, options ...Option) (Result, error) {
	return fetch[Result](ctx, c, submission(basket, wait, options))
}

// Request reads a cart request, after waiting at most wait for it to be final.
func (c *Client) Request(ctx context.Context, id string, wait time.Duration) (Result, error) {
	return fetch[Result](ctx, c, poll(id, wait))
}

func submission(basket Basket, wait time.Duration, options []Option) *call {
	call := keyed(http.MethodPost, "/v1/cart-requests", basket, options)
	call.wait = wait
	return call
}

func poll(id string, wait time.Duration) *call {
	call := get("/v1/cart-requests/" + segment(id))
	call.wait = wait
	return call
}

// await polls until the result is final. accepted is the call that gave result.
func (c *Client) await(ctx context.Context, accepted *call, result Result) (Result, error) {
	for latest := accepted; !result.Status.Final(); {
		err := pause.For(ctx, time.Until(latest.askAgainAt))
		if err == nil {
			latest = poll(result.ID, longPoll)
			result, err = fetch[Result](ctx, c, latest)
		}
		if err != nil {
			return Result{}, &Undecided{Key: accepted.key, Err: err}
		}
	}
	return result, nil
}
