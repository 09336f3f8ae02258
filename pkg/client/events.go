package client

import (
	"context"
	"iter"
	"strings"
	"time"

	"cartq/pkg/pause"
	"cartq/pkg/wire"
)

// EventFilter narrows the log. The zero value matches every event.
type EventFilter struct {
	// Type may list several, with commas between them.
	Type, SKU, OrderID string
	// After is the Next of a page that [Client.Follow] gave. One that is older
	// than the log's retention, or from before a restore, is refused with cursor_expired.
	After  string
	UserID string
}

func (f EventFilter) call() *call {
	c := to(wire.ListEvents).where("sku", f.SKU, "user_id", f.UserID, "order_id", f.OrderID, "after", f.After)
	c.query["type"] = strings.FieldsFunc(f.Type, func(r rune) bool { return r == ',' || r == ' ' })
	return c
}

// UserActions lists what a user did, newest first.
func (c *Client) UserActions(ctx context.Context, userID string) iter.Seq2[Event, error] {
	return list[Event](ctx, c, to(wire.ListUserActions, userID))
}

// Events lists the log, oldest first, until it has caught up. It needs an admin key.
func (c *Client) Events(ctx context.Context, filter EventFilter) iter.Seq2[Event, error] {
	return list[Event](ctx, c, filter.call())
}

// Follow gives the log page by page, oldest first, and then waits for more. It
// ends with an error: the context's, or one that retries did not cure. Store
// each page's Next once the page is dealt with, even an empty one, and pass it
// as After to go on from there without missing an event. It needs an admin key.
func (c *Client) Follow(ctx context.Context, filter EventFilter) iter.Seq2[Page[Event], error] {
	return func(yield func(Page[Event], error) bool) {
		position := filter
		for {
			call := position.call().waiting(longPoll)
			page, err := fetch[Page[Event]](ctx, c, call)
			moved := page.Next != position.After
			if err == nil && !moved {
				err = pause.For(ctx, time.Until(call.askAgainAt))
			}
			if err != nil {
				yield(Page[Event]{}, err)
				return
			}
			// Empty pages are given too. Otherwise a follower of a rare type would keep
			// an old cursor, which expires when the log is trimmed.
			if moved && !yield(page, nil) {
				return
			}
			position.After = page.Next
		}
	}
}
