package storedproc

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

const (
	// maxFollowers may wait on the feed at once; more get their page without waiting.
	maxFollowers = 64
	feedPoll     = 100 * time.Millisecond
	// A filter with no index reads the log scanIDs at a time for up to scanTime,
	// and then answers with what it has and a cursor.
	scanIDs  = 100_000
	scanTime = time.Second
)

type eventPage = wire.Page[rules.Event]

// eventPaging returns ?limit= and ?after=, an event ID, which is -1 when absent.
func eventPaging(c echo.Context) (limit int, after int64, err error) {
	if limit, err = web.Limit(c); err != nil || c.QueryParam("after") == "" {
		return limit, -1, err
	}
	if after, err = strconv.ParseInt(c.QueryParam("after"), 10, 64); err != nil || after < 0 {
		return 0, 0, cart.Invalid("after is not a cursor of this list; pass the previous page's next, or an event's id")
	}
	return limit, after, nil
}

func (b *Backend) listActions(c echo.Context) error {
	userID, nameErr := web.Name(c, "user_id")
	limit, after, pagingErr := eventPaging(c)
	if err := cmp.Or(nameErr, pagingErr); err != nil {
		return err
	}
	filter := rules.EventFilter{UserID: userID, Through: math.MaxInt64, NewestFirst: true, Limit: limit + 1}
	if after >= 0 {
		filter.Through = after - 1
	}
	events, err := b.events(c.Request().Context(), capacity.Shopper, filter)
	if err != nil {
		return err
	}
	page := eventPage{Items: events}
	if len(events) > limit {
		page = eventPage{Items: events[:limit], Next: strconv.FormatInt(events[limit-1].ID, 10)}
	}
	return web.JSON(c, http.StatusOK, page)
}

func (b *Backend) events(ctx context.Context, class capacity.Class, filter rules.EventFilter) ([]rules.Event, error) {
	return query(ctx, b, class, func(ctx context.Context) ([]rules.Event, error) { return b.inventory.Events(ctx, filter) })
}

func eventFilter(c echo.Context) (filter rules.EventFilter, after int64, err error) {
	var errs [5]error
	filter.Limit, after, errs[0] = eventPaging(c)
	filter.SKU, errs[1] = textParam(c, "sku", cart.MaxNameBytes)
	filter.OrderID, errs[2] = textParam(c, "order_id", cart.MaxNameBytes)
	filter.NewestFirst, errs[3] = web.Flag(c, "newest")
	if filter.Type = c.QueryParam("type"); filter.Type != "" && !slices.Contains(rules.EventTypes, filter.Type) {
		errs[4] = cart.Invalid("type must be one of %v", rules.EventTypes)
	}
	return filter, after, cmp.Or(errs[:]...)
}

func (b *Backend) listEvents(c echo.Context) error {
	filter, after, filterErr := eventFilter(c)
	wait, waitErr := web.Wait(c)
	if err := cmp.Or(filterErr, waitErr); err != nil {
		return err
	}
	var page eventPage
	var err error
	if ctx := c.Request().Context(); filter.NewestFirst {
		page, err = b.lookBack(ctx, filter, after)
	} else {
		page, err = b.follow(ctx, filter, after, wait)
	}
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, page)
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
	for deadline := time.Now().Add(wait); ; {
		from := filter.After
		if filter.Through, err = query(ctx, b, capacity.Admin, b.inventory.EventHorizon); err != nil {
			return page, err
		}
		if page.Items, err = b.scan(ctx, &filter); err != nil {
			return page, err
		}
		if after >= 0 {
			if err := b.checkNotTrimmed(ctx, from); err != nil {
				return page, err
			}
		}
		page.Next = strconv.FormatInt(filter.After, 10)
		if len(page.Items) > 0 || !b.pause(ctx, min(feedPoll, time.Until(deadline))) {
			return page, nil
		}
	}
}

// checkNotTrimmed comes after a read, so that it also notices a trim during it.
func (b *Backend) checkNotTrimmed(ctx context.Context, cursor int64) error {
	trimmed, err := query(ctx, b, capacity.Admin, b.inventory.EventsTrimmed)
	if err == nil && cursor < trimmed {
		return cart.Refuse(http.StatusGone, "cursor_expired",
			"after is behind the retention: events up to id %d are deleted; resynchronise, then follow from there", trimmed)
	}
	return err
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

// scan returns a page of the filter's events, and narrows its range of IDs to
// what is left to read.
func (b *Backend) scan(ctx context.Context, filter *rules.EventFilter) (found []rules.Event, err error) {
	step := int64(scanIDs)
	if filter.Type == rules.PaymentRefused {
		step = math.MaxInt64 // it has an index
	}
	for started := time.Now(); filter.After < filter.Through && len(found) < filter.Limit && time.Since(started) < scanTime; {
		part := *filter
		part.Limit -= len(found)
		if size := min(step, filter.Through-filter.After); filter.NewestFirst {
			part.After = part.Through - size
		} else {
			part.Through = part.After + size
		}
		events, err := b.events(ctx, capacity.Admin, part)
		if err != nil {
			return nil, err
		}
		found = append(found, events...)
		if len(events) == part.Limit {
			last := events[len(events)-1].ID
			part.After, part.Through = last-1, last
		}
		if filter.NewestFirst {
			filter.Through = part.After
		} else {
			filter.After = part.Through
		}
	}
	return found, nil
}
