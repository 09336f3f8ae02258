package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

func (s *Server) passToInventory(c echo.Context) error {
	if c.Request().Method == http.MethodPut && c.Path() == wire.SetCapacity.Path {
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
	known, err := s.policy.Stock.Available(c.Request().Context(), time.Now(), skus)
	return web.Reply(c, wire.Page[cart.Availability]{Items: known}, err)
}
