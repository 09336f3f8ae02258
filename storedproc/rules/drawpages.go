package rules

import (
	"iter"
	"math/bits"
	"slices"

	"cartq/pkg/draworder"
)

// A draw's order is stored apart from its entries, in pages, so that drawing a million
// writes a few thousand rows. The picked entries fill the first pages, the others as
// many again, and late ones the rest. Tickets are spread evenly, so each page takes an
// equal range of them, and an entry's ticket says where to look for it.

// pageSize is how many entries a page has: on average, or for late ones exactly.
const pageSize = 500

// Page is a stretch of a draw's order.
type Page struct {
	Index   int     `json:"index"`
	Numbers []int64 `json:"numbers"`
	// Wanted is what each of those entries waits for. It is empty once it does not.
	Wanted []Choices `json:"wanted"`
}

func (p *Page) add(number int64, wanted Choices) {
	p.Numbers, p.Wanted = append(p.Numbers, number), append(p.Wanted, wanted)
}

func waitingAmong(wanted []Choices) (waiting int64) {
	for _, choices := range wanted {
		if choices != "" {
			waiting++
		}
	}
	return waiting
}

func (d *Draw) onTimePages() int { return 2 * int((d.OnTime+pageSize-1)/pageSize) }

func (d *Draw) ordered() bool { return d.Closed && d.OrderedPages == d.onTimePages() }

func (d *Draw) latePage(number int64) int { return d.onTimePages() + int((number-d.OnTime-1)/pageSize) }

func (d *Draw) pageOf(place draworder.Place) int {
	half := d.onTimePages() / 2
	page, _ := bits.Mul64(place.Ticket, uint64(half))
	if place.Picked {
		return int(page)
	}
	return half + int(page)
}

func (s *State) possiblePages(e *Entry) []int {
	d := s.Draw
	if e.Number > d.OnTime {
		return []int{d.latePage(e.Number)}
	}
	if s.tickets == nil {
		s.tickets = draworder.New[struct{}](d.Seed, 0)
	}
	ticket := s.tickets.Ticket(e.drawnAs())
	return []int{d.pageOf(draworder.Place{Picked: true, Ticket: ticket}), d.pageOf(draworder.Place{Ticket: ticket})}
}

// find returns where a waiting entry stands, or nil if its page is not stored yet.
func (s *State) find(e *Entry) (*Page, int) {
	for _, index := range s.possiblePages(e) {
		if page := s.Pages[index]; page != nil {
			if at := slices.Index(page.Numbers, e.Number); at >= 0 {
				return page, at
			}
		}
	}
	return nil, 0
}

func (d *Draw) position(page *Page, at int) int64 {
	position := 1 + waitingAmong(page.Wanted[:at])
	// A read without a lock may see a page that the draw did not have yet.
	for _, waiting := range d.WaitingOnPage[:min(page.Index, len(d.WaitingOnPage))] {
		position += waiting
	}
	return position
}

func (s *State) setWanted(page *Page, at int, wanted Choices) {
	page.Wanted[at] = wanted
	s.Draw.WaitingOnPage[page.Index] = waitingAmong(page.Wanted)
	s.pageChanged(page)
}

// joinLine puts a late entry at the back. It needs DrawScope.LastPage.
func (s *State) joinLine(e *Entry) {
	d, index := s.Draw, s.Draw.latePage(e.Number)
	if index == len(d.WaitingOnPage) {
		d.WaitingOnPage = append(d.WaitingOnPage, 0)
		s.AddPage(&Page{Index: index})
	}
	page := s.Pages[index]
	page.add(e.Number, "")
	s.setWanted(page, len(page.Numbers)-1, e.wanted())
	for sku := range e.Choices.all() {
		d.FirstPages[sku] = min(d.FirstPages[sku], index)
	}
}

// Ordering works out the pages of a closed draw. It takes no lock, as nothing that
// decides an entry's place changes after the close.
type Ordering struct {
	draw  *Draw
	order *draworder.Order[orderedEntry]
}

type orderedEntry struct {
	number int64
	wanted Choices
}

// NewOrdering returns an Ordering, which must be shown the first OnTime entries.
func NewOrdering(d *Draw) *Ordering {
	return &Ordering{d, draworder.New[orderedEntry](d.Seed, int(d.OnTime))}
}

// Consider shows the ordering an entry.
func (o *Ordering) Consider(e *Entry) {
	o.order.Add(e.drawnAs(), e.Source, e.LeftBeforeDraw, orderedEntry{e.Number, e.wanted()})
}

// Steps ends the ordering, and returns its pages a transaction's worth at a time.
func (o *Ordering) Steps() iter.Seq[[]*Page] {
	pages := make([]*Page, o.draw.onTimePages())
	for i := range pages {
		pages[i] = &Page{Index: i}
	}
	for place, e := range o.order.Sorted(o.draw.EntriesPerSource) {
		pages[o.draw.pageOf(place)].add(e.number, e.wanted)
	}
	return slices.Chunk(pages, stepPages)
}

// StorePages stores the pages that no other backend has stored yet. An entry that left
// while they were worked out still counts as waiting on its page, until its turn comes.
func (s *State) StorePages(pages []*Page) {
	d := s.Draw
	for _, page := range pages {
		if d != nil && page.Index == d.OrderedPages {
			d.WaitingOnPage[page.Index] = waitingAmong(page.Wanted)
			d.OrderedPages++
			s.pageChanged(page)
		}
	}
	if s.changes.Draw != nil {
		d.OrderingUntil = s.Now.Add(orderingLease)
		s.scheduleDraw()
	}
}

// Slot is a place in a draw's order.
type Slot struct {
	Page, At int
}

// PagesFrom lists a step's worth of the pages from one on, leaving out, if only waiting
// entries are of interest, those that have none.
func (d *Draw) PagesFrom(first int, waitingOnly bool) (pages []int64) {
	for page := first; page < len(d.WaitingOnPage) && len(pages) < stepPages; page++ {
		if !waitingOnly || d.WaitingOnPage[page] > 0 {
			pages = append(pages, int64(page))
		}
	}
	return pages
}
