package api

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/control"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

func (s *Server) getLive(c echo.Context) error {
	return web.JSON(c, http.StatusOK, s.cfg.Hub.Live(time.Now()))
}

func viewMark(mark control.Mark) wire.Mark {
	return wire.Mark{By: string(mark.By), Since: mark.Since, ExpiresAt: mark.ExpiresAt}
}

func (s *Server) viewHotProduct(mark control.Mark) wire.HotProduct {
	return wire.HotProduct{SKU: mark.Name, Mark: viewMark(mark), RequestsPerMinute: int64(s.cfg.Hub.ProductRequests(time.Now(), mark.Name))}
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
	now := time.Now()
	return writeRanking(c, s.cfg.Hub.TopProducts(now), func(product control.Count) wire.TopProduct {
		return wire.TopProduct{SKU: product.Name, RequestsPerMinute: int64(product.N), Hot: s.cfg.Hub.Marks().IsHot(now, product.Name)}
	})
}

func (s *Server) listSources(c echo.Context) error {
	return writeRanking(c, s.cfg.Hub.Sources(time.Now()), func(source wire.Source) wire.Source { return source })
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
