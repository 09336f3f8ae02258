package demo

import (
	"context"
	"sync"
	"time"

	"cartq/pkg/client"
)

// productsKept is short, so that a change made in the console soon shows.
const productsKept = 2 * time.Second

// offer is a product as its card shows it.
type offer struct {
	client.Availability
	Name         string `json:"name"`
	UnitPrice    string `json:"unit_price"`
	PerUserLimit int64  `json:"per_user_limit,omitzero"`
	OnHand       int64  `json:"on_hand"`
}

// productCache stands in for a shop's own catalogue. Reading a product from
// cartq reaches the database, which a page view should never do.
type productCache struct {
	mu     sync.Mutex
	readAt time.Time
	bySKU  map[string]client.Product
}

// offers joins the shop's names and prices with cartq's cached availability.
func (s *Shop) offers(ctx context.Context) ([]offer, error) {
	products, err := s.products.read(ctx, s.cartq)
	if err != nil {
		return nil, err
	}
	var skus []string
	for _, entry := range catalog {
		if _, exists := products[entry.sku]; exists {
			skus = append(skus, entry.sku)
		}
	}
	available, err := s.cartq.Availability(ctx, skus...)
	offers := make([]offer, len(available))
	for i, units := range available {
		p := products[units.SKU]
		offers[i] = offer{Availability: units, Name: p.Name, UnitPrice: p.UnitPrice, PerUserLimit: p.PerUserLimit, OnHand: p.Stock.OnHand}
	}
	return offers, err
}

func (c *productCache) read(ctx context.Context, cartq *client.Client) (map[string]client.Product, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) < productsKept {
		return c.bySKU, nil
	}
	bySKU := map[string]client.Product{}
	for _, entry := range catalog {
		product, err := cartq.Product(ctx, entry.sku)
		if err == nil {
			bySKU[entry.sku] = product
		} else if client.Code(err) != "not_found" {
			return nil, err
		}
	}
	c.readAt, c.bySKU = time.Now(), bySKU
	return bySKU, nil
}

func (c *productCache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readAt = time.Time{}
}
