package httpapi

import (
	"cmp"
	"context"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// paged answers with the page that ?limit= and ?after= ask for. It asks list for
// one item more, to learn whether there is a next page.
func paged[T, Position any](c echo.Context, position func(T) Position, list func(after Position, limit int) ([]T, error)) (wire.Page[T], error) {
	limit, after, err := web.Paging[Position](c)
	if err != nil {
		return wire.Page[T]{}, err
	}
	items, err := list(after, limit+1)
	return web.PageOf(items, limit, position), err
}

func (s server) listProducts(c echo.Context) (wire.Page[*wire.Product], error) {
	return paged(c, func(p *wire.Product) string { return p.SKU }, func(after string, limit int) ([]*wire.Product, error) {
		return s.Products(c.Request().Context(), rules.ProductFilter{Prefix: c.QueryParam("prefix"), Search: c.QueryParam("q"), After: after, Limit: limit})
	})
}

type orderPage = wire.Page[*wire.Order]

func (s server) listUserOrders(c echo.Context) (orderPage, error) {
	return pagedOrders(c, s.UserOrders, rules.OrderFilter{UserID: name(c, 0)})
}

func (s server) listOrders(c echo.Context) (orderPage, error) {
	filter, err := orderFilter(c)
	if err != nil {
		return orderPage{}, err
	}
	return pagedOrders(c, s.Orders, filter)
}

func orderFilter(c echo.Context) (filter rules.OrderFilter, err error) {
	filter = rules.OrderFilter{
		UserID: c.QueryParam("user_id"), Status: wire.OrderStatus(c.QueryParam("status")), Reference: c.QueryParam("reference"), Search: c.QueryParam("q"),
	}
	if since := c.QueryParam("updated_since"); since != "" {
		if filter.UpdatedSince, err = time.Parse(time.RFC3339, since); err != nil {
			return filter, cart.Invalid("updated_since must be an RFC 3339 time, such as 2030-01-02T15:04:05Z (write a + as %%2B)")
		}
	}
	return filter, nil
}

func pagedOrders(c echo.Context, list func(context.Context, rules.OrderFilter) ([]*wire.Order, error), filter rules.OrderFilter) (orderPage, error) {
	return paged(c, filter.Position, func(after rules.OrderPosition, limit int) ([]*wire.Order, error) {
		filter.After, filter.Limit = after, limit
		return list(c.Request().Context(), filter)
	})
}

func (s server) listUserActions(c echo.Context) (page wire.Page[wire.Event], err error) {
	limit, err := web.Limit(c)
	if err != nil {
		return page, err
	}
	return s.UserActions(c.Request().Context(), name(c, 0), c.QueryParam("after"), limit)
}

func (s server) listEvents(c echo.Context) (page wire.Page[wire.Event], err error) {
	limit, limitErr := web.Limit(c)
	newest, newestErr := web.Flag(c, "newest")
	wait, waitErr := web.Wait(c)
	if err := cmp.Or(limitErr, newestErr, waitErr); err != nil {
		return page, err
	}
	filter := rules.EventFilter{
		Types: c.QueryParams()["type"], SKU: c.QueryParam("sku"), UserID: c.QueryParam("user_id"), OrderID: c.QueryParam("order_id"),
		NewestFirst: newest, Limit: limit,
	}
	return s.Events(c.Request().Context(), filter, c.QueryParam("after"), wait)
}

func (s server) listDraws(c echo.Context) (wire.Page[wire.Draw], error) {
	return paged(c, func(d wire.Draw) string { return d.ID }, func(after string, limit int) ([]wire.Draw, error) {
		return s.Draws(c.Request().Context(), after, limit)
	})
}

func (s server) listEntries(c echo.Context) (wire.Page[rules.ListedEntry], error) {
	return paged(c, func(e rules.ListedEntry) rules.EntryCursor { return e.Next }, func(after rules.EntryCursor, limit int) ([]rules.ListedEntry, error) {
		return s.DrawEntries(c.Request().Context(), name(c, 0), wire.EntryStatus(c.QueryParam("status")), after, limit)
	})
}
