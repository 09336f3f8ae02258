package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/sync/errgroup"

	"cartq/e2e/chaos/checker"
)

// The catalogue. Hot and plain products never run out. Drops do: each is wanted
// by visitsPerDrop visits in a row, from both lanes, so some race for a last unit
// all through a run.
const (
	hotProducts, plainProducts, drops = 6, 50, 2000
	plenty, dropUnits, visitsPerDrop  = 10_000_000, 25, 50
	// perishable is held for a second. It is all that some visits ask for.
	perishable = "PERISHABLE"
)

func hotSKU(i int) string   { return fmt.Sprint("HOT-", i%hotProducts) }
func plainSKU(i int) string { return fmt.Sprint("PLAIN-", i%plainProducts) }
func dropSKU(i int) string  { return fmt.Sprint("DROP-", i%drops) }

// stockShop imports the catalogue, and returns what is on the shelves.
func stockShop(ctx context.Context, c *client) (checker.Units, error) {
	stocked, csv := checker.Units{}, []byte("sku,name,unit_price,on_hand,hold_seconds\n")
	add := func(sku string, units int64, holdSeconds string) {
		stocked[sku], csv = units, fmt.Appendf(csv, "%s,%[1]s,9.90,%d,%s\n", sku, units, holdSeconds)
	}
	add(perishable, plenty, "1")
	for i := range hotProducts {
		add(hotSKU(i), plenty, "")
	}
	for i := range plainProducts {
		add(plainSKU(i), plenty, "")
	}
	for i := range drops {
		add(dropSKU(i), dropUnits, "")
	}
	err := c.insist(ctx, call{method: http.MethodPost, path: "/v1/admin/imports", body: csv}, nil)
	for i := range hotProducts {
		err = errors.Join(err, c.insist(ctx, call{method: http.MethodPut, path: "/v1/admin/hot-products/" + hotSKU(i)}, nil))
	}
	return stocked, errors.Join(err, splitStock(ctx, c))
}

type line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

func linesOf(units checker.Units) (lines []line) {
	for sku, quantity := range units {
		lines = append(lines, line{sku, quantity})
	}
	return lines
}

// holding is a cart or an order, as the API shows it.
type holding struct {
	ID     string   `json:"id"`
	User   string   `json:"user_id"`
	Status string   `json:"status"`
	Items  []object `json:"items"`
}

// units sums one of the items' counts.
func (h holding) units(count string) checker.Units {
	units := checker.Units{}
	for _, item := range h.Items {
		sku, _ := item["sku"].(string)
		if quantity, _ := item[count].(float64); quantity != 0 {
			units[sku] += int64(quantity)
		}
	}
	return units
}

func (h holding) order() checker.Order {
	return checker.Order{
		ID: h.ID, User: h.User, Status: h.Status,
		Items: h.units("quantity"), Cancelled: h.units("cancelled"), Shipped: h.units("shipped"), Returned: h.units("returned"),
	}
}

type product struct {
	SKU   string        `json:"sku"`
	Stock checker.Stock `json:"stock"`
}

func (c *client) stock(ctx context.Context, sku string) (checker.Stock, error) {
	var p product
	err := c.insist(ctx, call{method: http.MethodGet, path: "/v1/products/" + sku}, &p)
	return p.Stock, err
}

// parallelReads bounds the calls that gather evidence.
const parallelReads = 64

// askAgain reads each request's status once more, as its first client.
func askAgain(ctx context.Context, c *client, visits []*checker.Visit) {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for _, visit := range visits {
		reads.Go(func() error {
			for _, request := range visit.Requests {
				if id := request.ID(); id != "" {
					request.Told[0] = append(request.Told[0], c.pursue(ctx, submission{call: statusCall(id)})...)
				}
			}
			return nil
		})
	}
	_ = reads.Wait() // the checker judges the answers
}

// inspect reads the state of a shop that has come to rest.
func inspect(ctx context.Context, c *client, stocked checker.Units, visits []*checker.Visit) (checker.Shop, error) {
	shop := checker.Shop{Stocked: stocked, Stock: map[string]checker.Stock{}, Carts: map[string]checker.Units{}}
	// Perishable holds get time to go. Any that stay are leaks, which the checker reports.
	_ = await(ctx, patience/4, func(ctx context.Context) (bool, error) {
		stock, err := c.stock(ctx, perishable)
		return stock.Held == 0, err
	})
	var mu sync.Mutex // guards shop.Carts
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	reads.Go(func() error {
		return list(ctx, c, "/v1/admin/events", func(event checker.Event) { shop.Events = append(shop.Events, event) })
	})
	reads.Go(func() error {
		return list(ctx, c, "/v1/admin/orders", func(h holding) { shop.Orders = append(shop.Orders, h.order()) })
	})
	reads.Go(func() error {
		return list(ctx, c, "/v1/admin/products", func(p product) { shop.Stock[p.SKU] = p.Stock })
	})
	for _, visit := range visits {
		reads.Go(func() error {
			var cart holding
			err := c.insist(ctx, call{method: http.MethodGet, path: "/v1/carts/" + visit.User}, &cart)
			mu.Lock()
			defer mu.Unlock()
			shop.Carts[visit.User] = cart.units("quantity")
			return err
		})
	}
	err := reads.Wait()
	return shop, err
}

// list reads every page of a list. The event feed always has a next page, and
// ends with an empty one.
func list[T any](ctx context.Context, c *client, path string, each func(T)) error {
	for query := "?limit=1000"; ; {
		var page struct {
			Items []T    `json:"items"`
			Next  string `json:"next"`
		}
		if err := c.insist(ctx, call{method: http.MethodGet, path: path + query}, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			each(item)
		}
		if page.Next == "" || len(page.Items) == 0 {
			return nil
		}
		query = "?limit=1000&after=" + url.QueryEscape(page.Next)
	}
}
