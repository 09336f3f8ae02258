package rules

import (
	"slices"

	"cartq/pkg/wire"
)

// maxHistory bounds an order's history, counting each step and each of its items.
const maxHistory = 4000

// record adds a step to an order's history, and gives the order its status. Past
// maxHistory the oldest steps go, except those that changed the status.
func (s *State) record(o *Order, status OrderStatus, details string, change *wire.OrderChange) {
	o.Status = status
	o.History = slices.Insert(o.History, 0, wire.OrderStep{Status: status, At: s.Now, Details: details, Change: change})
	size := 0
	for _, step := range o.History {
		size += stepSize(step)
	}
	for i := len(o.History) - 2; i > 0 && size > maxHistory; i-- {
		if o.History[i].Status == o.History[i+1].Status {
			size -= stepSize(o.History[i])
			o.History = slices.Delete(o.History, i, i+1)
		}
	}
	s.orderChanged(o)
}

func stepSize(step wire.OrderStep) int {
	if step.Change == nil {
		return 1
	}
	return 1 + len(step.Change.Items)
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

// PaymentDetails returns the details of the payment that the order took, if any.
func (o *Order) PaymentDetails() string {
	if payment := o.payment(); payment != nil {
		return payment.Details
	}
	return ""
}

// lapsed reports whether the order was cancelled for not being paid in time. Every
// call lapses an overdue order first, so nothing else cancels one that late.
func (o *Order) lapsed() bool {
	if o.Status != Cancelled || o.payment() != nil {
		return false
	}
	unpaid := slices.IndexFunc(o.History, func(step wire.OrderStep) bool { return step.Status == Unpaid })
	return unpaid > 0 && !o.History[unpaid-1].At.Before(o.PayBy)
}

// event is one about an order.
func (o *Order) event(kind EventType, units int64, details string) Event {
	return Event{Type: kind, UserID: o.UserID, OrderID: o.ID, Quantity: units, Reason: details}
}
