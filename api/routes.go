package api

import (
	_ "embed"
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// OpenAPI is the API's description, in YAML.
//
//go:embed openapi.yaml
var OpenAPI []byte

func (s *Server) routes() http.Handler {
	e := web.New(s.cfg.Cluster.Log)
	web.Health(e, s.ready)
	e.GET("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", OpenAPI) })

	handlers := map[*wire.Route]echo.HandlerFunc{
		wire.SubmitCartRequest:   s.traced("submit", s.postRequest),
		wire.GetCartRequest:      s.getRequest,
		wire.SubmitCartRequests:  s.traced("submit", s.postBatch),
		wire.GetCartRequests:     s.postStatuses,
		wire.SetCartItemQuantity: s.traced("set quantity", s.patchLine),
		wire.EnterDraw:           s.enterDraw,
		wire.GetAvailability:     s.getAvailability,

		wire.GetLive:            s.getLive,
		wire.ListHotProducts:    s.listHotProducts,
		wire.MarkHot:            s.markHot,
		wire.UnmarkHot:          s.unmarkHot,
		wire.ListTopProducts:    s.listTopProducts,
		wire.ListSources:        s.listSources,
		wire.ListSourceRequests: s.listSourceRequests,
		wire.ListBlocks:         s.listBlocks,
		wire.BlockSource:        s.block,
		wire.UnblockSource:      s.unblock,
		wire.ListExemptions:     s.listExemptions,
		wire.GetAutoBlock:       s.getAutoBlock,
		wire.SetAutoBlock:       s.setAutoBlock,
		wire.ResetAutoBlock:     s.resetAutoBlock,
		wire.ListParked:         s.listParked,
		wire.DeleteParked:       s.discardParked,
		wire.ReplayParked:       s.replayParked,
	}
	for _, route := range wire.Routes {
		handle := handlers[route]
		// Only these reach the backend, so a client cannot call its internal routes.
		if route.Role == wire.Backend && handle == nil {
			handle = s.passToInventory
		}
		web.Add(e, route, handle, func(next echo.HandlerFunc) echo.HandlerFunc {
			return func(c echo.Context) error {
				if err := s.authorize(c.Request(), route.AdminOnly()); err != nil {
					return err
				}
				return next(c)
			}
		})
	}
	return e
}

func (s *Server) authorize(r *http.Request, adminOnly bool) error {
	key := web.Bearer(r)
	storefront := s.cfg.StorefrontKeys.Has(key)
	switch {
	case storefront && !adminOnly, s.cfg.AdminKeys.Has(key):
		web.Authorized(r)
		return nil
	case storefront:
		return cart.Refuse(http.StatusForbidden, "forbidden", "Authorization has the storefront key; this route takes the admin key")
	}
	return web.WrongKey(r, key, web.BearerAdvice)
}
