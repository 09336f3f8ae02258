package api

import (
	_ "embed"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
)

// OpenAPI is the API's description, in YAML.
//
//go:embed openapi.yaml
var OpenAPI []byte

const (
	requestsPath = "/v1/cart-requests"
	adminPrefix  = "/v1/admin/"
)

func (s *Server) routes() http.Handler {
	e := web.New(s.log)
	web.Health(e, s.ready)
	e.GET("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", OpenAPI) })

	for route, handle := range map[string]echo.HandlerFunc{
		"POST " + requestsPath:                s.traced("submit", s.postRequest),
		"GET " + requestsPath + "/:id":        s.getRequest,
		"PATCH /v1/carts/:user_id/items/:sku": s.traced("set quantity", s.patchLine),
		"GET /v1/availability":                s.getAvailability,

		"GET /v1/admin/live":                     s.getLive,
		"GET /v1/admin/hot-products":             s.listHotProducts,
		"PUT /v1/admin/hot-products/:sku":        s.markHot,
		"DELETE /v1/admin/hot-products/:sku":     s.unmarkHot,
		"GET /v1/admin/top-products":             s.listTopProducts,
		"GET /v1/admin/sources":                  s.listSources,
		"GET /v1/admin/sources/:source/requests": s.listSourceRequests,
		"GET /v1/admin/blocks":                   s.listBlocks,
		"PUT /v1/admin/blocks/:source":           s.block,
		"DELETE /v1/admin/blocks/:source":        s.unblock,
		"GET /v1/admin/auto-block":               s.getAutoBlock,
		"PUT /v1/admin/auto-block":               s.setAutoBlock,
		"DELETE /v1/admin/auto-block":            s.resetAutoBlock,
		"GET /v1/admin/parked":                   s.listParked,
		"DELETE /v1/admin/parked/:id":            s.discardParked,
		"POST /v1/admin/parked/:id/replay":       s.replayParked,
	} {
		s.add(e, route, handle)
	}
	for _, route := range inventoryRoutes {
		s.add(e, route, s.passToInventory)
	}
	return e
}

// add registers "METHOD path". The path alone decides which key it takes, so no
// admin route can be left open by mistake.
func (s *Server) add(e *echo.Echo, route string, handle echo.HandlerFunc) {
	method, path, _ := strings.Cut(route, " ")
	adminOnly := strings.HasPrefix(path, adminPrefix)
	e.Add(method, path, func(c echo.Context) error {
		if err := s.authorize(web.Bearer(c.Request()), adminOnly); err != nil {
			return err
		}
		// Echo lets a last parameter swallow the rest of the path, which a proxy
		// might resolve to another route. A slash in a name comes percent-encoded.
		for _, value := range c.ParamValues() {
			if strings.Contains(value, "/") {
				return echo.ErrNotFound
			}
		}
		if err := web.CheckQuery(c); err != nil {
			return err
		}
		return handle(c)
	})
}

func (s *Server) authorize(key string, adminOnly bool) error {
	storefront := s.cfg.StorefrontKeys.Has(key)
	switch {
	case storefront && !adminOnly, s.cfg.AdminKeys.Has(key):
		return nil
	case storefront:
		return cart.Refuse(http.StatusForbidden, "forbidden", "Authorization has the storefront key; this route takes the admin key")
	}
	return web.Unauthorized()
}
