package httpapi

import (
	"cmp"
	"context"
	"slices"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
)

// maxBatchBytes holds the largest batch even if every character in it is escaped.
const maxBatchBytes = 8 << 20

// addInternalRoutes serves cart.Backend to the API and the workers. Package
// backend is its client.
func (s server) addInternalRoutes(e *echo.Echo, guard echo.MiddlewareFunc) {
	e.POST("/internal/v1/reserve/:lane", handle(s.reserve), guard)
	e.POST("/internal/v1/settle", byBody(s.settle), guard)
	e.POST("/internal/v1/state", byBody(s.state), guard)
	e.POST("/internal/v1/lower", byBody(s.Lower), guard)
}

func (s server) reserve(c echo.Context) ([]cart.Outcome, error) {
	lane := cart.Lane(c.Param("lane"))
	if !slices.Contains(cart.Lanes[:], lane) {
		return nil, echo.ErrNotFound
	}
	var requests []cart.Request
	err := web.ReadBody(c, maxBatchBytes, func(body []byte) (err error) {
		if requests, err = cart.DecodeRecord(body); err != nil {
			return cart.Invalid("%s", err)
		}
		return cart.CheckRange("the number of requests", int64(len(requests)), 0, cart.MaxBatchRequests)
	})
	if err != nil {
		return nil, err
	}
	return s.Reserve(c.Request().Context(), lane, requests)
}

func (s server) settle(ctx context.Context, overdue []cart.Acceptance) ([]cart.Outcome, error) {
	err := cart.CheckRange("the number of requests", int64(len(overdue)), 0, cart.MaxBatchRequests)
	for _, acceptance := range overdue {
		err = cmp.Or(err, acceptance.Check())
	}
	if err != nil {
		return nil, err
	}
	return s.Settle(ctx, overdue)
}

func (s server) state(ctx context.Context, skus []string) (cart.BackendState, error) {
	err := cart.CheckRange("the number of SKUs", int64(len(skus)), 0, cart.MaxItems)
	for _, sku := range skus {
		err = cmp.Or(err, cart.CheckName("sku", sku))
	}
	if err != nil {
		return cart.BackendState{}, err
	}
	return s.State(ctx, skus)
}
