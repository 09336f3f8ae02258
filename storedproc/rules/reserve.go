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
	if refusal := s.refusal(c, items, request.AcceptedAt); refusal.Reason != "" {
		return refusal
	}
	s.cartChanged(c)
	for _, item := range items {
		s.hold(c, item, request.ID)
	}
	return cart.Outcome{}
}

// refusal names the first item that cannot be held, and why.
func (s *State) refusal(c *Cart, items []cart.Item, acceptedAt time.Time) cart.Outcome {
	lines := 0
	for _, line := range c.Lines {
		if !line.lapsed(s.Now) {
			lines++
		}
	}
	var wanted tally
	for _, item := range items {
		p, total := s.Products[item.SKU], item.Quantity
		if line := c.line(item.SKU); line != nil {
			total += line.Quantity
		} else {
			lines++
		}
		if p != nil && p.PerUserLimit > 0 && wanted == nil {
			wanted = s.wanted(c, items)
		}
		refused := cart.Outcome{SKU: item.SKU}
		switch {
		case p == nil:
			refused.Reason = cart.UnknownSKU
		case !p.Availability().OnSale(acceptedAt):
			refused.Reason = cart.NotOnSale
		case s.overLimit(item.SKU, wanted):
			refused.Reason = cart.LimitExceeded
		case item.Quantity > p.Stock.Available:
			refused.Reason, refused.MayReturn = cart.SoldOut, p.Availability().MayReturn
		case lines > cart.MaxItems || total > cart.MaxQuantity:
			refused.Reason = cart.CartFull
		default:
			continue
		}
		return refused
	}
	return cart.Outcome{}
}

func (s *State) hold(c *Cart, item cart.Item, requestID string) {
	line := c.line(item.SKU)
	if line == nil {
		c.Lines = append(c.Lines, Line{SKU: item.SKU, AddedAt: s.Now, Revision: c.newRevision(), PriceChanges: s.Products[item.SKU].PriceChanges})
		line = &c.Lines[len(c.Lines)-1]
	}
	line.Quantity += item.Quantity
	s.extend(line, s.Now.Add(s.holdTime(item.SKU)))
	s.move(item.SKU, Stock{Held: item.Quantity}, Event{Type: CartAdded, UserID: c.UserID, RequestID: requestID, Quantity: item.Quantity})
}
