package demo

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/web"
)

const ordersShown = 5

// page is all that the shop's one page shows.
type page struct {
	// Now lets the page count down by the server's clock.
	Now      time.Time        `json:"now"`
	Drop     string           `json:"drop"`
	Products []client.Product `json:"products"`
	Cart     client.Cart      `json:"cart"`
	Orders   []client.Order   `json:"orders"`
}

func (s *Shop) state(c echo.Context, userID string) (any, error) {
	ctx := c.Request().Context()
	state := page{Now: time.Now().UTC(), Drop: dropSKU}
	// A shop with real traffic has names and prices of its own, and asks only
	// for Availability, which is cached.
	for _, entry := range catalog {
		product, err := s.cartq.Product(ctx, entry.sku)
		if err == nil {
			state.Products = append(state.Products, product)
		} else if client.Code(err) != "not_found" {
			return nil, err
		}
	}
	for order, err := range s.cartq.UserOrders(ctx, userID) {
		if err != nil {
			return nil, err
		}
		if state.Orders = append(state.Orders, order); len(state.Orders) == ordersShown {
			break
		}
	}
	var err error
	state.Cart, err = s.cartq.Cart(ctx, userID)
	return state, err
}

func (s *Shop) add(c echo.Context, userID string) (any, error) {
	var item client.Item
	if err := web.Decode(c, &item); err != nil {
		return nil, err
	}
	basket := client.Basket{UserID: userID, Items: []client.Item{item}}
	result, err := s.cartq.Add(c.Request().Context(), basket, clickKey(c))
	if _, undecided := errors.AsType[*client.Undecided](err); undecided {
		return nil, cart.Refuse(http.StatusBadGateway, "undecided", "the item may yet be added; the cart will show it")
	}
	return result, err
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
// click acts once even if the browser sends it again.
func clickKey(c echo.Context) client.Option {
	return client.WithKey(c.Request().Header.Get("Idempotency-Key"))
}
