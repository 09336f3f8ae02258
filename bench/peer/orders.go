package peer

import (
	"cmp"
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// checkOut makes an order of a cart, with one call of a procedure.
func (p *procedure) checkOut(c echo.Context) error {
	var body wire.Checkout
	key, err := web.IdempotencyKey(c)
	if err = cmp.Or(err, web.Decode(c, &body)); err != nil {
		return err
	}
	return p.answer(c, http.StatusCreated, `SELECT id, user_id, status, total::text FROM check_out($1, $2)`, cart.RequestID(body.UserID, key), body.UserID)
}

// pay marks an order as paid, with one call of a procedure.
func (p *procedure) pay(c echo.Context) error {
	if err := web.Decode(c, new(wire.StatusChange)); err != nil {
		return err
	}
	return p.answer(c, http.StatusOK, `SELECT id, user_id, status, total::text FROM pay($1)`, c.Param("id"))
}

func (p *procedure) answer(c echo.Context, status int, query string, args ...any) error {
	var order wire.Order
	err := p.pool.QueryRow(context.WithoutCancel(c.Request().Context()), query, args...).Scan(&order.ID, &order.UserID, &order.Status, &order.Total)
	if err != nil {
		return err
	}
	return web.JSON(c, status, &order)
}
