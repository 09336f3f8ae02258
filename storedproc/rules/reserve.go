package rules

import (
	"time"

	"cartq/pkg/cart"
)

// Reserve decides a request, all or nothing, or returns its stored outcome. A
// request with no items is being settled, and fails.
func (s *State) Reserve(request *cart.Request) cart.Outcome {
	key := RequestKey{request.ID, request.Nonce}
	if stored, decided := s.Outcomes[key]; decided {
		return stored
	}
	current := s.followSignIns(request)
	if current == nil {
		return cart.Outcome{}
	}
	outcome := s.decide(current)
	if outcome.Reason != "" {
		s.log(Event{Type: RequestRejected, SKU: outcome.SKU, UserID: current.UserID, RequestID: request.ID, Reason: string(outcome.Reason)})
	}
	s.Outcomes[key] = outcome
	s.changes.Outcomes = append(s.changes.Outcomes, request.Decided(outcome))
	// So that holds made in one batch still have an order, for releasing the newest.
	s.Now = s.Now.Add(time.Microsecond)
	return outcome
}

func (s *State) decide(request *cart.Request) cart.Outcome {
	if len(request.Items) == 0 {
		return cart.Outcome{Reason: cart.Failed}
	}
	c, items := s.cart(request.UserID), request.Items
	for _, item := range items {
		s.lapseLine(c, item.SKU)
	}
	for _, item := range request.Replaces {
		s.lapseLine(c, item.SKU)
	}
	if item, missing := c.lacks(request.Replaces); missing {
		return cart.Outcome{Reason: cart.CartChanged, SKU: item.SKU}
	}
	if request.LineRevision != 0 {
		units, off := raiseBy(c, items[0], request.LineRevision)
		if off {
			return cart.Outcome{Reason: cart.CartChanged, SKU: items[0].SKU}
		}
		if units == 0 {
			return cart.Outcome{}
		}
		items = []cart.Item{{SKU: items[0].SKU, Quantity: units}}
	}
	// Units that are both given up and asked for just stay, so nobody can get in between.
	items, givenUp := without(items, request.Replaces), without(request.Replaces, items)
	refusal := s.take(taking{cart: c, items: items, givenUp: givenUp, at: request.AcceptedAt, event: Event{Type: CartAdded, RequestID: request.ID}})
	if refusal.Reason != "" {
		return refusal
	}
	for _, item := range givenUp {
		s.release(c, item.SKU, item.Quantity, Event{Type: CartRemoved, RequestID: request.ID, Reason: "replaced"})
	}
	if len(items) > 0 {
		s.cartChanged(c)
	}
	for _, item := range items {
		s.grow(c, item.SKU, item.Quantity)
	}
	return cart.Outcome{}
}

// without returns the units of items that are not among others.
func without(items, others []cart.Item) (rest []cart.Item) {
	if len(items) == 0 || len(others) == 0 {
		return items
	}
	units := quantities(others)
	for _, item := range items {
		if item.Quantity -= units[item.SKU]; item.Quantity > 0 {
			rest = append(rest, item)
		}
	}
	return rest
}
