package rules

import (
	"slices"

	"cartq/pkg/draworder"
)

// DrawScope is the part of a Scope that is about a draw.
type DrawScope struct {
	ID string
	// Products adds the draw's products.
	Products bool
	// Entrants adds these users' entries; with no ID, those in every draw. Numbers adds entries too.
	Entrants []string
	Numbers  []int64
	// Pages adds pages of the order. Places adds those on which the loaded entries may
	// be waiting, and LastPage the one that a late entry joins.
	Pages            []int64
	Places, LastPage bool
}

// DrawState is the part of a State that is about a draw.
type DrawState struct {
	Draw *Draw
	// Entries is in no order.
	Entries []*Entry
	Pages   map[int]*Page

	entryByUser    map[string]*Entry
	entryByNumber  map[int64]*Entry
	changedEntries map[*Entry]bool
	tickets        *draworder.Order[struct{}]
}

// DrawChanges is the part of Changes that is about a draw.
type DrawChanges struct {
	// Draw is set whenever anything else here is.
	Draw           *Draw
	Entries        []*Entry
	Pages          []*Page
	DeletedEntries []*Entry
	DeletedPages   []int64
	DeletesDraw    bool
	// BackOnSale lists the SKUs that the draw has stopped keeping.
	BackOnSale []string
}

// AddEntry is how a store loads an entry.
func (s *DrawState) AddEntry(e *Entry) {
	if s.entryByUser == nil {
		s.entryByUser, s.entryByNumber, s.changedEntries = map[string]*Entry{}, map[int64]*Entry{}, map[*Entry]bool{}
	}
	s.Entries, s.entryByUser[e.Key()], s.entryByNumber[e.Number] = append(s.Entries, e), e, e
}

// AddPage is how a store loads a page.
func (s *DrawState) AddPage(page *Page) {
	if s.Pages == nil {
		s.Pages = map[int]*Page{}
	}
	s.Pages[page.Index] = page
}

// WantedPages lists the pages that a store must load, once it has loaded the draw and the entries.
func (s *State) WantedPages() []int64 {
	d, pages := s.Draw, slices.Clone(s.scope.Draw.Pages)
	if !d.Closed {
		return nil
	}
	if s.scope.Draw.LastPage {
		pages = append(pages, int64(d.latePage(d.Entries+1)))
	}
	for _, e := range s.Entries {
		if s.scope.Draw.Places && e.Status == "" {
			for _, page := range s.possiblePages(e) {
				pages = append(pages, int64(page))
			}
		}
	}
	slices.Sort(pages)
	return slices.Compact(pages)
}

func (s *State) drawChanged() { s.changes.Draw = s.Draw }

func (s *State) entryChanged(e *Entry) {
	if s.drawChanged(); !s.changedEntries[e] {
		s.changedEntries[e] = true
		s.changes.Entries = append(s.changes.Entries, e)
	}
}

func (s *State) pageChanged(page *Page) {
	if s.drawChanged(); !slices.Contains(s.changes.Pages, page) {
		s.changes.Pages = append(s.changes.Pages, page)
	}
}
