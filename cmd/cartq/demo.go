package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"

	"cartq/api/demo"
	"cartq/pkg/cart"
	"cartq/pkg/web"
)

const demoGreeting = `
cartq is running with a made-up catalogue.

  Shop     %[1]s/shop
  Console  %[1]s/console  (the admin key is in %[3]s)

Add a T-shirt to a cart:

curl -s '%[1]s/v1/cart-requests?wait=5s' -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"user_id":"u1","items":[{"sku":"TEE-M","quantity":1}]}'

`

// demoShop is what --demo adds to serve. The nil one adds nothing.
type demoShop struct {
	shop     *demo.Shop
	greeting string
	seeded   atomic.Bool
}

func (c *serveCmd) checkDemo() error {
	switch {
	case c.Demo && !web.IsLoopback(c.Server.Listen):
		return errors.New("--demo needs a loopback --listen, as its shop lets anyone buy")
	case c.Demo && (c.Procedure != "" || c.Server.TLSCert != ""):
		return errors.New("--demo cannot be used with --procedure or --tls-cert")
	}
	return nil
}

func (c *serveCmd) newDemo(s *server) (d *demoShop, err error) {
	if !c.Demo {
		return d, nil
	}
	url, key := "http://"+s.listener.Addr().String(), c.StorefrontKey.first()
	d = &demoShop{greeting: fmt.Sprintf(demoGreeting, url, key, filepath.Join(c.Data, keysFile))}
	d.shop, err = demo.New(demo.Config{URL: url, StorefrontKey: key, AdminKey: c.AdminKey.first(), Log: s.log})
	return d, err
}

func (d *demoShop) wrap(handler http.Handler) http.Handler {
	if d == nil {
		return handler
	}
	return d.shop.Handler(handler)
}

func (d *demoShop) seed(ctx context.Context) error {
	if d == nil {
		return nil
	}
	if err := d.shop.Seed(ctx); err != nil {
		return fmt.Errorf("making the demo catalogue: %w", err)
	}
	d.seeded.Store(true)
	_, err := fmt.Print(d.greeting)
	return err
}

func (d *demoShop) ready() error {
	if d != nil && !d.seeded.Load() {
		return cart.NotReady("the demo catalogue is being made")
	}
	return nil
}
