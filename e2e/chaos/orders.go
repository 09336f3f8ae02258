package chaos

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"cartq/e2e/chaos/checker"
)

// orderStep is one thing that a shopper does with their order. Those that need a unit
// which the order does not have do nothing.
type orderStep func(*shopper, context.Context) error

// endings are what a shopper does after checkout.
var endings = [][]orderStep{
	{},
	{status("paid")},
	{status("paid"), status("shipped")},
	{status("cancelled")},
	{(*shopper).returnToCart},
	{(*shopper).exchangeOne, (*shopper).cancelOne, status("paid")},
	{status("paid"), (*shopper).exchangeOne, (*shopper).shipOne, (*shopper).returnOne, (*shopper).cancelOne},
	{status("paid"), (*shopper).shipOne, status("shipped"), (*shopper).returnOne},
}

type object = map[string]any

// checkOut orders the cart, or now and then one unit of each of its lines.
func (s *shopper) checkOut(ctx context.Context) error {
	body := object{"user_id": s.User}
	if s.Ordered = maps.Clone(s.Cart); s.chance(0.3) {
		for sku := range s.Ordered {
			s.Ordered[sku] = 1
		}
		body["items"] = linesOf(s.Ordered)
	}
	if err := s.order(ctx, "/v1/orders", body); err != nil {
		return err
	}
	for _, next := range endings[s.random.IntN(len(endings))] {
		if err := next(s, ctx); err != nil {
			return err
		}
	}
	return nil
}

// payLate has staff make an order, lets it lapse, and revives it.
func (s *shopper) payLate(ctx context.Context) error {
	s.Ordered, s.ByStaff = checker.Units{plainSKU(s.random.Int()): 2}, true
	if err := s.order(ctx, "/v1/admin/orders", object{"user_id": s.User, "items": linesOf(s.Ordered)}); err != nil {
		return err
	}
	// This is sent once, as a retry could find the time past. The payment works either way.
	const timeToPay = 300 * time.Millisecond
	s.send(ctx, call{method: http.MethodPatch, path: "/v1/orders/" + s.Order.ID, body: object{"pay_by": time.Now().Add(timeToPay)}})
	sleep(ctx, 2*timeToPay)
	return s.setStatus(ctx, object{"status": "paid", "revive": true})
}

// order makes a call under a key of its own, and keeps the order that it answers with.
func (s *shopper) order(ctx context.Context, path string, body object) error {
	s.orderCalls++
	var order holding
	if err := s.insist(ctx, call{method: http.MethodPost, path: path, body: body, key: fmt.Sprint("order-", s.orderCalls)}, &order); err != nil {
		return err
	}
	s.Order = new(order.order())
	return nil
}

func status(to string) orderStep {
	return func(s *shopper, ctx context.Context) error {
		if s.Order.Status == "cancelled" {
			return nil
		}
		return s.setStatus(ctx, object{"status": to})
	}
}

func (s *shopper) setStatus(ctx context.Context, body object) error {
	err := s.order(ctx, "/v1/orders/"+s.Order.ID+"/status", body)
	if err == nil && s.Order.Status != body["status"] {
		return fmt.Errorf("the order of %s is %s, not %s", s.User, s.Order.Status, body["status"])
	}
	return err
}

func (s *shopper) returnToCart(ctx context.Context) error {
	s.ReturnedToCart = true
	return s.setStatus(ctx, object{"status": "cancelled", "return_to_cart": true})
}

func (s *shopper) cancelOne(ctx context.Context) error {
	return s.changeOne(ctx, "cancelled", "/cancellations", s.Order.Unshipped(), object{})
}

func (s *shopper) shipOne(ctx context.Context) error {
	return s.changeOne(ctx, "shipped", "/shipments", s.Order.Unshipped(), object{"location": checker.West})
}

func (s *shopper) returnOne(ctx context.Context) error {
	return s.changeOne(ctx, "returned", "/returns", s.Order.Shipped.Less(s.Order.Returned), object{"restock": true, "location": checker.West})
}

func (s *shopper) changeOne(ctx context.Context, kind, route string, from checker.Units, body object) error {
	if len(from) == 0 {
		return nil
	}
	sku := s.anyOf(from)
	s.Changes, body["items"] = append(s.Changes, checker.Change{Kind: kind, SKU: sku}), []line{{sku, 1}}
	return s.order(ctx, "/v1/orders/"+s.Order.ID+route, body)
}

func (s *shopper) exchangeOne(ctx context.Context) error {
	change := checker.Change{Kind: "exchanged", SKU: s.anyOf(s.Order.Unshipped()), For: plainSKU(s.random.Int())}
	if change.SKU == change.For {
		return nil
	}
	s.Changes = append(s.Changes, change)
	return s.order(ctx, "/v1/orders/"+s.Order.ID+"/exchanges", object{"sku": change.SKU, "quantity": 1, "for_sku": change.For})
}

func (s *shopper) anyOf(units checker.Units) string {
	return slices.Sorted(maps.Keys(units))[s.random.IntN(len(units))]
}
