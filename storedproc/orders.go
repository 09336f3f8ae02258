package storedproc

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

const maxReferenceBytes = 255

func (b *Backend) createOrder(c echo.Context) error {
	var checkout wire.Checkout
	err := web.Decode(c, &checkout)
	err = cmp.Or(err, cart.CheckName("user_id", checkout.UserID), cart.CheckText("reference", checkout.Reference, maxReferenceBytes))
	if err != nil {
		return err
	}
	// Version 7 IDs are in time order, so new orders share index pages.
	id, err := uuid.NewV7()
	if err != nil {
		return err
	}
	order := cartCall(checkout.UserID)
	order.class = capacity.Checkout
	return b.answerOnce(c, http.StatusCreated, order, checkout.UserID, checkout, func(state *rules.State) (any, error) {
		return state.Checkout(id.String(), checkout)
	})
}

func onlyOrder(state *rules.State, id string) (*rules.Order, error) {
	if len(state.Orders) == 0 {
		return nil, cart.NotFound("no order has the id %q", id)
	}
	return state.Orders[0], nil
}

func (b *Backend) getOrder(c echo.Context) error {
	id, err := web.Name(c, "id")
	if err != nil {
		return err
	}
	state, err := b.read(c.Request().Context(), capacity.Shopper, rules.Scope{Orders: []string{id}})
	if err != nil {
		return err
	}
	order, err := onlyOrder(state, id)
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, order)
}

func (b *Backend) setOrderStatus(c echo.Context) error {
	var notice wire.StatusChange
	id, err := decodeFor(c, "id", &notice)
	err = cmp.Or(err, cart.CheckName("status", string(notice.Status)), rules.CheckStatus("status", notice.Status),
		rules.CheckStatus("expected_status", notice.ExpectedStatus), cart.CheckText("details", notice.Details, maxNoteBytes))
	if err != nil {
		return err
	}
	change := call{class: capacity.Checkout, scope: rules.Scope{Orders: []string{id}}}
	return b.answerOnce(c, http.StatusOK, change, id, notice, func(state *rules.State) (any, error) {
		order, err := onlyOrder(state, id)
		if err != nil {
			return nil, err
		}
		if refusal := state.SetStatus(order, notice); refusal != nil {
			return refusal, nil
		}
		return order, nil
	})
}

func (b *Backend) listUserOrders(c echo.Context) error {
	userID, err := web.Name(c, "user_id")
	if err != nil {
		return err
	}
	return b.answerOrders(c, capacity.Shopper, rules.OrderFilter{UserID: userID})
}

func (b *Backend) listOrders(c echo.Context) (err error) {
	filter := rules.OrderFilter{Status: rules.OrderStatus(c.QueryParam("status"))}
	filter.Reference, err = textParam(c, "reference", maxReferenceBytes)
	if err = cmp.Or(err, rules.CheckStatus("status", filter.Status)); err != nil {
		return err
	}
	if since := c.QueryParam("updated_since"); since != "" {
		if filter.UpdatedSince, err = time.Parse(time.RFC3339, since); err != nil {
			return cart.Invalid("updated_since must be an RFC 3339 time, such as 2030-01-02T15:04:05Z (write a + as %%2B)")
		}
	}
	return b.answerOrders(c, capacity.Admin, filter)
}

func (b *Backend) answerOrders(c echo.Context, class capacity.Class, filter rules.OrderFilter) error {
	limit, after, err := web.Paging[rules.OrderPosition](c)
	if err = cmp.Or(err, cart.CheckText("after", after.ID, cart.MaxNameBytes)); err != nil {
		return err
	}
	filter.After, filter.Limit = after, limit+1
	orders, err := query(c.Request().Context(), b, class, func(ctx context.Context) ([]*rules.Order, error) {
		return b.inventory.Orders(ctx, filter)
	})
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, web.PageOf(orders, limit, filter.Position))
}
