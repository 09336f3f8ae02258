package httpapi

import (
	"github.com/labstack/echo/v4"

	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/inventory"
)

func (s server) countStocks(c echo.Context) (result wire.CountsResult, err error) {
	var batch inventory.StockCounts
	if err := web.DecodeUpTo(c, inventory.MaxCountsBytes, &batch); err != nil {
		return result, err
	}
	key, err := web.IdempotencyKey(c)
	if err != nil {
		return result, err
	}
	return s.CountStocks(c.Request().Context(), key, batch)
}
