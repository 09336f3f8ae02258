package inventory

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

const (
	// maxFollowers may wait on the feed at once; more get their page without waiting.
	maxFollowers = 64
	feedPoll     = 100 * time.Millisecond
)

type eventPage = wire.Page[rules.Event]

// parseCursor returns the event ID in a cursor, or -1 for the empty one.
func parseCursor(cursor string) (int64, error) {
	if cursor == "" {
		return -1, nil
	}
	id, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || id < 0 {
		return 0, cart.Invalid("after is not a cursor of this list; pass the previous page's next, or an event's id")
	}
	return id, nil
}

// UserActions returns a page of a user's events, newest first.
func (b *Backend) UserActions(ctx context.Context, userID, cursor string, limit int) (page wire.Page[wire.Event], err error) {
	after, err := parseCursor(cursor)
	if err = cmp.Or(cart.CheckName("user_id", userID), err); err != nil {
		return page, err
	}
	filter := rules.EventFilter{UserID: userID, Through: math.MaxInt64, NewestFirst: true, Limit: limit + 1}
	if after >= 0 {
		filter.Through = after - 1
	}
	if page.Items, err = b.events(ctx, capacity.Shopper, filter); len(page.Items) > limit {
		page = eventPage{Items: page.Items[:limit], Next: strconv.FormatInt(page.Items[limit-1].ID, 10)}
	}
	return page, err
}

// Events returns the page of the log that follows cursor. When it lists oldest
// first, it waits at most wait for an event that matches.
func (b *Backend) Events(ctx context.Context, filter rules.EventFilter, cursor string, wait time.Duration) (wire.Page[wire.Event], error) {
	after, err := parseCursor(cursor)
	err = cmp.Or(err, cart.CheckText("sku", filter.SKU, cart.MaxNameBytes),
		cart.CheckText("user_id", filter.UserID, cart.MaxNameBytes), cart.CheckText("order_id", filter.OrderID, cart.MaxNameBytes))
	switch {
	case err != nil:
		return eventPage{}, err
	case slices.ContainsFunc(filter.Types, func(t rules.EventType) bool { return !slices.Contains(rules.EventTypes, t) }):
		return eventPage{}, cart.Invalid("type must be one of %v", rules.EventTypes)
	case filter.NewestFirst:
		return b.lookBack(ctx, filter, after)
	}
	return b.follow(ctx, filter, after, wait)
}

func (b *Backend) events(ctx context.Context, class capacity.Class, filter rules.EventFilter) ([]rules.Event, error) {
	return query(ctx, b, class, func(ctx context.Context) ([]rules.Event, error) { return b.inventory.Events(ctx, filter) })
}

func (b *Backend) lookBack(ctx context.Context, filter rules.EventFilter, after int64) (page eventPage, err error) {
	if filter.After, err = query(ctx, b, capacity.Admin, b.inventory.EventsTrimmed); err != nil {
		return page, err
	}
	if filter.Through, err = query(ctx, b, capacity.Admin, b.inventory.EventHorizon); err != nil {
		return page, err
	}
	if after >= 0 {
		filter.Through = min(filter.Through, after-1)
	}
	if page.Items, err = b.scan(ctx, &filter); filter.After < filter.Through {
		page.Next = strconv.FormatInt(filter.Through+1, 10)
	}
	return page, err
}

// follow reads the feed only up to the horizon, so that a cursor never passes an
// event that is still to be committed.
func (b *Backend) follow(ctx context.Context, filter rules.EventFilter, after int64, wait time.Duration) (page eventPage, err error) {
	select {
	case b.following <- struct{}{}:
		defer func() { <-b.following }()
	default:
		wait = 0
	}
	if filter.After = after; after < 0 {
		if filter.After, err = query(ctx, b, capacity.Admin, b.inventory.EventsTrimmed); err != nil {
			return page, err
		}
	}
	for deadline, first := time.Now().Add(wait), true; ; first = false {
		from := filter.After
		if filter.Through, err = query(ctx, b, capacity.Admin, b.inventory.EventHorizon); err != nil {
			return page, err
		}
		if page.Items, err = b.scan(ctx, &filter); err != nil {
			return page, err
		}
		if after >= 0 && (first || filter.After != from) {
			if err := b.checkCursor(ctx, from); err != nil {
				return page, err
			}
		}
		page.Next = strconv.FormatInt(filter.After, 10)
		if len(page.Items) > 0 || !b.pause(ctx, min(feedPoll, time.Until(deadline))) {
			return page, nil
		}
	}
}

// checkCursor refuses a cursor from which the feed would miss events. Every cursor is an
// event's ID, so one that names none is from a history that a restore has undone. It is
// called after the read, so that it also notices a trim that happened during the read.
func (b *Backend) checkCursor(ctx context.Context, cursor int64) error {
	if _, stored, err := b.edge(ctx, cursor-1, cursor, false); stored || err != nil {
		return err
	}
	trimmed, err := query(ctx, b, capacity.Admin, b.inventory.EventsTrimmed)
	switch {
	case err != nil || cursor == trimmed:
		return err
	case cursor < trimmed:
		return cart.Refuse(http.StatusGone, "cursor_expired",
			"after is behind the retention: events up to id %d are deleted; resynchronise, then follow from there", trimmed)
	}
	return cart.Refuse(http.StatusGone, "cursor_expired",
		"after names no event of this store, which may have been restored from a backup; resynchronise, then follow from the newest event")
}

// pause waits, and reports whether it is worth looking again.
func (b *Backend) pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return d > 0
	case <-ctx.Done():
	case <-b.stopping:
	}
	return false
}
