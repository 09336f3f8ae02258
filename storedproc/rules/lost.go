package rules

import (
	"cmp"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// lostFor is how long a cart tells of the units that it lost.
const lostFor = time.Hour

// noteLoss remembers units that left a line against the shopper's will.
func (s *State) noteLoss(c *Cart, line Line, units int64, event Event) {
	switch event.Type {
	case HoldExpired:
		s.addLost(c, line.lapse())
	case HoldReleased:
		s.addLost(c, wire.LostLine{SKU: line.SKU, Quantity: units, At: s.Now, Reason: cmp.Or(event.Reason, HoldReleased)})
	}
}

func (l Line) lapse() wire.LostLine {
	return wire.LostLine{SKU: l.SKU, Quantity: l.Quantity, At: l.ExpiresAt, Reason: HoldExpired}
}

func (s *State) addLost(c *Cart, lost ...wire.LostLine) {
	c.Lost = append(c.Lost, lost...)
	s.forgetLost(c)
}

func (s *State) forgetLost(c *Cart) {
	for len(c.Lost) > cart.MaxItems || len(c.Lost) > 0 && s.longLost(c.Lost[0]) {
		c.Lost = c.Lost[1:]
	}
}

func (s *State) longLost(lost wire.LostLine) bool { return s.Now.Sub(lost.At) >= lostFor }

// lost lists a cart's recent losses, oldest first, with lines that have lapsed and
// are not released yet.
func (s *State) lost(c *Cart) []wire.LostLine {
	lost := append([]wire.LostLine{}, c.Lost...)
	for _, line := range c.Lines {
		if line.lapsed(s.Now) {
			lost = append(lost, line.lapse())
		}
	}
	slices.SortStableFunc(lost, func(a, b wire.LostLine) int { return a.At.Compare(b.At) })
	return slices.DeleteFunc(lost, s.longLost)
}
