package rules

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Choices is a list of a draw's SKUs, a character each: "0" is its first.
type Choices string

func choice(sku int) Choices { return Choices(rune('0' + sku)) }

func (c Choices) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, character := range c {
			if !yield(int(character - '0')) {
				return
			}
		}
	}
}

func (c Choices) has(sku int) bool { return strings.Contains(string(c), string(choice(sku))) }

func (d *Draw) skusOf(choices Choices) (skus []string) {
	for sku := range choices.all() {
		skus = append(skus, d.SKUs[sku])
	}
	return skus
}

// Entry is a user's entry in a draw.
type Entry struct {
	DrawID    string    `json:"draw"`
	Number    int64     `json:"n"`
	UserID    string    `json:"user"`
	Source    string    `json:"source"`
	Choices   Choices   `json:"choices"`
	EnteredAt time.Time `json:"at"`
	// Status is empty while it may still win.
	Status wire.EntryStatus `json:"status,omitzero"`
	// Won stays set if it gives the unit up, so that it cannot win again.
	Won   string    `json:"won,omitzero"`
	WonAt time.Time `json:"won_at,omitzero"`
	// These three are as in wire.ListedEntry.
	PassedOver     Choices `json:"passed_over,omitzero"`
	LeftBeforeDraw bool    `json:"left_before_draw,omitzero"`
	DrawnAs        string  `json:"drawn_as,omitzero"`
	// Spent says that a merge took a win or a disqualification from this user, who cannot enter again.
	Spent bool `json:"spent,omitzero"`
	// Replaced says that the user withdrew, and has since joined the line again.
	Replaced bool `json:"replaced,omitzero"`

	// Row is the store's own handle, and StoredKey the Key that it found the entry under.
	Row       int64  `json:"-"`
	StoredKey string `json:"-"`
}

// Key is the user whose entry this is, or empty if that user has a newer one.
func (e *Entry) Key() string {
	if e.Replaced {
		return ""
	}
	return e.UserID
}

func (e *Entry) drawnAs() string { return cmp.Or(e.DrawnAs, e.UserID) }

// wanted is what the entry still waits for.
func (e *Entry) wanted() (wanted Choices) {
	if e.Status != "" {
		return ""
	}
	if e.PassedOver == "" {
		return e.Choices
	}
	for sku := range e.Choices.all() {
		if !e.PassedOver.has(sku) {
			wanted += choice(sku)
		}
	}
	return wanted
}

// changeEntry makes a change to what an entry waits for, and keeps the draw's counts in step.
func (s *State) changeEntry(e *Entry, change func()) {
	before := e.wanted()
	change()
	for sku := range e.wanted().all() {
		if s.Draw.Waiting[sku]++; s.Draw.Waiting[sku] == 1 {
			s.keepIfAwaited(sku)
		}
	}
	for sku := range before.all() {
		if s.Draw.Waiting[sku]--; s.Draw.Waiting[sku] == 0 {
			s.keepIfAwaited(sku)
		}
	}
	if !s.Draw.Closed {
		e.LeftBeforeDraw = e.Status != ""
	}
	s.entryChanged(e)
}

// Enter makes a user's entry, or before the draw changes its choices. A refusal leaves
// the other entries of the transaction standing. It needs DrawScope.LastPage.
func (s *State) Enter(entry wire.NewEntry) error {
	d, err := s.currentDraw()
	switch {
	case err != nil:
		return err
	case d.ended() || d.pastItsEnd(s.Now):
		return cart.Conflict("draw_not_open", "draw %q has ended", d.ID)
	case !d.Closed && s.Now.Before(d.OpensAt):
		return cart.Conflict("draw_not_open", "draw %q opens at %s", d.ID, d.OpensAt.Format(time.RFC3339))
	}
	var choices Choices
	for _, sku := range entry.SKUs {
		index := slices.Index(d.SKUs, sku)
		if index < 0 {
			return cart.Invalid("sku %q is not in draw %q", sku, d.ID)
		}
		choices += choice(index)
	}
	e := s.entryByUser[entry.UserID]
	switch {
	case e == nil:
		return s.addEntry(entry.UserID, cmp.Or(entry.Source, entry.UserID), choices)
	case e.Won != "" || e.Spent || e.Status == wire.Disqualified:
	case d.bars(e.Source):
		s.disqualify(e, barredReason)
	case !d.Closed && e.wanted() != choices:
		s.changeEntry(e, func() { e.Status, e.Choices = "", choices })
	case d.Closed && e.Status == wire.Withdrawn:
		if err = s.addEntry(e.UserID, e.Source, choices); err == nil {
			e.Replaced = true
			s.entryChanged(e)
		}
	}
	return err
}

func (s *State) addEntry(userID, source string, choices Choices) error {
	d := s.Draw
	if d.Entries >= MaxEntries {
		return cart.Conflict("draw_full", "draw %q has its limit of %d entries", d.ID, MaxEntries)
	}
	d.Entries++
	e := &Entry{DrawID: d.ID, Number: d.Entries, UserID: userID, Source: source, EnteredAt: s.Now}
	s.AddEntry(e)
	if d.bars(source) {
		s.disqualify(e, barredReason)
	}
	s.changeEntry(e, func() { e.Choices = choices })
	if d.Closed {
		s.joinLine(e)
	}
	return nil
}

func (s *State) entryOf(userID string) (*Entry, error) {
	d, err := s.LoadedDraw()
	if err == nil && s.entryByUser[userID] == nil {
		err = cart.NotFound("user_id %q has no entry in draw %q", userID, d.ID)
	}
	return s.entryByUser[userID], err
}

// ViewEntry shows a user's entry. For its position it needs DrawScope.Places.
func (s *State) ViewEntry(userID string) (view wire.Entry, err error) {
	e, err := s.entryOf(userID)
	if err != nil {
		return view, err
	}
	if view = s.Draw.ViewEntry(e).Entry; view.Status == wire.Waiting {
		if page, at := s.find(e); page != nil {
			view.Position = s.Draw.position(page, at)
		}
	}
	return view, nil
}
