package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"cartq/pkg/pause"
)

var backoff = pause.Backoff{First: 100 * time.Millisecond, Longest: 3 * time.Second}

// do makes a call. read, if not nil, takes the body of a success.
func (c *Client) do(ctx context.Context, call *call, read func(io.Reader) error) error {
	return c.retry(ctx, call, func() error { return c.attempt(ctx, call, read) })
}

// retry sends a call, and repeats it while that can help. It is the only place that retries.
func (c *Client) retry(ctx context.Context, call *call, send func() error) error {
	if err := ctx.Err(); err != nil {
		return call.failure(err)
	}
	for attempt := 1; ; attempt++ {
		err := send()
		if err == nil {
			return nil
		}
		verdict := judge(err)
		if verdict == refused {
			return err
		}
		call.mayHaveArrived = call.mayHaveArrived || verdict == unheard
		if verdict == shutOut || call.once || attempt >= c.attempts || ctx.Err() != nil {
			return call.failure(err)
		}
		delay := backoff.After(attempt)
		if problem, ok := errors.AsType[*Problem](err); ok {
			delay += problem.RetryAfter
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < delay {
			return call.failure(err) // waiting would only replace this error with a timeout
		}
		if ended := pause.For(ctx, delay); ended != nil {
			return call.failure(fmt.Errorf("%w, after: %w", ended, err))
		}
	}
}

// failure is the error of a call that got no conclusive answer.
func (c *call) failure(err error) error {
	if c.key != "" && c.mayHaveArrived {
		return &Undecided{Key: c.key, Err: err}
	}
	return err
}

type verdict int

const (
	refused    verdict = iota // a repeat would get the same answer
	shutOut                   // a repeat would be refused too, but an earlier attempt may have taken effect
	turnedAway                // nothing happened, and a repeat may get in
	unheard                   // no clear answer came, so the call may have taken effect
)

func judge(err error) verdict {
	problem, answered := errors.AsType[*Problem](err)
	if !answered {
		if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
			return turnedAway
		}
		return unheard
	}
	switch status := problem.Status; {
	case status == http.StatusTooManyRequests:
		return turnedAway
	// Only cartq's own 503 promises that nothing was stored; a proxy's does not.
	case status == http.StatusServiceUnavailable && problem.Code != CodeUnexpectedAnswer:
		return turnedAway
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return unheard
	case status == http.StatusUnauthorized || status == http.StatusForbidden || problem.Code == CodeUnexpectedAnswer:
		return shutOut
	}
	return refused
}
