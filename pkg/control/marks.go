package control

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/cart"
)

// Every API instance reads all marks twice a second, which bounds their number.
// Automatic marks have a bound of their own, so that they never crowd out an
// operator.
const (
	maxOperatorMarks  = 2000 // of each type
	maxAutomaticMarks = 1000 // of each type
)

// MarkedBy says who made a mark.
type MarkedBy string

// The makers of marks.
const (
	Operator  MarkedBy = "operator"
	Automatic MarkedBy = "automatic"
)

type markType string

const (
	hotMark   markType = "hot"
	blockMark markType = "block"
	// A pardon keeps automatic blocking off a source that an operator unblocked.
	pardonMark markType = "pardon"
	// The one auto-block mark overrides Config.AutoBlock.
	autoBlockMark markType = "auto-block"
)

// markID includes the maker, so that an automatic mark can never overwrite an
// operator's.
type markID struct {
	Type markType `json:"type"`
	By   MarkedBy `json:"by"`
	// Name is a SKU or a source.
	Name string `json:"name"`
}

func (id markID) key() string { return string(id.Type) + "/" + string(id.By) + "/" + id.Name }

// Mark says that a product is hot, or that a source is blocked.
type Mark struct {
	markID
	Since time.Time `json:"since"`
	// ExpiresAt is zero for a mark that stays until it is removed.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Reason    string    `json:"reason,omitzero"`
	// BlockSeconds is the setting of an auto-block mark; zero is off.
	BlockSeconds float64 `json:"block_seconds,omitzero"`
}

func newMark(id markID, now time.Time, lasts time.Duration) Mark {
	mark := Mark{markID: id, Since: now.UTC().Truncate(time.Millisecond)}
	if lasts > 0 {
		mark.ExpiresAt = mark.Since.Add(lasts)
	}
	return mark
}

func (m Mark) inForce(now time.Time) bool { return m.ExpiresAt.IsZero() || now.Before(m.ExpiresAt) }

// Marks is a snapshot of the marks. It never changes.
type Marks struct {
	byID map[markID]Mark
	// inEffect has, per type and name, the operator's mark if there is one.
	inEffect map[markType]map[string]Mark
	counts   map[markID]int // per type and maker, with no name
}

func newMarks(now time.Time, byID map[markID]Mark) *Marks {
	maps.DeleteFunc(byID, func(_ markID, mark Mark) bool { return !mark.inForce(now) })
	m := &Marks{byID: byID, inEffect: map[markType]map[string]Mark{}, counts: map[markID]int{}}
	for id, mark := range byID {
		m.counts[markID{Type: id.Type, By: id.By}]++
		if m.inEffect[id.Type] == nil {
			m.inEffect[id.Type] = map[string]Mark{}
		}
		if m.inEffect[id.Type][id.Name].By != Operator {
			m.inEffect[id.Type][id.Name] = mark
		}
	}
	return m
}

// IsHot reports whether a SKU belongs in the hot lane.
func (m *Marks) IsHot(now time.Time, sku string) bool {
	_, hot := m.find(now, hotMark, sku)
	return hot
}

// Block returns a source's block, if it has one.
func (m *Marks) Block(now time.Time, source string) (Mark, bool) {
	return m.find(now, blockMark, source)
}

// HotProducts lists the hot marks by SKU.
func (m *Marks) HotProducts(now time.Time) []Mark { return m.list(now, hotMark) }

// Blocks lists the blocks by source.
func (m *Marks) Blocks(now time.Time) []Mark { return m.list(now, blockMark) }

func (m *Marks) find(now time.Time, typ markType, name string) (Mark, bool) {
	mark, found := m.inEffect[typ][name]
	return mark, found && mark.inForce(now)
}

func (m *Marks) list(now time.Time, typ markType) []Mark {
	marks := slices.DeleteFunc(slices.Collect(maps.Values(m.inEffect[typ])), func(mark Mark) bool { return !mark.inForce(now) })
	slices.SortFunc(marks, func(a, b Mark) int { return strings.Compare(a.Name, b.Name) })
	return marks
}

// checkName refuses a name with a pasted space, whose mark would match nothing.
// A name that is marked already, or that requests really carry, is not new: a bot
// must not be able to escape a block by ending its name with a space.
func (h *Hub) checkName(typ markType, field, name string, here *tally, elsewhere map[string]int) error {
	now := time.Now()
	if _, marked := h.Marks().find(now, typ, name); marked || here.count(now, name)+elsewhere[name] > 0 {
		return nil
	}
	return cart.CheckNewName(field, name)
}

func (m *Marks) hasRoomFor(id markID) bool {
	limit := maxAutomaticMarks
	if id.By == Operator {
		limit = maxOperatorMarks
	}
	_, replaces := m.byID[id]
	return replaces || m.counts[markID{Type: id.Type, By: id.By}] < limit
}

// markSet is this instance's copy of the marks in the shared documents.
type markSet struct {
	current atomic.Pointer[Marks]
	loaded  atomic.Bool

	// documents is held from a document store call until its effect is in current, so that a
	// list that began before a change cannot undo it. Requests never take it.
	documents sync.Mutex

	mu sync.Mutex // guards unshared, and replacing current
	// unshared holds the hot marks that requests made, until sync stores them.
	unshared []Mark
}

// edit replaces the snapshot with a changed copy. The caller holds s.mu.
func (s *markSet) edit(change func(byID map[markID]Mark)) {
	byID := map[markID]Mark{}
	maps.Copy(byID, s.current.Load().byID)
	change(byID)
	s.current.Store(newMarks(time.Now(), byID))
}

// Marks returns the marks as this instance knows them.
func (h *Hub) Marks() *Marks { return h.marks.current.Load() }

func (h *Hub) loadMarks(ctx context.Context) error {
	s := &h.marks
	s.documents.Lock()
	defer s.documents.Unlock()
	stored, err := list[Mark](ctx, h.cfg.Documents, markKind)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	byID := make(map[markID]Mark, len(stored))
	for _, mark := range slices.AppendSeq(slices.Clone(s.unshared), maps.Values(stored)) {
		byID[mark.markID] = mark
	}
	s.current.Store(newMarks(time.Now(), byID))
	s.loaded.Store(true)
	return nil
}

// putMark stores a mark, and has it in force here before it returns.
func (h *Hub) putMark(ctx context.Context, mark Mark) error {
	s := &h.marks
	s.documents.Lock()
	defer s.documents.Unlock()
	if !h.Marks().hasRoomFor(mark.markID) {
		return cart.Conflict("too_many_marks", "there are too many %s marks already; remove some first", mark.Type)
	}
	if err := put(ctx, h.cfg.Documents, markKind, mark.key(), mark, mark.ExpiresAt); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(mark.markID)
	s.edit(func(byID map[markID]Mark) { byID[mark.markID] = mark })
	return nil
}

// removeMarks removes both the operator's and the automatic mark of a name.
func (h *Hub) removeMarks(ctx context.Context, typ markType, name string) error {
	s := &h.marks
	s.documents.Lock()
	defer s.documents.Unlock()
	automatic, operators := markID{typ, Automatic, name}, markID{typ, Operator, name}
	for _, id := range []markID{automatic, operators} {
		if err := remove(ctx, h.cfg.Documents, markKind, id.key()); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(automatic)
	s.edit(func(byID map[markID]Mark) {
		delete(byID, automatic)
		delete(byID, operators)
	})
	return nil
}

// forget drops a mark from unshared. The caller holds s.mu.
func (s *markSet) forget(id markID) {
	s.unshared = slices.DeleteFunc(s.unshared, func(mark Mark) bool { return mark.markID == id })
}
