// Package demo is a small made-up shop, and the worked example of package
// client: the browser talks to the shop, and only the shop talks to cartq.
package demo

import (
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/web"
)

const prefix = "/shop"

//go:embed static
var static embed.FS

// Config says how the shop reaches its cartq server.
type Config struct {
	// URL is the server's own address, which must be on loopback.
	URL           string
	StorefrontKey string
	// AdminKey is used only to stock the shop and to start its draws.
	AdminKey string
	Log      *slog.Logger
}

// Shop is the demo storefront.
type Shop struct {
	cartq *client.Client
	admin *client.Client
	log   *slog.Logger

	products productCache
}

// New returns the shop. It lets anyone who reaches it hold and buy stock, so it
// refuses a server that other machines can reach.
func New(config Config) (*Shop, error) {
	if server, err := url.Parse(config.URL); err != nil || !web.IsLoopback(server.Host) {
		return nil, fmt.Errorf("the demo shop has no sign-in, so it runs only on loopback, not at %s: "+
			"use --listen 127.0.0.1:8080, or leave out --demo", config.URL)
	}
	storefront, storefrontErr := client.New(client.Config{URL: config.URL, Key: config.StorefrontKey})
	admin, adminErr := client.New(client.Config{URL: config.URL, Key: config.AdminKey})
	if err := errors.Join(storefrontErr, adminErr); err != nil {
		return nil, err
	}
	return &Shop{cartq: storefront, admin: admin, log: config.Log}, nil
}

// Handler adds the shop to next, at /shop, and sends / there.
func (s *Shop) Handler(next http.Handler) http.Handler {
	e := web.New(s.log)
	e.Pre(localOnly)
	web.Pages(e, prefix, echo.MustSubFS(static, "static"))
	api := e.Group(prefix + "/api")
	api.GET("/state", forShopper(s.state))
	api.POST("/cart/items", forShopper(s.add))
	api.PATCH("/cart/items/:sku", forShopper(s.setQuantity))
	api.DELETE("/cart/items/:sku", forShopper(s.remove))
	api.POST("/orders", forShopper(s.checkOut))
	api.POST("/orders/:id/payment", forShopper(s.setOrderStatus(client.Paid)))
	api.POST("/orders/:id/cancellation", forShopper(s.setOrderStatus(client.Cancelled)))
	api.POST("/draw", forShopper(s.startDraw))
	api.POST("/draw/entry", forShopper(s.enterDraw))
	api.DELETE("/draw/entry", forShopper(s.leaveDraw))
	api.POST("/crowd", forShopper(s.sendCrowd))

	shop := web.Mount(prefix, e, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, prefix+"/", http.StatusFound)
			return
		}
		shop.ServeHTTP(w, r)
	})
}

// localOnly stops DNS rebinding: a site that points its own name at 127.0.0.1
// counts as the same origin, but its calls still carry that name.
func localOnly(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !web.IsLoopback(c.Request().Host) {
			return cart.Refuse(http.StatusForbidden, "not_local", "the demo shop answers only at localhost or 127.0.0.1")
		}
		return next(c)
	}
}
