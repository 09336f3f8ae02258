package api

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/control"
	"cartq/pkg/web"
)

func (s *Server) getLive(c echo.Context) error {
	return web.JSON(c, http.StatusOK, s.cfg.Hub.Live(time.Now()))
}

// markView is what hot marks and blocks have in common.
type markView struct {
	By        control.MarkedBy `json:"by"`
	Since     time.Time        `json:"since"`
	ExpiresAt time.Time        `json:"expires_at,omitzero"`
}

type hotProductView struct {
	SKU string `json:"sku"`
	markView
	RequestsPerMinute int `json:"requests_per_minute"`
}

func (s *Server) viewHotProduct(mark control.Mark) hotProductView {
	return hotProductView{mark.Name, markView{mark.By, mark.Since, mark.ExpiresAt}, s.cfg.Hub.ProductRequests(time.Now(), mark.Name)}
}

func (s *Server) listHotProducts(c echo.Context) error {
	return writeMarks(c, s.cfg.Hub.Marks().HotProducts(time.Now()), s.viewHotProduct)
}

func (s *Server) markHot(c echo.Context) error {
	sku, err := web.Name(c, "sku")
	if err != nil {
		return err
	}
	if err := web.Decode(c, &struct{}{}); err != nil {
		return err
	}
	mark, err := s.cfg.Hub.MarkHot(c.Request().Context(), sku)
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, s.viewHotProduct(mark))
}

func (s *Server) unmarkHot(c echo.Context) error { return remove(c, "sku", s.cfg.Hub.UnmarkHot) }

func (s *Server) listTopProducts(c echo.Context) error {
	type view struct {
		SKU               string `json:"sku"`
		RequestsPerMinute int    `json:"requests_per_minute"`
		Hot               bool   `json:"hot"`
	}
	now := time.Now()
	return writeRanking(c, s.cfg.Hub.TopProducts(now), func(product control.Count) view {
		return view{product.Name, product.N, s.cfg.Hub.Marks().IsHot(now, product.Name)}
	})
}

func (s *Server) listSources(c echo.Context) error {
	return writeRanking(c, s.cfg.Hub.Sources(time.Now()), func(source control.Source) control.Source { return source })
}

func (s *Server) listSourceRequests(c echo.Context) error {
	source, err := web.Name(c, "source")
	if err != nil {
		return err
	}
	limit, skip, err := web.Paging[uint16](c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), callTimeout)
	defer cancel()
	statusItems, err := s.cfg.Statuses.BySource(ctx, source, min(int(skip)+limit+1, web.MaxLimit))
	if err != nil {
		return err
	}
	return writeRanking(c, statusItems, func(statusItem cart.StatusItem) *requestView { return viewOf(&statusItem) })
}
