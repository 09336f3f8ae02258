package rules

import (
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// LapseOrder cancels an order that is still unpaid at its pay_by.
func (s *State) LapseOrder(o *Order) {
	if o.Status == Unpaid && !s.Now.Before(o.PayBy) {
		s.advance(o, Cancelled, "not paid in time")
	}
}

// SetStatus moves an order on. Its refusal is a value and not an error, because
// the changes beside it (a lapse, a refused payment) must still be stored.
func (s *State) SetStatus(o *Order, notice wire.StatusChange) (refusal *cart.Problem) {
	s.LapseOrder(o)
	step := slices.Index(progress, notice.Status) - slices.Index(progress, o.Status)
	cancelling := notice.Status == Cancelled
	if payment := o.payment(); notice.Status == Paid && payment != nil && o.Status != Cancelled &&
		notice.Details != "" && notice.Details != payment.Details {
		s.refusePayment(o, "already_paid", notice.Details)
	}
	switch {
	case notice.Status == o.Status:
		return nil
	case o.Status == Cancelled:
		// The reason tells money that came too late from the echo of a payment that the shop knew of.
		if notice.Status == Paid && o.payment() == nil {
			s.refusePayment(o, "cancelled_unpaid", notice.Details)
		} else if notice.Status == Paid {
			s.refusePayment(o, "cancelled_after_payment", notice.Details)
		}
		return cart.Conflict("order_cancelled", "the order is cancelled and its units are back on sale, so its status cannot become %s", notice.Status)
	case !cancelling && step < 0:
		return nil // a late notice
	case notice.ExpectedStatus != "" && notice.ExpectedStatus != o.Status:
		return cart.Conflict("status_changed", "expected_status is %s, but the order is %s", notice.ExpectedStatus, o.Status)
	case cancelling && o.Status == Paid && notice.ExpectedStatus != Paid:
		return cart.Conflict("invalid_transition", `the order is paid; cancelling it takes expected_status "paid"`)
	case cancelling && o.Status != Unpaid && o.Status != Paid, step > 1:
		return cart.Conflict("invalid_transition", "status cannot go from %s to %s", o.Status, notice.Status)
	}
	s.advance(o, notice.Status, notice.Details)
	return nil
}

func (s *State) advance(o *Order, to OrderStatus, details string) {
	for _, item := range o.Items {
		was, now := unitsAt(o.Status, item.Quantity), unitsAt(to, item.Quantity)
		s.move(item.SKU, Stock{OnHand: now.OnHand - was.OnHand, Locked: now.Locked - was.Locked, Paid: now.Paid - was.Paid},
			Event{Type: "order_" + EventType(to), UserID: o.UserID, OrderID: o.ID, Quantity: item.Quantity, Reason: details})
		if to == Cancelled {
			s.countUnits(o, item.SKU, -item.Quantity)
		}
	}
	o.Status = to
	o.History = slices.Insert(o.History, 0, wire.OrderStep{Status: to, At: s.Now, Details: details})
	s.orderChanged(o)
}

// payment is the step at which the order was paid, if it was.
func (o *Order) payment() *wire.OrderStep {
	for i, step := range slices.Backward(o.History) {
		if step.Status == Paid {
			return &o.History[i]
		}
	}
	return nil
}

// refusePayment puts a payment on the refund list, once.
func (s *State) refusePayment(o *Order, reason, details string) {
	const remembered = 100
	payment := cart.Fingerprint(details)
	if slices.Contains(o.RefusedPayments, payment) {
		return
	}
	o.RefusedPayments = append(o.RefusedPayments[max(0, len(o.RefusedPayments)-remembered):], payment)
	s.storeOrder(o)

	if details != "" {
		reason += ": " + details
	}
	s.log(Event{Type: PaymentRefused, UserID: o.UserID, OrderID: o.ID, Reason: reason})
}
