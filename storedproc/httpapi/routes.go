// Package httpapi serves package inventory over HTTP: the routes that wire.Routes
// gives to the backend, and the internal ones that the other roles call.
package httpapi

import (
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/inventory"
)

type server struct {
	*inventory.Backend
	log *slog.Logger
}

// handlers has one for each route of the backend in wire.Routes.
func (s server) handlers() map[*wire.Route]echo.HandlerFunc {
	return map[*wire.Route]echo.HandlerFunc{
		wire.GetProduct:     byName(s.Product),
		wire.ListProducts:   handle(s.listProducts),
		wire.PutProduct:     byNameBody(s.PutProduct),
		wire.DeleteProduct:  byName(s.DeleteProduct),
		wire.CountStock:     byNameBody(s.CountStock, "on_hand"),
		wire.AdjustStock:    byNameKeyBody(s.AdjustStock, "delta"),
		wire.CountStocks:    handle(s.countStocks),
		wire.DeleteLocation: byNames(s.DeleteLocation),
		wire.ImportProducts: s.importProducts,
		wire.ExportProducts: s.exportProducts,

		wire.GetCart:        byName(s.Cart),
		wire.ClearCart:      byName(s.EmptyCart),
		wire.RemoveCartItem: byNames(s.RemoveLine),
		wire.MergeCart:      byNameKeyBody(s.MergeCart),

		wire.CreateOrder:    created(byKeyBody(s.CreateOrder)),
		wire.GetOrder:       byName(s.Order),
		wire.SetOrderStatus: byNameKeyBody(s.SetOrderStatus),
		wire.ListUserOrders: handle(s.listUserOrders),
		wire.ListOrders:     handle(s.listOrders),
		wire.ExportOrders:   s.exportOrders,

		wire.UpdateOrder:        byNameKeyBody(s.UpdateOrder),
		wire.CancelOrderItems:   byNameKeyBody(s.CancelItems),
		wire.ShipOrderItems:     byNameKeyBody(s.ShipItems),
		wire.ReturnOrderItems:   byNameKeyBody(s.ReturnItems),
		wire.ExchangeOrderItems: byNameKeyBody(s.ExchangeItems),
		wire.CreateStaffOrder:   created(byKeyBody(s.CreateStaffOrder)),

		wire.GetDraw:        byName(s.Draw),
		wire.EnterDraw:      byNameBody(s.EnterDraw),
		wire.GetEntry:       byNames(s.Entry),
		wire.WithdrawEntry:  byNames(s.WithdrawEntry),
		wire.ListDraws:      handle(s.listDraws),
		wire.PutDraw:        byNameBody(s.PutDraw, "skus", "opens_at", "draws_at"),
		wire.EndDraw:        byName(s.EndDraw),
		wire.ListEntries:    handle(s.listEntries),
		wire.GetDrawSummary: byName(s.DrawSummary),
		wire.Disqualify:     byNameBody(s.Disqualify),

		wire.ListUserActions: handle(s.listUserActions),
		wire.ListEvents:      handle(s.listEvents),
		wire.Audit:           plain(s.Audit),
		wire.GetCapacity:     plain(s.Capacity),
		wire.SetCapacity:     byBody(s.SetCapacity),

		wire.ListWebhooks:  plain(s.Webhooks.List),
		wire.RewindWebhook: byNameBody(s.Webhooks.Rewind),
	}
}

// Routes serves the public routes, for an API in the same process. It checks no key.
func Routes(backend *inventory.Backend, log *slog.Logger) http.Handler {
	e := web.New(log)
	server{backend, log}.addRoutes(e)
	return e
}

// Handler is the whole server of `cartq storedproc`.
func Handler(backend *inventory.Backend, keys web.Keys, log *slog.Logger) http.Handler {
	e, s := web.New(log), server{backend, log}
	web.Health(e, backend.Ready)
	s.addRoutes(e, web.Require(keys))
	s.addInternalRoutes(e, web.Require(keys))
	return e
}

func (s server) addRoutes(e *echo.Echo, guards ...echo.MiddlewareFunc) {
	for route, handler := range s.handlers() {
		if err := s.CheckOwnInventory(); err != nil && route != wire.GetCapacity && route != wire.SetCapacity {
			handler = func(echo.Context) error { return err }
		}
		web.Add(e, route, handler, guards...)
	}
}
