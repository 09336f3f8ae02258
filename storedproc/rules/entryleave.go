package rules

import (
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// The rules in this file take an entry out of a draw, or away from its user. Each
// needs DrawScope.Places.

const (
	maxDisqualifiedSources = 1000
	barredReason           = "its source is disqualified"
	// disqualifyGrace is how long the call that disqualifies a source has to find its entries itself.
	disqualifyGrace = 10 * time.Second
)

func (d *Draw) bars(source string) bool { return slices.Contains(d.DisqualifiedSources, source) }

func (s *State) leave(e *Entry, status wire.EntryStatus) {
	if e.Status == "" && s.Draw.Closed {
		if page, at := s.find(e); page != nil {
			s.setWanted(page, at, "")
		}
	}
	s.changeEntry(e, func() { e.Status = status })
}

// releaseWin releases the unit that an entry won, and reports whether it was still in the cart.
func (s *State) releaseWin(e *Entry, reason wire.EntryStatus) bool {
	if e.Status != wire.Won || s.Needs([]string{e.UserID}, []string{e.Won}) {
		return false
	}
	c := s.cart(e.UserID)
	s.lapseLine(c, e.Won)
	line := c.line(e.Won)
	held := line != nil && !line.AddedAt.After(e.WonAt)
	if held {
		s.release(c, e.Won, 1, Event{Type: HoldReleased, Reason: "entry_" + string(reason), DrawID: e.DrawID})
	}
	return held
}

// Withdraw takes a user out of the draw. A winner gives up the unit, unless it is ordered or gone.
func (s *State) Withdraw(userID string) error {
	e, err := s.entryOf(userID)
	if err != nil {
		return err
	}
	if s.passTime(); e.Status == "" && !s.Draw.ended() || s.releaseWin(e, wire.Withdrawn) {
		s.leave(e, wire.Withdrawn)
	}
	return nil
}

func (s *State) disqualify(e *Entry, reason string) {
	if e.Status != wire.Disqualified {
		s.releaseWin(e, wire.Disqualified)
		s.leave(e, wire.Disqualified)
		s.log(Event{Type: DrawDisqualified, DrawID: e.DrawID, UserID: e.UserID, Reason: reason})
	}
}

// DisqualifyUser disqualifies one entry.
func (s *State) DisqualifyUser(userID, reason string) error {
	e, err := s.entryOf(userID)
	if err == nil {
		s.passTime()
		s.disqualify(e, reason)
	}
	return err
}

// DisqualifySource keeps a source from winning from now on. It returns the task of
// finding the entries that the source has made.
func (s *State) DisqualifySource(source, reason string) (Task, error) {
	d, err := s.currentDraw()
	if err != nil {
		return Task{}, err
	}
	if !d.bars(source) {
		if len(d.DisqualifiedSources) >= maxDisqualifiedSources {
			return Task{}, cart.Conflict("draw_full", "draw %q has its limit of %d disqualified sources", d.ID, maxDisqualifiedSources)
		}
		d.DisqualifiedSources = append(d.DisqualifiedSources, source)
		s.drawChanged()
	}
	task := Task{Kind: DisqualifyEntries, Subject: d.ID + "\t" + source, DueAt: s.Now.Add(disqualifyGrace), Detail: reason}
	s.Schedule(task)
	return task, nil
}

// DisqualifyLoaded disqualifies every loaded entry.
func (s *State) DisqualifyLoaded(reason string) {
	if _, err := s.currentDraw(); err == nil {
		for _, e := range s.Entries {
			s.disqualify(e, reason)
		}
	}
}

// MergeEntries leaves a member with whichever of the two entries counts for more, and
// with their own if that is a tie. The other one is withdrawn, and left with the guest.
// It needs DrawScope.LastPage too.
func (s *State) MergeEntries(userID, guestID string) {
	kept, other := s.entryByUser[userID], s.entryByUser[guestID]
	if d, err := s.currentDraw(); err != nil || d.ended() || other == nil || other.Spent {
		return
	}
	moves := kept == nil || other.weight() > kept.weight()
	if moves {
		kept, other = other, kept
	}
	if other != nil && (other.Status == "" || s.releaseWin(other, wire.Withdrawn)) {
		s.leave(other, wire.Withdrawn)
	}
	if !moves {
		return
	}
	s.moveEntry(kept, userID)
	if other == nil && kept.weight() > waitingWeight && s.addEntry(guestID, kept.Source, kept.Choices) == nil {
		if other = s.entryByUser[guestID]; other.Status == "" {
			s.leave(other, wire.Withdrawn)
		}
	}
	if other != nil {
		s.moveEntry(other, guestID)
		other.Spent = kept.weight() > waitingWeight
	}
}

const waitingWeight = 1

// weight puts first what a merge must not wipe out.
func (e *Entry) weight() int {
	switch {
	case e.Status == wire.Disqualified:
		return 3
	case e.Won != "" || e.Spent:
		return 2
	case e.Status == "":
		return waitingWeight
	}
	return 0
}

func (s *State) moveEntry(e *Entry, userID string) {
	if s.Draw.Closed && e.UserID != userID {
		e.DrawnAs = e.drawnAs()
	}
	e.UserID = userID
	s.entryChanged(e)
}
