package storedproc

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
)

// maxBatchBytes holds the largest batch even if every character in it is escaped.
const maxBatchBytes = 8 << 20

// addInternalRoutes serves cart.Backend to the API and the workers. Package
// backend is its client.
func (b *Backend) addInternalRoutes(e *echo.Echo, guard echo.MiddlewareFunc) {
	e.POST("/internal/v1/reserve/:lane", b.serveReserve, guard)
	e.POST("/internal/v1/settle", b.serveSettle, guard)
	e.POST("/internal/v1/state", b.serveState, guard)
	e.POST("/internal/v1/lower", b.serveLower, guard)
}

func reply[T any](c echo.Context, result T, err error) error {
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, result)
}

func (b *Backend) serveReserve(c echo.Context) error {
	lane := cart.Lane(c.Param("lane"))
	if !slices.Contains(cart.Lanes[:], lane) {
		return echo.ErrNotFound
	}
	var requests []cart.Request
	err := web.ReadBody(c, maxBatchBytes, func(body []byte) (err error) {
		if requests, err = cart.DecodeRecord(body); err != nil {
			return cart.Invalid("%s", err)
		}
		return cart.CheckRange("the number of requests", int64(len(requests)), 0, cart.MaxBatchRequests)
	})
	if err != nil {
		return err
	}
	outcomes, err := b.Reserve(c.Request().Context(), lane, requests)
	return reply(c, outcomes, err)
}

func (b *Backend) serveSettle(c echo.Context) error {
	var overdue []cart.Acceptance
	err := web.Decode(c, &overdue)
	err = cmp.Or(err, cart.CheckRange("the number of requests", int64(len(overdue)), 0, cart.MaxBatchRequests))
	for _, acceptance := range overdue {
		err = cmp.Or(err, acceptance.Check())
	}
	if err != nil {
		return err
	}
	outcomes, err := b.Settle(c.Request().Context(), overdue)
	return reply(c, outcomes, err)
}

func (b *Backend) serveState(c echo.Context) error {
	var skus []string
	err := web.Decode(c, &skus)
	err = cmp.Or(err, cart.CheckRange("the number of SKUs", int64(len(skus)), 0, cart.MaxItems))
	for _, sku := range skus {
		err = cmp.Or(err, cart.CheckName("sku", sku))
	}
	if err != nil {
		return err
	}
	state, err := b.State(c.Request().Context(), skus)
	return reply(c, state, err)
}

func (b *Backend) serveLower(c echo.Context) error {
	var change cart.LineChange
	err := web.Decode(c, &change)
	err = cmp.Or(err, cart.CheckName("user_id", change.UserID), cart.CheckName("sku", change.SKU),
		cart.CheckRange("quantity", change.Quantity, 1, cart.MaxQuantity))
	if err != nil {
		return err
	}
	lowered, err := b.Lower(c.Request().Context(), change)
	return reply(c, lowered, err)
}
