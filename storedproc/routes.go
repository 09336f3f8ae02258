package storedproc

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// Routes serves the product, cart and order routes, for an API in the same
// process. It checks no key.
func (b *Backend) Routes() http.Handler {
	e := web.New(b.config.Log)
	b.addRoutes(e)
	return e
}

// Handler is the whole server of `cartq storedproc`.
func (b *Backend) Handler(keys web.Keys) http.Handler {
	e := web.New(b.config.Log)
	web.Health(e, b.Ready)
	b.addRoutes(e, web.Require(keys))
	b.addInternalRoutes(e, web.Require(keys))
	return e
}

func (b *Backend) addRoutes(e *echo.Echo, guards ...echo.MiddlewareFunc) {
	e.GET("/v1/admin/capacity", b.getCapacity, guards...)
	e.PUT("/v1/admin/capacity", b.putCapacity, guards...)

	route := func(method, path string, handler echo.HandlerFunc) {
		if b.inventory == nil {
			handler = func(echo.Context) error { return noInventory() }
		}
		e.Add(method, path, handler, guards...)
	}
	route(http.MethodGet, "/v1/products/:sku", b.getProduct)
	route(http.MethodGet, "/v1/admin/products", b.listProducts)
	route(http.MethodPut, "/v1/admin/products/:sku", b.putProduct)
	route(http.MethodDelete, "/v1/admin/products/:sku", b.deleteProduct)
	route(http.MethodPut, "/v1/admin/stock/:sku", b.countStock)
	route(http.MethodPost, "/v1/admin/stock/:sku/adjustments", b.adjustStock)
	route(http.MethodPost, "/v1/admin/imports", b.importCatalogue)
	route(http.MethodGet, "/v1/admin/export", b.exportCatalogue)
	route(http.MethodGet, "/v1/admin/audit", b.audit)

	route(http.MethodGet, "/v1/carts/:user_id", b.getCart)
	route(http.MethodDelete, "/v1/carts/:user_id", b.emptyCart)
	route(http.MethodDelete, "/v1/carts/:user_id/items/:sku", b.removeLine)
	route(http.MethodPost, "/v1/carts/:user_id/merge", b.mergeCart)

	route(http.MethodPost, "/v1/orders", b.createOrder)
	route(http.MethodGet, "/v1/orders/:id", b.getOrder)
	route(http.MethodPost, "/v1/orders/:id/status", b.setOrderStatus)
	route(http.MethodGet, "/v1/users/:user_id/orders", b.listUserOrders)
	route(http.MethodGet, "/v1/admin/orders", b.listOrders)

	route(http.MethodGet, "/v1/users/:user_id/actions", b.listActions)
	route(http.MethodGet, "/v1/admin/events", b.listEvents)
}

func noInventory() error {
	return cart.Refuse(http.StatusNotImplemented, "not_implemented",
		"this deployment reserves stock with the shop's own procedure, so cartq keeps no products, carts or orders")
}

func (b *Backend) getCapacity(c echo.Context) error {
	return web.JSON(c, http.StatusOK, b.capacity.Status())
}

func (b *Backend) putCapacity(c echo.Context) error {
	var change wire.CapacityUpdate
	if err := web.Decode(c, &change); err != nil {
		return err
	}
	if err := b.capacity.Apply(c.Request().Context(), change); err != nil {
		return err
	}
	status := b.capacity.Status()
	b.config.Log.Info("an operator changed the capacity", "max_transactions", status.MaxTransactions,
		"max_requests_per_second", status.MaxRequestsPerSecond, "paused_lanes", status.PausedLanes)
	return web.JSON(c, http.StatusOK, status)
}
