package rules

import (
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// While a product is DrawOnly, only the draw takes its units. Whatever makes one
// available also schedules the task that gives it to the line.

// These keep one step to a few tens of milliseconds.
const (
	stepPages   = 32
	stepWinners = 200
	// spareEntries lets a step pass over a few entries that turn out not to win.
	spareEntries = 8
)

func (s *State) scheduleServing(p *Product) {
	if p.DrawOnly && p.Stock.Available > 0 && !p.Withdrawn {
		s.Schedule(Task{Kind: ServeLine, Subject: p.SKU, DueAt: s.Now, Detail: p.DrawID})
	}
}

func (s *State) finishServing() {
	for _, sku := range s.Draw.SKUs {
		s.Finish(Task{Kind: ServeLine, Subject: sku})
	}
}

// unitsFor is how many units of one of the draw's SKUs have an entry waiting for them.
func (s *State) unitsFor(sku int) int64 {
	if p := s.Products[s.Draw.SKUs[sku]]; !p.Withdrawn {
		return min(p.Stock.Available, s.Draw.Waiting[sku])
	}
	return 0
}

// toGive returns how many units can be given out, and a page before which nobody wants one.
func (s *State) toGive() (units int64, firstPage int) {
	d := s.Draw
	if d == nil || d.ended() || !d.ordered() {
		return 0, 0
	}
	firstPage = len(d.WaitingOnPage)
	for sku := range d.SKUs {
		if n := s.unitsFor(sku); n > 0 {
			units, firstPage = units+n, min(firstPage, d.FirstPages[sku])
		}
	}
	return units, firstPage
}

// walkLine shows visit, in order, each place that wants an available unit. It reports
// whether it came to the end before visit stopped it or it met a page that is not loaded.
func (s *State) walkLine(visit func(page *Page, at int) bool) (finished bool) {
	d := s.Draw
	for units, index := s.toGive(); units > 0 && index < len(d.WaitingOnPage); index++ {
		if d.WaitingOnPage[index] == 0 {
			continue
		}
		for sku := range d.SKUs {
			if s.unitsFor(sku) > 0 {
				d.FirstPages[sku] = max(d.FirstPages[sku], index)
			}
		}
		page := s.Pages[index]
		if page == nil {
			return false
		}
		for at, wanted := range page.Wanted {
			if s.anyUnitOf(wanted) && !visit(page, at) {
				return false
			}
		}
		units, _ = s.toGive()
	}
	return true
}

func (s *State) anyUnitOf(wanted Choices) bool {
	for sku := range wanted.all() {
		if s.unitsFor(sku) > 0 {
			return true
		}
	}
	return false
}

// NextPages lists the pages on which the next winners may be. It needs the draw's products.
func (s *State) NextPages() []int64 {
	if units, first := s.toGive(); units > 0 {
		return s.Draw.PagesFrom(first, true)
	}
	return nil
}

// NextInLine narrows a scope that has NextPages to the entries that one step may serve.
func (s *State) NextInLine() DrawScope {
	next := s.scope.Draw
	units, _ := s.toGive()
	s.walkLine(func(page *Page, at int) bool {
		next.Numbers = append(next.Numbers, page.Numbers[at])
		full := int64(len(next.Numbers)) == min(units+spareEntries, stepWinners)
		for full && next.Pages[len(next.Pages)-1] > int64(page.Index) {
			next.Pages = next.Pages[:len(next.Pages)-1]
		}
		return !full
	})
	return next
}

// ServeLine gives available units to the first waiting entries that chose them, and
// reports whether there are more to give. It stops at the first entry that is not
// locked, so a scope that has gone out of date costs time but never changes who wins.
func (s *State) ServeLine() (more bool) {
	d, users := s.Draw, setOf(s.scope.Users)
	if d == nil {
		return false
	}
	if s.passTime(); d.ended() || !d.ordered() {
		return false
	}
	s.drawChanged()
	finished := s.walkLine(func(page *Page, at int) bool {
		e := s.entryByNumber[page.Numbers[at]]
		if e == nil || !users[e.UserID] {
			return false
		}
		s.serve(e)
		s.setWanted(page, at, e.wanted())
		return true
	})
	if finished {
		if !d.Drawn {
			s.announce()
		}
		s.finishServing()
	}
	return !finished
}

// serve gives an entry its first choice that has a unit and that no limit forbids.
func (s *State) serve(e *Entry) {
	if s.Draw.bars(e.Source) {
		s.disqualify(e, barredReason)
	}
	for sku := range e.wanted().all() {
		if s.unitsFor(sku) == 0 {
			continue
		}
		won := s.holdForWinner(e.UserID, s.Draw.SKUs[sku])
		s.changeEntry(e, func() {
			if won {
				e.Status, e.Won, e.WonAt = wire.Won, s.Draw.SKUs[sku], s.Now
			} else if e.PassedOver += choice(sku); e.wanted() == "" {
				e.Status = wire.Lost
			}
		})
		if won {
			// So that a count which releases the newest holds takes the last winners'.
			s.Now = s.Now.Add(time.Microsecond)
			return
		}
	}
}

func (s *State) holdForWinner(userID, sku string) bool {
	c := s.cart(userID)
	s.lapseLine(c, sku)
	win := taking{cart: c, items: []cart.Item{{SKU: sku, Quantity: 1}}, ignoreWindow: true, byDraw: true, event: Event{Type: DrawWon, DrawID: s.Draw.ID}}
	if s.take(win).Reason != "" {
		return false
	}
	s.cartChanged(c)
	held := c.line(sku) != nil
	s.grow(c, sku, 1)
	line, until := c.line(sku), s.Now.Add(s.holdTime(sku))
	if s.Draw.HoldSeconds > 0 {
		until = s.Now.Add(time.Duration(s.Draw.HoldSeconds) * time.Second)
	}
	if !held || until.After(line.ExpiresAt) {
		line.ExpiresAt = until
	}
	return true
}
