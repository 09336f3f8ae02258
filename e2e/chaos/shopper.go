package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"

	"cartq/e2e/chaos/checker"
)

// endings are what a shopper does with a cart: the statuses that its order goes
// through. The other visits keep their cart, or empty it.
var endings = [][]string{
	{"created"},
	{"created", "paid"},
	{"created", "paid", "shipped"},
	{"created", "cancelled"},
}

// shopper makes one visit, as a user of its own.
type shopper struct {
	*client
	checker.Visit
	number int
	random *rand.Rand
}

func newShopper(c *client, seed uint64, number int) *shopper {
	return &shopper{
		client: c, number: number, random: rand.New(rand.NewPCG(seed, uint64(number))),
		Visit: checker.Visit{User: fmt.Sprint("shopper-", number)},
	}
}

// visit returns an error if a call was refused that should not have been. What
// cart requests are told is left to the checker.
func (s *shopper) visit(ctx context.Context) error {
	if s.chance(0.1) {
		s.Released = true
		s.request(ctx, checker.Units{perishable: 1}, true)
		return nil
	}
	for range 1 + s.random.IntN(8) {
		s.request(ctx, s.basket(), false)
	}
	var cart holding
	if err := s.insist(ctx, call{method: http.MethodGet, path: "/v1/carts/" + s.User}, &cart); err != nil {
		return err
	}
	switch s.Cart = cart.units(); {
	case len(s.Cart) == 0 || s.chance(0.4):
		return nil
	case s.chance(0.25):
		s.Released = true
		return s.insist(ctx, call{method: http.MethodDelete, path: "/v1/carts/" + s.User}, nil)
	default:
		return s.checkOut(ctx, endings[s.random.IntN(len(endings))])
	}
}

func (s *shopper) basket() checker.Units {
	basket := checker.Units{}
	if s.chance(0.4) {
		basket[hotSKU(s.random.Int())] = 1
	}
	if s.chance(0.15) {
		basket[dropSKU(s.number/visitsPerDrop)] = 1 + s.random.Int64N(2)
	}
	for len(basket) == 0 || s.chance(0.2) {
		basket[plainSKU(s.random.Int())] += 1 + s.random.Int64N(3)
	}
	return basket
}

func (s *shopper) request(ctx context.Context, basket checker.Units, walkAway bool) {
	request := &checker.Request{Key: fmt.Sprint(s.User, "/", len(s.Requests)), Items: basket}
	s.Requests = append(s.Requests, request)
	var items []line
	for sku, quantity := range basket {
		items = append(items, line{sku, quantity})
	}
	submit := submission{
		call:     call{method: http.MethodPost, path: "/v1/cart-requests", key: request.Key, body: map[string]any{"user_id": s.User, "items": items}},
		walkAway: walkAway, resubmit: s.chance(0.1),
	}
	if !walkAway && s.chance(0.8) {
		submit.wait = "?wait=2s"
	}
	clients := 1
	if s.chance(0.05) { // a double click, where either may be the first
		clients, submit.retry = 2, true
	}
	request.Told = make([][]checker.Answer, clients)
	var clicks sync.WaitGroup
	for i := range clients {
		clicks.Go(func() { request.Told[i] = s.pursue(ctx, submit) })
	}
	clicks.Wait()
}

func (s *shopper) checkOut(ctx context.Context, statuses []string) error {
	next := call{method: http.MethodPost, path: "/v1/orders", key: "checkout", body: map[string]string{"user_id": s.User}}
	for _, status := range statuses {
		if s.Order != nil {
			next = call{method: http.MethodPost, path: "/v1/orders/" + s.Order.ID + "/status", body: map[string]string{"status": status}}
		}
		var order holding
		if err := s.insist(ctx, next, &order); err != nil {
			return err
		}
		if s.Order = new(order.order()); order.Status != status {
			return fmt.Errorf("the order of %s is %s, not %s", s.User, order.Status, status)
		}
	}
	return nil
}

func (s *shopper) chance(p float64) bool { return s.random.Float64() < p }
