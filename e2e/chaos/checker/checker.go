package checker

import (
	"fmt"
	"maps"
	"net/http"
)

// Kind is a way of breaking a promise.
type Kind string

// The kinds.
const (
	Oversold      Kind = "oversold"
	ReservedTwice Kind = "reserved twice"
	// Contradicted is an answer that another answer takes back.
	Contradicted Kind = "contradicted"
	// Untrue is an answer that the carts, orders or events do not bear out.
	Untrue   Kind = "untrue"
	Stranded Kind = "stranded"
	// Leaked is a counter that the carts and orders do not account for.
	Leaked Kind = "leaked"
	// Unfair is a draw whose order is not its seed's, or a unit that went round its line.
	Unfair Kind = "unfair"
)

// Violations describes what went wrong, by kind.
type Violations map[Kind][]string

func (v Violations) add(kind Kind, format string, args ...any) {
	v[kind] = append(v[kind], fmt.Sprintf(format, args...))
}

// Check returns every violation that the evidence shows.
func Check(visits []*Visit, shop Shop) Violations {
	v := Violations{}
	reserved := v.checkEvents(shop.Events)
	orders := map[string][]Order{}
	for _, order := range shop.Orders {
		orders[order.User] = append(orders[order.User], order)
	}
	for _, visit := range visits {
		for _, request := range visit.Requests {
			v.checkAnswers(request)
			v.checkReservation(request, reserved[request.ID()])
		}
		v.checkCart(visit, shop.Carts[visit.User])
		v.checkOrder(visit, orders[visit.User])
	}
	v.checkStock(shop)
	for _, d := range shop.Draws {
		v.checkDraw(d, shop.Events)
	}
	return v
}

// checkEvents looks for a moment when more was sold than there was, and returns
// what each request reserved.
func (v Violations) checkEvents(events []Event) map[string]Units {
	onSale, reserved := Units{}, map[string]Units{}
	for _, event := range events {
		if onSale[event.SKU] += event.Delta; event.Delta < 0 && onSale[event.SKU] < 0 {
			v.add(Oversold, "%s of request %s left %d of %s on sale", event.Type, event.RequestID, onSale[event.SKU], event.SKU)
		}
		if event.Type == "cart_added" {
			if reserved[event.RequestID] == nil {
				reserved[event.RequestID] = Units{}
			}
			reserved[event.RequestID][event.SKU] -= event.Delta
		}
	}
	return reserved
}

func (v Violations) checkAnswers(request *Request) {
	result := request.Result()
	if !result.Final() {
		v.add(Stranded, "request %s never became final: %v", request.Key, request.Told)
	}
	for _, answers := range request.Told {
		var known Answer // the latest that had a status
		for _, answer := range answers {
			if answer.Code == 0 || answer.Code == http.StatusInternalServerError {
				continue // says nothing
			}
			if answer.Final() && (answer.ID != result.ID || answer.Status != result.Status || answer.Reason != result.Reason) || !follows(known, answer) {
				v.add(Contradicted, "request %s was told %v", request.Key, request.Told)
				return
			}
			if answer.Status != "" {
				known = answer
			}
		}
	}
}

// follows reports whether a client may be told next after known.
func follows(known, next Answer) bool {
	switch {
	case known.Status == "":
		return true
	case next.ID != known.ID: // a refusal or a 404 too
		return false
	case known.Final():
		return next.Final()
	default:
		return known.Status == "is_queuing" || next.Status != "is_queuing" && next.Status != "timed_out"
	}
}

func (v Violations) checkReservation(request *Request, reserved Units) {
	var want Units
	if request.Result().Status == "succeeded" {
		want = request.Items
	}
	if maps.Equal(reserved, want) {
		return
	}
	kind := Untrue
	for sku, quantity := range reserved {
		if quantity > request.Items[sku] {
			kind = ReservedTwice
		}
	}
	v.add(kind, "request %s for %v was told %v, and reserved %v", request.Key, request.Items, request.Result(), reserved)
}

func (v Violations) checkCart(visit *Visit, cart Units) {
	granted := visit.Granted()
	if visit.Cart != nil && !maps.Equal(visit.Cart, granted) {
		v.add(Untrue, "%s was granted %v, and saw %v in the cart", visit.User, granted, visit.Cart)
	}
	wantCart := granted
	if visit.Released {
		wantCart = nil
	} else if !visit.ReturnedToCart {
		wantCart = granted.Less(visit.Ordered)
	}
	if !maps.Equal(cart, wantCart) {
		v.add(Untrue, "%s should be left with %v in the cart, and has %v", visit.User, wantCart, cart)
	}
}

func (v Violations) checkStock(shop Shop) {
	held := Units{}
	for _, cart := range shop.Carts {
		held.Add(cart)
	}
	ordered := map[string]Units{"created": {}, "paid": {}, "shipped": {}, "delivered": {}, "cancelled": {}}
	gone := Units{}
	for _, order := range shop.Orders {
		ordered[order.Status].Add(order.Unshipped())
		gone.Add(order.Shipped.Less(order.Returned))
	}
	for sku, stocked := range shop.Stocked {
		want := Stock{
			OnHand: stocked - gone[sku],
			Held:   held[sku], Locked: ordered["created"][sku], Paid: ordered["paid"][sku],
		}
		switch want.Available = want.OnHand - want.Held - want.Locked - want.Paid; {
		case want.Available < 0:
			v.add(Oversold, "%s had %d units, and %d are in carts and orders", sku, stocked, stocked-want.Available)
		case shop.Stock[sku] != want:
			v.add(Leaked, "%s counts %+v, and its carts and orders come to %+v", sku, shop.Stock[sku], want)
		}
	}
}
