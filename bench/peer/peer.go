// Package peer holds what a shop might run instead of cartq. Each but D sits
// behind cartq's own HTTP front, and all do the work that cartq does for a
// request: keep its outcome by idempotency key, take stock, and add a cart line
// that expires, all on disk before the answer.
//
// Peers take one item a request, and have no limits, sale windows, rate limits
// or event log. Each omission is in their favour.
package peer

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
)

// These are cartq's defaults.
const (
	requestTimeout = 10 * time.Second
	cartHold       = 30 * time.Minute
	retention      = 24 * time.Hour
)

// Kind names a peer.
type Kind string

// The peers.
const (
	// Procedure calls a PostgreSQL procedure per request.
	Procedure Kind = "A"
	// Script runs a Lua script per request, with concurrent requests pipelined.
	Script Kind = "B"
	// PooledScript is Script with a connection per request in flight.
	PooledScript Kind = "B unpipelined"
	// Pattern is the queue pattern as published, in front of Procedure.
	Pattern Kind = "C"
	// Recipe is the usual one on Cassandra: a lightweight transaction per request.
	Recipe Kind = "E"
	// Ceiling stores nothing. No server behind this front can beat it.
	Ceiling Kind = "ceiling"
)

// Config describes one peer's process.
type Config struct {
	Kind         Kind
	Address, Key string
	// Store is a database's URL, or for the scripts a host and port.
	Store    string
	PoolSize int
}

// Catalog is a run of products with the same stock.
type Catalog struct {
	Prefix string
	Count  int
	Units  int
}

// SKU names the catalogue's nth product.
func (c Catalog) SKU(n int) string { return c.Prefix + "-" + strconv.Itoa(n) }

// store is what differs between peers.
type store interface {
	stock(ctx context.Context, catalog Catalog) error
	// add decides a request once per ID. It returns "succeeded", a cart.Reason,
	// or keyReused.
	add(ctx context.Context, request *cart.Request) (outcome string, err error)
}

const (
	succeeded = string(cart.Succeeded)
	keyReused = "key_reused"
)

// Serve runs a peer until ctx ends.
func Serve(ctx context.Context, config Config, log *slog.Logger) error {
	store, err := open(ctx, config, log)
	if err != nil {
		return err
	}
	e := web.New(log)
	authorized := web.Require(web.NewKeys(config.Key))
	e.POST("/v1/cart-requests", func(c echo.Context) error { return submit(c, store) }, authorized)
	if p, takesOrders := store.(*procedure); takesOrders {
		e.POST("/v1/orders", p.checkOut, authorized)
		e.POST("/v1/orders/:id/status", p.pay, authorized)
	}
	e.PUT("/catalog", func(c echo.Context) error {
		var catalog Catalog
		if err := web.Decode(c, &catalog); err != nil {
			return err
		}
		return store.stock(c.Request().Context(), catalog)
	}, authorized)

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Address)
	if err != nil {
		return err
	}
	return web.Serve(ctx, web.NewListener(listener, web.MaxConnections), nil, e, log)
}

func open(ctx context.Context, config Config, log *slog.Logger) (store, error) {
	switch config.Kind {
	case Procedure:
		return openProcedure(ctx, config)
	case Script, PooledScript:
		return openScript(config)
	case Pattern:
		return openPattern(ctx, config, log)
	case Recipe:
		return openRecipe(ctx, config)
	case Ceiling:
		return nothing{}, nil
	}
	return nil, fmt.Errorf("there is no peer %q", config.Kind)
}

func submit(c echo.Context, store store) error {
	request, err := decode(c)
	if err != nil {
		return err
	}
	// Without a context that can end, the drivers skip a watcher per call. The
	// load generator has its own deadline.
	outcome, err := store.add(context.WithoutCancel(c.Request().Context()), request)
	if err != nil {
		return err
	}
	answer := struct {
		ID     string      `json:"id"`
		Status cart.Status `json:"status"`
		Reason string      `json:"reason,omitzero"`
	}{ID: request.ID, Status: cart.Status(outcome)}
	switch {
	case outcome == keyReused:
		return cart.KeyReused()
	case !answer.Status.Final():
		answer.Status, answer.Reason = cart.Rejected, outcome
	}
	return web.JSON(c, http.StatusOK, &answer)
}

func decode(c echo.Context) (*cart.Request, error) {
	var body struct {
		UserID string      `json:"user_id"`
		Source string      `json:"source"`
		Items  []cart.Item `json:"items"`
	}
	if err := web.Decode(c, &body); err != nil {
		return nil, err
	}
	key, keyErr := web.IdempotencyKey(c)
	items, itemsErr := cart.SumItems(body.Items)
	if err := cmp.Or(keyErr, itemsErr, cart.CheckName("user_id", body.UserID)); err != nil {
		return nil, err
	}
	if len(items) > 1 {
		return nil, cart.Invalid("a peer takes one item")
	}
	return newRequest(body.UserID, body.Source, key, items), nil
}

func newRequest(userID, source, key string, items []cart.Item) *cart.Request {
	now := time.Now()
	return &cart.Request{Items: items, Acceptance: cart.Acceptance{
		ID:          cart.RequestID(userID, key),
		Fingerprint: cart.Fingerprint(items[0].SKU, strconv.FormatInt(items[0].Quantity, 10)),
		UserID:      userID,
		Source:      cmp.Or(source, userID),
		AcceptedAt:  now,
		Deadline:    now.Add(requestTimeout),
	}}
}

type nothing struct{}

func (nothing) stock(context.Context, Catalog) error               { return nil }
func (nothing) add(context.Context, *cart.Request) (string, error) { return succeeded, nil }
