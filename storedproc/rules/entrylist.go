package rules

import (
	"cmp"
	"slices"

	"cartq/pkg/wire"
)

// summarySources is how many sources a summary lists.
const summarySources = 100

func (d *Draw) statusOf(e *Entry) wire.EntryStatus {
	switch {
	case e.Status != "":
		return e.Status
	case d.ended():
		return wire.Lost
	case d.Drawn:
		return wire.Waiting
	}
	return wire.Entered
}

// ViewEntry shows an entry without its position.
func (d *Draw) ViewEntry(e *Entry) wire.ListedEntry {
	return wire.ListedEntry{
		Entry:  wire.Entry{UserID: e.UserID, SKUs: d.skusOf(e.Choices), Status: d.statusOf(e), SKU: e.Won},
		Source: e.Source, EnteredAt: e.EnteredAt, Late: d.Closed && e.Number > d.OnTime,
		LeftBeforeDraw: e.LeftBeforeDraw, DrawnAs: e.DrawnAs, PassedOver: d.skusOf(e.PassedOver),
	}
}

// EntryCursor is where a list of entries goes on: after a Number in the order of arrival,
// or else at a Slot in the drawn order.
type EntryCursor struct {
	Number int64
	Slot
}

// ListedEntry is an entry of a list, with the cursor that follows it.
type ListedEntry struct {
	wire.ListedEntry
	Next EntryCursor `json:"-"`
}

// Candidates lists, from a place on the loaded pages, up to limit entries that may have
// a status, or with none any status. It also returns the place after them.
func (s *State) Candidates(from Slot, status wire.EntryStatus, limit int) (numbers []int64, places []Slot, next Slot) {
	for _, index := range s.scope.Draw.Pages {
		page := s.Pages[int(index)]
		if page == nil { // the draw is being deleted
			page = &Page{Index: int(index)}
		}
		for at, wanted := range page.Wanted {
			place := Slot{page.Index, at}
			switch {
			case page.Index == from.Page && at < from.At:
			case status == wire.Waiting && wanted == "", status == wire.Won && wanted != "":
			case len(numbers) == limit:
				return numbers, places, place
			default:
				numbers, places = append(numbers, page.Numbers[at]), append(places, place)
			}
		}
		next = Slot{Page: page.Index + 1}
	}
	return numbers, places, next
}

// ViewAt shows the entry at a place on a loaded page.
func (s *State) ViewAt(place Slot, e *Entry) ListedEntry {
	view := ListedEntry{s.Draw.ViewEntry(e), EntryCursor{Slot: Slot{place.Page, place.At + 1}}}
	if view.Status == wire.Waiting {
		view.Position = s.Draw.position(s.Pages[place.Page], place.At)
	}
	return view
}

// EntryAt returns a loaded entry by its number, or nil.
func (s *State) EntryAt(number int64) *Entry { return s.entryByNumber[number] }

// Summary counts the entries that it is shown.
type Summary struct {
	draw    *Draw
	counts  wire.DrawSummary
	sources map[string]sourceCounts
}

type sourceCounts struct{ entries, won int32 }

// NewSummary returns a Summary that has seen nothing.
func NewSummary(d *Draw) *Summary {
	s := &Summary{d, wire.DrawSummary{Statuses: map[wire.EntryStatus]int64{}}, map[string]sourceCounts{}}
	for _, sku := range d.SKUs {
		s.counts.SKUs = append(s.counts.SKUs, wire.SKUEntries{SKU: sku})
	}
	return s
}

// Consider shows the summary an entry.
func (s *Summary) Consider(e *Entry) {
	status, source, first := s.draw.statusOf(e), s.sources[e.Source], int64(1)
	s.counts.Statuses[status]++
	source.entries++
	for sku := range e.Choices.all() {
		counts := &s.counts.SKUs[sku]
		counts.FirstChoice, counts.AnyChoice, first = counts.FirstChoice+first, counts.AnyChoice+1, 0
		if status == wire.Waiting && !e.PassedOver.has(sku) {
			counts.Waiting++
		} else if status == wire.Won && e.Won == counts.SKU {
			counts.Won++
			source.won++
		}
	}
	s.sources[e.Source] = source
}

// Counts ends the summary.
func (s *Summary) Counts() wire.DrawSummary {
	busier := func(a, b wire.SourceEntries) int {
		return cmp.Or(cmp.Compare(b.Entries, a.Entries), cmp.Compare(a.Source, b.Source))
	}
	var top []wire.SourceEntries
	for name, counts := range s.sources {
		row := wire.SourceEntries{Source: name, Entries: int64(counts.entries), Won: int64(counts.won)}
		if at, _ := slices.BinarySearchFunc(top, row, busier); at < summarySources {
			row.Disqualified = s.draw.bars(name)
			top = slices.Insert(top[:min(len(top), summarySources-1)], at, row)
		}
	}
	s.counts.Sources, s.counts.SourceCount = top, int64(len(s.sources))
	return s.counts
}
