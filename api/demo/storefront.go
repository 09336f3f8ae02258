package demo

import (
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/web"
)

// page is all that the shop's one page shows.
type page struct {
	// Now lets the page count down by the server's clock.
	Now      time.Time      `json:"now"`
	Drop     string         `json:"drop"`
	Draw     drawCard       `json:"draw"`
	Products []offer        `json:"products"`
	Cart     client.Cart    `json:"cart"`
	Orders   []client.Order `json:"orders"`
}

func (s *Shop) state(c echo.Context, userID string) (_ any, err error) {
	ctx := c.Request().Context()
	state := page{Now: time.Now().UTC(), Drop: dropSKU}
	if state.Products, err = s.offers(ctx); err != nil {
		return nil, err
	}
	if state.Draw, err = s.drawCard(ctx, userID); err != nil {
		return nil, err
	}
	if state.Cart, err = s.cartq.Cart(ctx, userID); err != nil {
		return nil, err
	}
	state.Orders, err = client.Collect(s.cartq.UserOrders(ctx, userID))
	return state, err
}

func (s *Shop) add(c echo.Context, userID string) (any, error) {
	var item client.Item
	if err := web.Decode(c, &item); err != nil {
		return nil, err
	}
	basket := client.Basket{UserID: userID, Source: source(c), Items: []client.Item{item}}
	return s.cartq.Add(c.Request().Context(), basket, clickKey(c))
}

func (s *Shop) setQuantity(c echo.Context, userID string) (any, error) {
	sku, err := web.Name(c, "sku")
	if err != nil {
		return nil, err
	}
	var line struct {
		Quantity int64 `json:"quantity"`
	}
	if err := web.Decode(c, &line); err != nil {
		return nil, err
	}
	change := client.QuantityChange{UserID: userID, SKU: sku, Quantity: line.Quantity, Source: source(c)}
	return s.cartq.SetQuantity(c.Request().Context(), change, clickKey(c))
}

func (s *Shop) remove(c echo.Context, userID string) (any, error) {
	sku, err := web.Name(c, "sku")
	if err != nil {
		return nil, err
	}
	return s.cartq.RemoveLine(c.Request().Context(), userID, sku)
}

func (s *Shop) checkOut(c echo.Context, userID string) (any, error) {
	// The version makes sure that the shopper orders the cart that they saw.
	var seen struct {
		CartVersion int64 `json:"cart_version"`
	}
	if err := web.Decode(c, &seen); err != nil {
		return nil, err
	}
	return s.cartq.CreateOrder(c.Request().Context(), client.Checkout{UserID: userID, CartVersion: &seen.CartVersion}, clickKey(c))
}

// setOrderStatus stands in for a payment provider's notice.
func (s *Shop) setOrderStatus(status client.OrderStatus) func(echo.Context, string) (any, error) {
	return func(c echo.Context, userID string) (any, error) {
		ctx := c.Request().Context()
		order, err := s.cartq.Order(ctx, c.Param("id"))
		if err != nil {
			return nil, err
		}
		// The storefront's key opens every order: whose it is, the shop must check.
		if order.UserID != userID {
			return nil, cart.NotFound("you have no such order")
		}
		return s.cartq.SetOrderStatus(ctx, order.ID, client.StatusChange{Status: status})
	}
}

// clickKey passes on the key that the page made for one click, so that the
// click acts once even if the page sends it again, as it does after a reload.
func clickKey(c echo.Context) client.Option {
	header := c.Request().Header
	if header.Get("Idempotency-Retry") == "true" {
		return client.Resume(header.Get("Idempotency-Key"))
	}
	return client.WithKey(header.Get("Idempotency-Key"))
}
