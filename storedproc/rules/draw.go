package rules

import (
	"cmp"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/draworder"
	"cartq/pkg/wire"
)

// The limits of a draw.
const (
	MaxDrawSKUs = 200
	// MaxEntries bounds the memory that ordering them takes.
	MaxEntries = 2_000_000
	// DrawRetention is how long a draw and its entries are kept after its end.
	DrawRetention = 30 * 24 * time.Hour

	defaultEntriesPerSource = 3
)

// Draw is a draw's settings, and how far it has come. Its lock guards its entries and pages.
type Draw struct {
	ID string `json:"id"`
	wire.DrawSettings
	Seed string `json:"seed"`
	// Entries is the number of the last entry. They count from 1.
	Entries int64 `json:"entries"`
	// Closed says that the first OnTime entries are those that the seed orders.
	Closed bool  `json:"closed,omitzero"`
	OnTime int64 `json:"on_time,omitzero"`
	// OrderedPages is how many of their pages are stored.
	OrderedPages int `json:"ordered_pages,omitzero"`
	// OrderingUntil keeps other backends from repeating the work of the one that is at it.
	OrderingUntil time.Time `json:"ordering_until,omitzero"`
	// Drawn says that the first winners hold their units, and that the seed is public.
	Drawn   bool      `json:"drawn,omitzero"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	// Expired says that it is being deleted.
	Expired bool `json:"expired,omitzero"`

	// Waiting is, for each SKU, how many entries wait for it.
	Waiting []int64 `json:"waiting"`
	// FirstPages is, for each SKU, a page before which nobody waits for it.
	FirstPages []int `json:"first_pages"`
	// WaitingOnPage has a count for every page.
	WaitingOnPage       []int64  `json:"waiting_on_page,omitzero"`
	DisqualifiedSources []string `json:"disqualified_sources,omitzero"`
}

func (d *Draw) ended() bool { return !d.EndedAt.IsZero() }

func (d *Draw) pastItsEnd(now time.Time) bool { return !d.EndsAt.IsZero() && !now.Before(d.EndsAt) }

// View shows a draw.
func (d *Draw) View(now time.Time) wire.Draw {
	view := wire.Draw{ID: d.ID, DrawSettings: d.DrawSettings, State: wire.DrawOpen, Entries: d.Entries, SeedHash: draworder.SeedHash(d.Seed)}
	if d.Drawn {
		view.State, view.Seed = wire.DrawDrawn, d.Seed
	} else if now.Before(d.OpensAt) {
		view.State = wire.DrawScheduled
	}
	if d.ended() {
		view.State = wire.DrawEnded
	}
	return view
}

// DrawUpdate makes a draw, or replaces its settings.
type DrawUpdate struct {
	wire.DrawSettings
	// These hide the plain numbers, which cannot tell 0 from a field that was left out.
	HoldSeconds      wire.Field[int64] `json:"hold_seconds"`
	EntriesPerSource wire.Field[int64] `json:"entries_per_source"`
}

// Settings checks the update, and fills in its defaults.
func (u DrawUpdate) Settings() (wire.DrawSettings, error) {
	settings := wire.DrawSettings{
		SKUs: u.SKUs, OpensAt: Stored(u.OpensAt), DrawsAt: Stored(u.DrawsAt), EndsAt: Stored(u.EndsAt),
		HoldSeconds: u.HoldSeconds.Value, EntriesPerSource: cmp.Or(u.EntriesPerSource.Value, defaultEntriesPerSource),
	}
	err := cmp.Or(
		wire.CheckSKUs(u.SKUs, MaxDrawSKUs),
		checkTime("opens_at", wire.Set(u.OpensAt)),
		checkTime("draws_at", wire.Set(u.DrawsAt)),
		checkTime("ends_at", wire.Field[time.Time]{Value: u.EndsAt, Given: !u.EndsAt.IsZero()}),
		wire.CheckNumber("hold_seconds", u.HoldSeconds, 1, MaxHoldSeconds),
		wire.CheckNumber("entries_per_source", u.EntriesPerSource, 1, MaxEntries))
	switch {
	case err != nil:
	case settings.DrawsAt.Before(settings.OpensAt):
		err = cart.Invalid("draws_at cannot be before opens_at")
	case !u.EndsAt.IsZero() && !settings.EndsAt.After(settings.DrawsAt):
		err = cart.Invalid("ends_at must be after draws_at")
	}
	return settings, err
}

// LoadedDraw returns the scope's draw, or the 404.
func (s *State) LoadedDraw() (*Draw, error) {
	if s.Draw == nil || s.Draw.Expired {
		return nil, cart.NotFound("there is no draw %q", s.scope.Draw.ID)
	}
	return s.Draw, nil
}

// PutDraw makes the scope's draw with the given seed, or changes it and keeps its own.
// It needs the old products and the new.
func (s *State) PutDraw(settings wire.DrawSettings, seed string) error {
	if s.Draw == nil {
		s.Draw = &Draw{ID: s.scope.Draw.ID, Seed: seed}
		if err := cart.CheckNewName("id", s.Draw.ID); err != nil {
			return err
		}
	}
	d := s.Draw
	sameOrder := slices.Equal(settings.SKUs, d.SKUs) && settings.OpensAt.Equal(d.OpensAt) &&
		settings.DrawsAt.Equal(d.DrawsAt) && settings.EntriesPerSource == d.EntriesPerSource
	switch {
	case sameOrder && settings.EndsAt.Equal(d.EndsAt) && settings.HoldSeconds == d.HoldSeconds && !d.Expired:
		return nil
	case d.ended():
		return cart.Conflict("draw_fixed", "draw %q has ended; give a new draw another ID", d.ID)
	case sameOrder:
		d.DrawSettings = settings
	case d.Entries > 0 || d.Closed:
		return cart.Conflict("draw_fixed", "draw %q has entries or is drawn, so only ends_at and hold_seconds can change", d.ID)
	default:
		if err := s.setDrawProducts(settings); err != nil {
			return err
		}
	}
	s.passTime()
	s.scheduleDraw()
	return nil
}

func (s *State) setDrawProducts(settings wire.DrawSettings) error {
	d := s.Draw
	s.freeProducts()
	d.DrawSettings, d.Waiting, d.FirstPages = settings, make([]int64, len(settings.SKUs)), make([]int, len(settings.SKUs))
	for _, sku := range d.SKUs {
		p, err := s.Product(sku)
		if err != nil {
			return err
		}
		if p.DrawID != "" {
			return cart.Conflict("product_in_use", "sku %q is in draw %q, which has not ended", sku, p.DrawID)
		}
		p.DrawID = d.ID
		s.setDrawOnly(p, true)
	}
	return nil
}

// EndDraw ends the line, or calls off a draw whose time has not come. A draw that is
// being drawn is finished first, so that nobody can stop it on seeing who wins.
func (s *State) EndDraw() error {
	d, err := s.currentDraw()
	switch {
	case err != nil || d.ended():
	case d.Closed && !d.Drawn:
		d.EndsAt = s.Now
		s.drawChanged()
	default:
		s.endDraw()
	}
	return err
}
