package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// inventoryRoutes are the backend's public routes. Nothing else reaches it, so
// its internal ones stay out of a client's reach.
var inventoryRoutes = []string{
	"GET /v1/products/:sku",
	"GET /v1/carts/:user_id",
	"DELETE /v1/carts/:user_id",
	"DELETE /v1/carts/:user_id/items/:sku",
	"POST /v1/carts/:user_id/merge",
	"POST /v1/orders",
	"GET /v1/orders/:id",
	"POST /v1/orders/:id/status",
	"GET /v1/users/:user_id/orders",
	"GET /v1/users/:user_id/actions",

	"GET /v1/admin/products",
	"PUT /v1/admin/products/:sku",
	"DELETE /v1/admin/products/:sku",
	"PUT /v1/admin/stock/:sku",
	"POST /v1/admin/stock/:sku/adjustments",
	"POST /v1/admin/imports",
	"GET /v1/admin/export",
	"GET /v1/admin/orders",
	"GET /v1/admin/events",
	"GET /v1/admin/audit",
	"GET /v1/admin/capacity",
	"PUT /v1/admin/capacity",
}

func (s *Server) passToInventory(c echo.Context) error {
	if c.Request().Method != http.MethodGet {
		defer s.Reopen()
	}
	if c.Request().Method == http.MethodPut && c.Path() == adminPrefix+"capacity" {
		defer s.learnCap(c.Request().Context())
	}
	s.cfg.Inventory.ServeHTTP(c.Response().Writer, c.Request())
	return nil
}

func (s *Server) getAvailability(c echo.Context) error {
	skus := c.QueryParams()["sku"]
	if len(skus) == 0 || len(skus) > cart.MaxItems {
		return cart.Invalid("sku must be given 1 to %d times, not %d", cart.MaxItems, len(skus))
	}
	for _, sku := range skus {
		if err := cart.CheckName("sku", sku); err != nil {
			return err
		}
	}
	known, err := s.stock.Available(c.Request().Context(), time.Now(), skus)
	if err != nil {
		return err
	}
	type item struct {
		SKU       string `json:"sku"`
		Available int64  `json:"available"`
	}
	items := make([]item, len(known))
	for i, product := range known {
		items[i] = item{product.SKU, product.Available}
	}
	return web.JSON(c, http.StatusOK, wire.Page[item]{Items: items})
}
