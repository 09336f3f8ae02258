package storetest

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

func newProduct(sku string, fields wire.ProductUpdate) *rules.ProductUpdate {
	return &rules.ProductUpdate{
		ProductUpdate: fields, SKU: sku, Name: wire.Set("Product " + sku), UnitPrice: wire.Set(rules.Price(12345)), OnHand: wire.Set[int64](100),
	}
}

func (s *suite) stock(fields wire.ProductUpdate, skus ...string) (last *rules.Product) {
	s.Helper()
	s.update(rules.Scope{SKUs: skus}, func(state *rules.State) (err error) {
		for i := 0; i < len(skus) && err == nil; i++ {
			last, _, err = state.PutProduct(newProduct(skus[i], fields), "")
		}
		return err
	})
	return last
}

// order checks out a new hold, and takes the order through the statuses.
func (s *suite) order(id, user, sku string, statuses ...rules.OrderStatus) (o *rules.Order) {
	s.Helper()
	s.reserve(user, sku)
	s.update(rules.Scope{Users: []string{user}, WholeCarts: true, Limits: true}, func(state *rules.State) (err error) {
		o, err = state.Checkout(id, wire.Checkout{UserID: user, Reference: "for " + user})
		return err
	})
	for _, status := range statuses {
		o = s.notify(id, status, "details")
	}
	return o
}

func (s *suite) readsBack() {
	const sku, user = `湯 "'\%_`, "ann'; --"
	product := s.stock(wire.ProductUpdate{
		LimitGroup: wire.Set("cups"), HoldSeconds: wire.Set[int64](60), SaleStartsAt: wire.Set(s.now.Add(-time.Microsecond)),
	}, sku)
	s.want("the product", s.read(rules.Scope{SKUs: []string{sku, "unknown"}}).Products, map[string]*rules.Product{sku: product})

	order := s.order("order", user, sku, rules.Cancelled, rules.Paid)
	s.want("the order", s.read(rules.Scope{Orders: []string{"order", "unknown"}}).Orders, []*rules.Order{order})

	request, scope := s.request(user, sku)
	var saved *rules.Cart
	s.apply(scope, func(state *rules.State) {
		state.Reserve(&request)
		saved = state.Carts[user]
	})
	state := s.read(rules.Scope{Users: []string{user, "unknown"}, WholeCarts: true})
	s.want("the cart", state.Carts, map[string]*rules.Cart{user: saved})
	s.want("the held units", state.Products[sku].Stock.Held, int64(1))

	for range 2 { // the hold lapses, and then the empty cart is forgotten
		s.now = s.now.AddDate(1, 0, 0)
		s.apply(rules.Scope{Users: []string{user}, WholeCarts: true}, func(state *rules.State) { state.Lapse(user) })
	}
	s.update(rules.Scope{SKUs: []string{sku}}, func(state *rules.State) error { return state.DeleteProduct(sku) })
	state = s.read(rules.Scope{Users: []string{user}, SKUs: []string{sku}})
	s.want("the carts and products left", len(state.Carts)+len(state.Products), 0)
}

func (s *suite) failureChangesNothing() {
	s.stock(wire.ProductUpdate{}, "tee")
	request, scope := s.request("ann", "tee")
	refusal := errors.New("no")
	err := s.try(scope, func(state *rules.State) error {
		state.Reserve(&request)
		return refusal
	})
	state := s.read(scope)
	s.want("the error, and what is stored", []any{errors.Is(err, refusal), len(state.Carts), len(state.Outcomes), state.Products["tee"].Stock.Held},
		[]any{true, 0, 0, int64(0)})
}

func (s *suite) updatesTakeTurns() {
	const callers = 24
	var group errgroup.Group
	for n := range callers {
		// All create one product and reserve it. Two users share the requests.
		request, scope := s.request(fmt.Sprint("user", n%2), "tee")
		group.Go(func() error {
			return s.try(scope, func(state *rules.State) error {
				_, _, err := state.PutProduct(newProduct("tee", wire.ProductUpdate{}), "")
				if len(state.Changes().NewProducts) > 0 {
					return err
				}
				state.Reserve(&request)
				return err
			})
		})
	}
	s.check(group.Wait())
	state := s.read(rules.Scope{Users: []string{"user0", "user1"}, WholeCarts: true})
	s.want("the units held, and in the carts",
		[]int64{state.Products["tee"].Stock.Held, state.Carts["user0"].Lines[0].Quantity + state.Carts["user1"].Lines[0].Quantity},
		[]int64{callers - 1, callers - 1})
	report, err := s.store.Audit(s.Context())
	s.want("the audit", []any{report.OK, err}, []any{true, nil})
}

func (s *suite) keepsOutcomesAndAnswers() {
	request := s.reserve("ann", "unknown")
	again := request
	again.Nonce++
	state := s.read(rules.Scope{Requests: []cart.Request{request, again}})
	s.want("the outcome", state.Outcomes[rules.RequestKey{ID: request.ID, Nonce: request.Nonce}], cart.Outcome{Reason: cart.UnknownSKU, SKU: "unknown"})
	s.want("the outcomes of both nonces", len(state.Outcomes), 1)

	s.apply(rules.Scope{Call: "call"}, func(state *rules.State) { state.Remember("call", -7, []byte(`{"a":1}`)) })
	call := s.read(rules.Scope{Call: "call"}).Call
	s.want("the answer", []any{call.Fingerprint, string(call.Answer)}, []any{int64(-7), `{"a":1}`})
}

func (s *suite) loadsLimits() {
	s.stock(wire.ProductUpdate{PerUserLimit: wire.Set[int64](5), LimitGroup: wire.Set("tops")}, "tee", "vest", "shirt")
	s.order("1", "ann", "vest")
	s.order("2", "ann", "vest", rules.Paid)
	s.order("3", "ann", "shirt", rules.Cancelled)
	_, scope := s.request("ann", "tee")
	state := s.read(scope)
	s.want("the purchases", state.Purchases, map[string]map[string]int64{"ann": {"vest": 2}})
	s.want("the groups", state.Groups, map[string]string{"vest": "tops"})
}

func (s *suite) auditsCounters() {
	s.stock(wire.ProductUpdate{}, "tee")
	s.update(rules.Scope{SKUs: []string{"tee"}}, func(state *rules.State) error {
		p, err := state.Count("tee", wire.StockCount{OnHand: 50})
		p.Stock.Held++
		return err
	})
	report, err := s.store.Audit(s.Context())
	s.want("the audit", []any{report.OK, len(report.Problems), err}, []any{false, 1, nil})
}
