package rules

import "time"

// A draw closes, is put in order, gives out its units, and only then counts as drawn.
// Later it ends, and at last it is deleted. One task is due whenever the next step is.

// DrawStep is work on a draw that takes more than one transaction.
type DrawStep int

// The steps.
const (
	NothingDue DrawStep = iota
	OrderEntries
	ServeEntries
	DeleteEntries
)

const (
	// orderingLease is how long a draw waits for a backend that died while ordering it.
	orderingLease = 2 * time.Second
	// RenewOrderingEvery is how often the backend that orders must call KeepOrdering.
	RenewOrderingEvery = orderingLease / 4

	deletedEntries, deletedPages = 500, 16
)

// AdvanceDraw does what the time calls for, and says what the caller must go on with.
// It needs the draw's products.
func (s *State) AdvanceDraw() DrawStep {
	d := s.Draw
	if d == nil {
		return NothingDue
	}
	switch s.passTime(); {
	case d.ended() && s.Now.Before(d.EndedAt.Add(DrawRetention)):
		return NothingDue
	case d.ended():
		return DeleteEntries
	case d.ordered():
		return ServeEntries
	}
	// Whatever units there are will be given out when the order is ready.
	s.finishServing()
	if !d.Closed || s.Now.Before(d.OrderingUntil) {
		return NothingDue
	}
	s.KeepOrdering()
	return OrderEntries
}

// KeepOrdering tells other backends that this one is still putting the entries in order.
func (s *State) KeepOrdering() {
	if d := s.Draw; d != nil && !d.ordered() {
		d.OrderingUntil = s.Now.Add(orderingLease)
		s.scheduleDraw()
	}
}

// currentDraw returns the scope's draw, closed or ended if its time has come.
func (s *State) currentDraw() (*Draw, error) {
	d, err := s.LoadedDraw()
	if err == nil {
		s.passTime()
	}
	return d, err
}

// passTime closes the draw in the first transaction whose clock has reached DrawsAt.
// Entries take the draw's lock too, so from then on they are late on every backend.
func (s *State) passTime() {
	d := s.Draw
	if !d.Closed && !d.ended() && !s.Now.Before(d.DrawsAt) {
		d.Closed, d.OnTime = true, d.Entries
		d.WaitingOnPage = make([]int64, d.onTimePages())
		if s.drawChanged(); d.OnTime == 0 {
			s.announce()
		}
	}
	if d.Drawn && !d.ended() && d.pastItsEnd(s.Now) {
		s.endDraw()
	}
}

// announce shows the seed, and puts on sale what nobody waits for.
func (s *State) announce() {
	s.Draw.Drawn = true
	for i := range s.Draw.SKUs {
		s.keepIfAwaited(i)
	}
	s.log(Event{Type: DrawDrawn, DrawID: s.Draw.ID})
	s.scheduleDraw()
}

func (s *State) endDraw() {
	s.Draw.EndedAt = s.Now
	s.freeProducts()
	s.log(Event{Type: DrawEnded, DrawID: s.Draw.ID})
	s.scheduleDraw()
}

func (s *State) scheduleDraw() {
	d := s.Draw
	task := Task{Kind: AdvanceDraw, Subject: d.ID, DueAt: d.DrawsAt}
	switch {
	case d.ended():
		task.DueAt = d.EndedAt.Add(DrawRetention)
	case d.Drawn:
		task.DueAt = d.EndsAt // with none, the task is done
	case !d.ordered() && !d.OrderingUntil.IsZero():
		task.DueAt = d.OrderingUntil
	}
	s.drawChanged()
	s.Schedule(task)
}

// keepIfAwaited must follow every change in whether anyone waits for one of the draw's SKUs.
func (s *State) keepIfAwaited(sku int) {
	if d := s.Draw; d.Drawn && !d.ended() && !s.Needs(nil, d.SKUs[sku:sku+1]) {
		s.setDrawOnly(s.Products[d.SKUs[sku]], d.Waiting[sku] > 0)
	}
}

func (s *State) setDrawOnly(p *Product, only bool) {
	if p.DrawOnly && !only {
		s.changes.BackOnSale = append(s.changes.BackOnSale, p.SKU)
		s.Finish(Task{Kind: ServeLine, Subject: p.SKU})
	}
	p.DrawOnly = only
	s.productChanged(p)
}

func (s *State) freeProducts() {
	if s.Needs(nil, s.Draw.SKUs) {
		return
	}
	for _, sku := range s.Draw.SKUs {
		s.Products[sku].DrawID = ""
		s.setDrawOnly(s.Products[sku], false)
	}
}

// LastNumbers lists the entries that DeleteSome needs.
func (d *Draw) LastNumbers() (numbers []int64) {
	for number := d.Entries; number > max(0, d.Entries-deletedEntries); number-- {
		numbers = append(numbers, number)
	}
	return numbers
}

// DeleteSome deletes the last entries and pages of a draw that is past its retention,
// and then the draw. It reports whether anything is left.
func (s *State) DeleteSome() (more bool) {
	d := s.Draw
	if d == nil || !d.ended() {
		return false
	}
	for ; s.entryByNumber[d.Entries] != nil; d.Entries-- {
		s.changes.DeletedEntries = append(s.changes.DeletedEntries, s.entryByNumber[d.Entries])
	}
	for len(d.WaitingOnPage) > 0 && len(s.changes.DeletedPages) < deletedPages {
		d.WaitingOnPage = d.WaitingOnPage[:len(d.WaitingOnPage)-1]
		s.changes.DeletedPages = append(s.changes.DeletedPages, int64(len(d.WaitingOnPage)))
	}
	d.Expired, s.changes.DeletesDraw = true, d.Entries == 0 && len(d.WaitingOnPage) == 0
	if s.drawChanged(); s.changes.DeletesDraw {
		s.Finish(Task{Kind: AdvanceDraw, Subject: d.ID})
	}
	return len(s.changes.DeletedEntries)+len(s.changes.DeletedPages) > 0 && !s.changes.DeletesDraw
}
