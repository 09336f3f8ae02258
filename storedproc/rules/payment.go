package rules

import (
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

func (s *State) pay(o *Order, details string, change *wire.OrderChange) {
	for _, p := range o.all(unshipped) {
		s.move(p.line.SKU, Stock{Locked: -p.units, Paid: p.units}, o.event(OrderPaid, p.units, details))
	}
	s.record(o, Paid, details, change)
}

// payAgain takes a payment notice for an order that does not wait for one. Money
// that the order cannot use goes on the refund list.
func (s *State) payAgain(o *Order, notice wire.StatusChange) (refusal *cart.Problem) {
	payment := o.payment()
	if o.Status != Cancelled {
		if payment != nil && notice.Details != "" && notice.Details != payment.Details {
			s.refusePayment(o, "already_paid", notice.Details)
		}
		return nil
	}
	why := "its status cannot become paid"
	if notice.Revive && !o.lapsed() {
		why = "it cannot be paid; revive is only for an order that lapsed"
	} else if notice.Revive {
		if refusal = s.revive(o, notice.Details); refusal == nil {
			return nil
		}
		why = "it would have to be revived, but " + refusal.Detail
	}
	// The reason tells money that came too late from the echo of a payment that the shop knew of.
	if payment == nil {
		s.refusePayment(o, "cancelled_unpaid", notice.Details)
	} else {
		s.refusePayment(o, "cancelled_after_payment", notice.Details)
	}
	return orderCancelled(why)
}

// revive takes again the units that an order had when it lapsed, and pays it. They
// were first got within the sale's window, so that does not apply.
func (s *State) revive(o *Order, details string) (refusal *cart.Problem) {
	if s.Needs([]string{o.UserID}, nil) {
		return nil
	}
	var parts []part
	for i := range o.Items {
		p := part{&o.Items[i], o.Items[i].Cancelled}
		if i < len(o.CancelledBeforeLapse) {
			p.units -= o.CancelledBeforeLapse[i]
		}
		if p.units > 0 {
			parts = append(parts, p)
		}
	}
	refused := s.take(taking{
		cart: s.cart(o.UserID), items: itemsOf(parts), at: s.Now, ignoreWindow: true, ignoreLimit: o.IgnoresLimits,
		into: Unpaid, event: o.event(OrderRevived, 0, details),
	})
	if refused.Reason != "" {
		return s.problemOf(refused)
	}
	for _, p := range parts {
		p.line.Cancelled -= p.units
		s.countUnits(o, p.line.SKU, p.units)
	}
	o.CancelledBeforeLapse = nil
	s.pay(o, details, &wire.OrderChange{Kind: wire.ChangeRevival})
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
	s.log(o.event(PaymentRefused, 0, reason))
}

// UpdateOrder changes an order's reference, or the time that is left to pay it.
func (s *State) UpdateOrder(o *Order, update wire.OrderUpdate) (err error) {
	s.LapseOrder(o)
	change := wire.OrderChange{Kind: wire.ChangeUpdate}
	switch {
	case update.PayBy.IsZero() || Stored(update.PayBy).Equal(o.PayBy) && o.Status != Cancelled:
	case o.Status == Cancelled:
		return orderCancelled("pay_by cannot change")
	case o.Status != Unpaid:
		return invalidTransition("the order is %s, and pay_by can change only while it is unpaid", o.Status)
	default:
		if change.PayBy, err = s.payBy(update.PayBy); err != nil {
			return err
		}
		o.PayBy = change.PayBy
	}
	if update.Reference.Given && update.Reference.Value != o.Reference {
		o.Reference, change.Reference = update.Reference.Value, &update.Reference.Value
	}
	if !change.PayBy.IsZero() || change.Reference != nil {
		s.log(o.event(OrderUpdated, 0, update.Details))
		s.record(o, o.Status, update.Details, &change)
	}
	return nil
}
