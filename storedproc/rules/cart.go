package rules

import (
	"reflect"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// emptyCartRetention is how long an empty cart keeps its version. After that no
// checkout page or queued raise can still refer to it.
const emptyCartRetention = 30 * 24 * time.Hour

// Cart is one user's holds.
type Cart struct {
	UserID  string `json:"-"`
	Version int64  `json:"version"`
	// Lines may include lapsed ones that have not been released yet.
	Lines []Line `json:"lines"`
	// KeptUntil is when the cart is forgotten, if it is empty.
	KeptUntil time.Time `json:"kept_until,omitzero"`
	// Lost may include losses that are too old to show.
	Lost []wire.LostLine `json:"lost,omitempty"`
	// SignIns are the latest merges of this cart into others, oldest first.
	SignIns []SignIn `json:"sign_ins,omitzero"`
	// Merging has, by member, the merges of this cart that have not finished.
	Merging map[string]Merging `json:"merging,omitempty"`
	// Row is the store's own handle, and is zero until the cart is stored.
	Row int64 `json:"-"`
}

// Line is a hold on units of one product.
type Line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"qty"`
	// PriceChanges is the product's when the line was made.
	PriceChanges int64 `json:"price_changes,omitzero"`
	// FrozenPrice is only in lines from releases that did not count price changes.
	// It is what the shopper was shown, in ten-thousandths.
	FrozenPrice *int64    `json:"price,omitzero"`
	AddedAt     time.Time `json:"added"`
	ExpiresAt   time.Time `json:"expires"`
	// Revision changes when the line is made, lowered or confirmed, so that a
	// queued raise cannot undo what the shopper did after asking for it.
	Revision int64 `json:"rev"`
	// Asked is the total that the shopper last asked for at this revision.
	Asked int64 `json:"asked,omitzero"`
}

// noRevision is one that no line has.
const noRevision = -1

func (l Line) lapsed(now time.Time) bool { return !now.Before(l.ExpiresAt) }

// DueAt is when Lapse next has work to do on the cart.
func (c *Cart) DueAt() time.Time {
	if len(c.Lines) == 0 {
		return c.KeptUntil
	}
	return slices.MinFunc(c.Lines, func(a, b Line) int { return a.ExpiresAt.Compare(b.ExpiresAt) }).ExpiresAt
}

// HasOnlyLines reports whether its version and its lines are all that is to be stored.
func (c *Cart) HasOnlyLines() bool {
	rest := *c
	rest.UserID, rest.Version, rest.Lines, rest.Row = "", 0, nil, 0
	return reflect.ValueOf(&rest).Elem().IsZero()
}

// newRevision is one that no earlier line of the cart had. It leaves room for
// confirmations, which do not change the cart's version.
func (c *Cart) newRevision() int64 { return c.Version << 20 }

func (c *Cart) line(sku string) *Line {
	for i := range c.Lines {
		if c.Lines[i].SKU == sku {
			return &c.Lines[i]
		}
	}
	return nil
}

func (c *Cart) held(sku string) int64 {
	if line := c.line(sku); line != nil {
		return line.Quantity
	}
	return 0
}

// lacks returns the first item that the cart does not hold in full.
func (c *Cart) lacks(items []cart.Item) (item cart.Item, missing bool) {
	for _, item := range items {
		if c.held(item.SKU) < item.Quantity {
			return item, true
		}
	}
	return item, false
}

// cart returns a user's cart, which is empty if none is stored.
func (s *State) cart(userID string) *Cart {
	c := s.Carts[userID]
	if c == nil {
		c = &Cart{UserID: userID}
		s.Carts[userID] = c
	}
	return c
}

func (s *State) holdTime(sku string) time.Duration {
	if p := s.Products[sku]; p != nil && p.HoldSeconds > 0 {
		return time.Duration(p.HoldSeconds) * time.Second
	}
	return s.Hold
}

// extend moves a line's expiry towards until, but not past twice the hold time
// from when it was added, so that topping up cannot keep stock for ever.
func (s *State) extend(line *Line, until time.Time) {
	if latest := line.AddedAt.Add(2 * s.holdTime(line.SKU)); until.After(latest) {
		until = latest
	}
	if until.After(line.ExpiresAt) {
		line.ExpiresAt = until
	}
}

// release puts units of a line back on sale.
func (s *State) release(c *Cart, sku string, units int64, event Event) {
	s.cartChanged(c)
	s.noteLoss(c, *c.line(sku), units, event)
	s.shrink(c, sku, units)
	event.UserID, event.Quantity = c.UserID, units
	s.move(sku, Stock{Held: -units}, event)
}

// grow adds units to a line and restarts its hold. It leaves their stock to the caller.
func (s *State) grow(c *Cart, sku string, units int64) {
	line := c.line(sku)
	if line == nil {
		c.Lines = append(c.Lines, Line{SKU: sku, AddedAt: s.Now, Revision: c.newRevision(), PriceChanges: s.Products[sku].PriceChanges})
		line = &c.Lines[len(c.Lines)-1]
	}
	line.Quantity += units
	s.extend(line, s.Now.Add(s.holdTime(sku)))
	s.forgetLost(c)
}

// shrink takes units off a line, and leaves their stock to the caller.
func (s *State) shrink(c *Cart, sku string, units int64) {
	line := c.line(sku)
	line.Quantity -= units
	line.Revision, line.Asked = c.newRevision(), 0
	if line.Quantity == 0 {
		c.Version += s.priceChanges(*line)
		s.setLines(c, slices.DeleteFunc(c.Lines, func(l Line) bool { return l.Quantity == 0 }))
	}
}

func (s *State) setLines(c *Cart, lines []Line) {
	if c.Lines = lines; len(lines) == 0 {
		c.KeptUntil = s.Now.Add(emptyCartRetention)
	}
}

func (s *State) lapseLine(c *Cart, sku string) {
	if line := c.line(sku); line != nil && line.lapsed(s.Now) {
		s.release(c, sku, line.Quantity, Event{Type: HoldExpired})
	}
}

// liveCart releases a cart's lapsed lines and returns it. It needs Scope.WholeCarts.
func (s *State) liveCart(userID string) *Cart {
	c := s.cart(userID)
	for _, line := range slices.Clone(c.Lines) {
		if line.lapsed(s.Now) {
			s.release(c, line.SKU, line.Quantity, Event{Type: HoldExpired})
		}
	}
	return c
}

// Lapse releases a user's lapsed holds, and forgets a cart that has long been empty.
func (s *State) Lapse(userID string) {
	if s.Carts[userID] == nil {
		return
	}
	if c := s.liveCart(userID); len(c.Lines) == 0 && !s.Now.Before(c.DueAt()) {
		s.changes.DeletedCarts = append(s.changes.DeletedCarts, c)
	}
}

// Remove releases one line, or with no SKU all of them.
func (s *State) Remove(userID, sku string) {
	c := s.liveCart(userID)
	for _, line := range slices.Clone(c.Lines) {
		if sku == "" || sku == line.SKU {
			s.release(c, line.SKU, line.Quantity, Event{Type: CartRemoved})
		}
	}
}
