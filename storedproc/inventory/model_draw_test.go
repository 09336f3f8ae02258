package inventory_test

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"time"

	"cartq/pkg/client"
	"cartq/pkg/wire"
)

// modelDraw is the latest draw, as docs/draws.md describes it.
type modelDraw struct {
	client.DrawSettings
	id, seed     string
	drawn, ended bool
	// entries is in the order of arrival until it is drawn.
	entries []*modelEntry
	barred  map[string]bool
}

type modelEntry struct {
	user, source, won string
	choices, passed   []string
	status            wire.EntryStatus // Waiting also before the draw and after the end
	wonAt             time.Time
	replaced, spent   bool
}

func (e *modelEntry) waitsFor(sku string) bool {
	return e.status == wire.Waiting && slices.Contains(e.choices, sku) && !slices.Contains(e.passed, sku)
}

func (d *modelDraw) running() bool { return d != nil && !d.ended }

func (d *modelDraw) keeps(sku string) bool {
	return d.running() && slices.Contains(d.SKUs, sku) &&
		(!d.drawn || slices.ContainsFunc(d.entries, func(e *modelEntry) bool { return e.waitsFor(sku) }))
}

func (d *modelDraw) due(now time.Time) bool {
	return d.running() && (!d.drawn && !now.Before(d.DrawsAt) || !now.Before(d.EndsAt))
}

func (d *modelDraw) entryOf(user string) *modelEntry {
	for _, e := range d.entries {
		if e.user == user && !e.replaced {
			return e
		}
	}
	return nil
}

func (d *modelDraw) shuffle() {
	h := func(label string, e *modelEntry) string {
		mac := hmac.New(sha256.New, []byte(d.seed))
		mac.Write([]byte(label + ":" + e.user))
		return string(mac.Sum(nil))
	}
	group := map[*modelEntry]int{}
	for _, e := range d.entries {
		var better int64
		for _, other := range d.entries {
			if other.source == e.source && other.status == wire.Waiting && h("pick", other) < h("pick", e) {
				better++
			}
		}
		if better >= d.EntriesPerSource || e.status != wire.Waiting {
			group[e] = 1
		}
	}
	slices.SortFunc(d.entries, func(a, b *modelEntry) int {
		return cmp.Or(group[a]-group[b], cmp.Compare(h("ticket", a), h("ticket", b)))
	})
}

// runDraw does all that is due.
func (m *model) runDraw() {
	d, at := m.draw, m.now
	if !d.drawn && !m.now.Before(d.DrawsAt) {
		d.shuffle()
		d.drawn = true
	} else if !m.now.Before(d.EndsAt) {
		d.ended = true
	}
	for _, e := range d.entries {
		for _, sku := range e.choices {
			switch {
			case !d.drawn || d.ended || !e.waitsFor(sku) || m.stock(sku).Available == 0 || m.products[sku].withdrawn:
			case m.pastLimit(e.user, sku, units(sku, 1)) > 0:
				if e.passed = append(e.passed, sku); len(e.passed) == len(e.choices) {
					e.status = wire.Lost
				}
			default:
				m.win(e, sku, at)
				at = at.Add(time.Microsecond)
			}
		}
	}
	d.ended = d.ended || !m.now.Before(d.EndsAt)
}

func (m *model) win(e *modelEntry, sku string, at time.Time) {
	e.status, e.won, e.wonAt = wire.Won, sku, at
	key, until := lineKey{e.user, sku}, at.Add(cmp.Or(time.Duration(m.draw.HoldSeconds)*time.Second, m.hold(sku)))
	if line := m.lines[key]; line == nil {
		m.lines[key] = &modelLine{quantity: 1, added: at, expires: until}
	} else if m.topUp(sku, line, 1, at.Add(m.hold(sku))); until.After(line.expires) {
		line.expires = until
	}
}

// enter returns the code of the refusal, if there is one.
func (m *model) enter(entry client.NewEntry) string {
	d := m.draw
	if d.ended || m.now.Before(d.OpensAt) {
		return "draw_not_open"
	}
	e := d.entryOf(entry.UserID)
	switch {
	case e != nil && e.spent:
	case e == nil, d.drawn && e.status == wire.Withdrawn && e.won == "":
		next := &modelEntry{user: entry.UserID, source: cmp.Or(entry.Source, entry.UserID), choices: entry.SKUs, status: wire.Waiting}
		if e != nil {
			e.replaced, next.source = true, e.source
		}
		if d.entries = append(d.entries, next); d.barred[next.source] {
			next.status = wire.Disqualified
		}
	case !d.drawn && e.status != wire.Disqualified:
		e.status, e.choices = wire.Waiting, entry.SKUs
	}
	return ""
}

// takeBack reports whether the entry's unit was still in the cart.
func (m *model) takeBack(e *modelEntry) bool {
	key := lineKey{e.user, e.won}
	if e.status != wire.Won || m.lines[key] == nil || m.lines[key].added.After(e.wonAt) {
		return false
	}
	m.lost = append(m.lost, modelLoss{key, 1, m.now, false})
	m.release(key, 1)
	return true
}

func (m *model) withdraw(e *modelEntry) {
	if e != nil && (e.status == wire.Waiting && !m.draw.ended || m.takeBack(e)) {
		e.status = wire.Withdrawn
	}
}

func (m *model) disqualify(who client.Disqualification) (count int64) {
	m.draw.barred[who.Source] = true
	for _, e := range m.draw.entries {
		if e.source == who.Source || e.user == who.UserID && !e.replaced {
			m.takeBack(e)
			e.status, count = wire.Disqualified, count+1
		}
	}
	return count
}

func (m *model) mergeEntries(user, guest string) {
	if !m.draw.running() || m.draw.entryOf(guest) == nil || m.draw.entryOf(guest).spent {
		return
	}
	rank := func(e *modelEntry) int {
		return slices.Index([]bool{e != nil && e.status == wire.Disqualified, e != nil && (e.won != "" || e.spent), e != nil && e.status == wire.Waiting, e != nil, true}, true)
	}
	own, guests := m.draw.entryOf(user), m.draw.entryOf(guest)
	if rank(own) <= rank(guests) {
		m.withdraw(guests)
		return
	}
	spent := rank(guests) < 2
	if m.withdraw(own); own == nil && spent {
		own = &modelEntry{source: guests.source, choices: guests.choices, status: wire.Withdrawn}
		if m.draw.entries = append(m.draw.entries, own); m.draw.barred[own.source] {
			own.status = wire.Disqualified
		}
	}
	if own != nil {
		own.user, own.spent = guest, spent
	}
	guests.user = user
}

func (d *modelDraw) views() (views []client.Entry) {
	var position int64
	for _, e := range d.entries {
		view := client.Entry{UserID: e.user, SKUs: e.choices, Status: e.status, SKU: e.won}
		switch {
		case e.status != wire.Waiting:
		case d.ended:
			view.Status = wire.Lost
		case !d.drawn:
			view.Status = wire.Entered
		default:
			position++
			view.Position = position
		}
		views = append(views, view)
	}
	return views
}
