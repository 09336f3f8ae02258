package api

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/api/admission"
	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

func (s *Server) getLive(c echo.Context) error {
	return web.JSON(c, http.StatusOK, s.backlog.Live(time.Now()))
}

func viewMark(mark admission.Mark) wire.Mark {
	return wire.Mark{By: mark.By, Since: mark.Since, ExpiresAt: mark.ExpiresAt}
}

func (s *Server) viewHotProduct(mark admission.Mark) wire.HotProduct {
	return wire.HotProduct{SKU: mark.Name, Mark: viewMark(mark), RequestsPerMinute: int64(s.policy.Products.Requests(time.Now(), mark.Name))}
}

func (s *Server) listHotProducts(c echo.Context) error {
	return writeMarks(c, s.policy.Products.Hot(time.Now()), s.viewHotProduct)
}

func (s *Server) markHot(c echo.Context) error {
	sku, err := web.Name(c, "sku")
	if err != nil {
		return err
	}
	if err := web.Decode(c, &struct{}{}); err != nil {
		return err
	}
	mark, err := s.policy.Products.MarkHot(c.Request().Context(), sku)
	return web.Reply(c, s.viewHotProduct(mark), err)
}

func (s *Server) unmarkHot(c echo.Context) error {
	return remove(c, "sku", s.policy.Products.UnmarkHot)
}

func (s *Server) listTopProducts(c echo.Context) error {
	now := time.Now()
	return writeRanking(c, s.policy.Products.Top(now), func(product cluster.Count) wire.TopProduct {
		return wire.TopProduct{SKU: product.Name, RequestsPerMinute: int64(product.N), Hot: s.policy.Products.IsHot(now, product.Name)}
	})
}

func (s *Server) listSources(c echo.Context) error {
	return writeRanking(c, s.policy.Sources.Top(time.Now()), func(source wire.Source) wire.Source { return source })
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
	items, err := s.cfg.Statuses.BySource(ctx, source, min(int(skip)+limit+1, web.MaxLimit))
	if err != nil {
		return err
	}
	return writeRanking(c, items, func(item cart.StatusItem) *requestView { return viewOf(&item) })
}
