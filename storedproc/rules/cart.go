package rules

import (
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
	// Row is the store's own handle, and is zero until the cart is stored.
	Row int64 `json:"-"`
}

// Line is a hold on units of one product.
type Line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"qty"`
	// UnitPrice is in ten-thousandths.
	UnitPrice int64     `json:"price,omitzero"`
	AddedAt   time.Time `json:"added"`
	ExpiresAt time.Time `json:"expires"`
	// Revision changes when the line is made, lowered or confirmed, so that a
	// queued raise cannot undo what the shopper did after asking for it.
	Revision int64 `json:"rev"`
}

func (l Line) lapsed(now time.Time) bool { return !now.Before(l.ExpiresAt) }

// DueAt is when Lapse next has work to do on the cart.
func (c *Cart) DueAt() time.Time {
	if len(c.Lines) == 0 {
		return c.KeptUntil
	}
	return slices.MinFunc(c.Lines, func(a, b Line) int { return a.ExpiresAt.Compare(b.ExpiresAt) }).ExpiresAt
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
	line := c.line(sku)
	line.Quantity -= units
	line.Revision = c.newRevision()
	if line.Quantity == 0 {
		s.setLines(c, slices.DeleteFunc(c.Lines, func(l Line) bool { return l.Quantity == 0 }))
	}
	event.UserID, event.Quantity = c.UserID, units
	s.move(sku, Stock{Held: -units}, event)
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

// Lower sets a line's total. If that would raise it, it changes nothing and
// returns the revision that the queued raise must carry.
func (s *State) Lower(userID string, total cart.Item) (raiseFrom int64, err error) {
	c := s.liveCart(userID)
	switch line := c.line(total.SKU); {
	case line == nil:
		return 0, cart.NotFound("sku %q is not in the cart; add it with a cart request", total.SKU)
	case total.Quantity > line.Quantity:
		return line.Revision, nil
	case total.Quantity < line.Quantity:
		s.release(c, total.SKU, line.Quantity-total.Quantity, Event{Type: CartRemoved})
	default:
		// Plus and then minus during a backlog: the raise that still waits is off.
		line.Revision++
		s.storeCart(c)
	}
	return 0, nil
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

// View shows a user's cart without its lapsed lines. It needs the cart's products.
func (s *State) View(userID string) (view wire.Cart, err error) {
	c := s.cart(userID)
	view = wire.Cart{UserID: userID, Version: c.Version}
	var items []wire.OrderLine
	for _, line := range c.Lines {
		if line.lapsed(s.Now) {
			// Releasing it will add one too, so the version changes at the moment
			// of the lapse and not again when the line is swept.
			view.Version++
			continue
		}
		item := s.itemOf(line)
		items = append(items, item)
		view.Items = append(view.Items, wire.Line{
			SKU: item.SKU, Name: item.Name, Quantity: item.Quantity, UnitPrice: item.UnitPrice, AddedAt: line.AddedAt, ExpiresAt: line.ExpiresAt,
		})
	}
	view.Total, err = total(items)
	return view, err
}

func (s *State) itemOf(line Line) wire.OrderLine {
	item := wire.OrderLine{SKU: line.SKU, Quantity: line.Quantity, UnitPrice: Price(line.UnitPrice).String()}
	if p := s.Products[line.SKU]; p != nil {
		item.Name = p.Name
	}
	return item
}
