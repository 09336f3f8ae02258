package rules

import (
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// LapseOrder cancels an order that is still unpaid at its pay_by.
func (s *State) LapseOrder(o *Order) {
	if o.Status != Unpaid || s.Now.Before(o.PayBy) {
		return
	}
	if slices.ContainsFunc(o.Items, func(line wire.OrderLine) bool { return line.Cancelled > 0 }) {
		for _, line := range o.Items {
			o.CancelledBeforeLapse = append(o.CancelledBeforeLapse, line.Cancelled)
		}
	}
	s.cancelOrder(o, "not paid in time")
}

// SetStatus moves an order on. A refusal that is a value and not an error comes with
// changes (a lapse, a refused payment) that must still be stored. To revive an order
// or return it to the cart, it needs Scope.WholeCarts and Scope.Limits.
func (s *State) SetStatus(o *Order, notice wire.StatusChange) (refusal *cart.Problem, err error) {
	s.LapseOrder(o)
	if notice.Status == Paid && o.Status != Unpaid {
		return s.payAgain(o, notice), nil
	}
	step := slices.Index(progress, notice.Status) - slices.Index(progress, o.Status)
	cancelling := notice.Status == Cancelled
	switch {
	case notice.Status == o.Status:
		return nil, nil
	case o.Status == Cancelled:
		return orderCancelled("its status cannot become " + string(notice.Status)), nil
	case !cancelling && step < 0:
		return nil, nil // a late notice
	case notice.ExpectedStatus != "" && notice.ExpectedStatus != o.Status:
		return cart.Conflict("status_changed", "expected_status is %s, but the order is %s", notice.ExpectedStatus, o.Status), nil
	case cancelling && o.Status != Unpaid && o.Status != Paid, step > 1:
		return invalidTransition("status cannot go from %s to %s", o.Status, notice.Status), nil
	case cancelling && slices.ContainsFunc(o.Items, func(line wire.OrderLine) bool { return line.Shipped > 0 }):
		return invalidTransition("some units have shipped; send a cancellation for the others"), nil
	case cancelling && o.Status == Paid && notice.ReturnToCart:
		return invalidTransition("the order is paid, and return_to_cart is for an unpaid one"), nil
	case cancelling && o.Status == Paid && notice.ExpectedStatus != Paid:
		return invalidTransition(`the order is paid; cancelling it takes expected_status "paid"`), nil
	}
	return nil, s.advance(o, notice)
}

func (s *State) advance(o *Order, notice wire.StatusChange) error {
	switch {
	case notice.Status == Paid:
		s.pay(o, notice.Details, nil)
	case notice.Status == Shipped:
		return s.ship(o, o.all(unshipped), "", notice.Details, nil)
	case notice.Status == Delivered:
		for _, p := range o.all(func(line wire.OrderLine) int64 { return line.Shipped }) {
			s.move(p.line.SKU, Stock{}, o.event(OrderDelivered, p.units, notice.Details))
		}
		s.record(o, Delivered, notice.Details, nil)
	case notice.ReturnToCart:
		return s.returnToCart(o, notice.Details)
	default:
		s.cancelOrder(o, notice.Details)
	}
	return nil
}

func invalidTransition(format string, args ...any) *cart.Problem {
	return cart.Conflict("invalid_transition", format, args...)
}

func orderCancelled(consequence string) *cart.Problem {
	return cart.Conflict("order_cancelled", "the order is cancelled and has given up its units, so %s", consequence)
}
