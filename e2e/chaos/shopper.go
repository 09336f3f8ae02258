package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"

	"cartq/e2e/chaos/checker"
)

// shopper makes one visit, as a user of its own.
type shopper struct {
	*client
	checker.Visit
	number  int
	random  *rand.Rand
	patient bool
	// orderCalls numbers the idempotency keys of the calls about the order.
	orderCalls int
	// accepted, if set, counts its requests as they end. goesOn says whether the run needs more.
	accepted *atomic.Int64
	goesOn   func() bool
}

func newShopper(c *client, seed uint64, number int) *shopper {
	return &shopper{
		client: c, number: number, random: rand.New(rand.NewPCG(seed, uint64(number))),
		Visit: checker.Visit{User: fmt.Sprint("shopper-", number)},
	}
}

// visit returns an error if a call was refused that should not have been. What
// cart requests are told is left to the checker.
func (s *shopper) visit(ctx context.Context, mostBaskets int) error {
	if s.chance(0.1) {
		s.Released = true
		s.request(ctx, checker.Units{perishable: 1}, true)
		return nil
	}
	if s.chance(0.03) {
		return s.payLate(ctx)
	}
	if s.chance(0.08) {
		return s.takeStock(ctx)
	}
	for left := 1 + s.random.IntN(mostBaskets); left > 0 && s.goesOn(); left-- {
		s.request(ctx, s.basket(), false)
	}
	var cart holding
	if err := s.insist(ctx, call{method: http.MethodGet, path: "/v1/carts/" + s.User}, &cart); err != nil {
		return err
	}
	switch s.Cart = cart.units("quantity"); {
	case len(s.Cart) == 0 || s.chance(0.4):
		return nil
	case s.chance(0.25):
		s.Released = true
		return s.insist(ctx, call{method: http.MethodDelete, path: "/v1/carts/" + s.User}, nil)
	default:
		return s.checkOut(ctx)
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
	body := object{"user_id": s.User, "items": linesOf(basket)}
	if held := s.Granted(); len(held) > 0 && s.chance(0.15) {
		if sku := s.anyOf(held); basket[sku] == 0 {
			request.Replaces = checker.Units{sku: 1}
			body["replaces"] = linesOf(request.Replaces)
		}
	}
	s.Requests = append(s.Requests, request)
	submit := submission{
		call:     call{method: http.MethodPost, path: "/v1/cart-requests", key: request.Key, body: body},
		walkAway: walkAway, resubmit: s.chance(0.1),
	}
	if !walkAway && s.chance(0.8) {
		submit.wait = "?wait=2s"
	}
	if !walkAway && s.patient {
		submit.wait = "?wait=20s"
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
	if s.accepted != nil && request.ID() != "" {
		s.accepted.Add(1)
	}
}

func (s *shopper) chance(p float64) bool { return s.random.Float64() < p }
