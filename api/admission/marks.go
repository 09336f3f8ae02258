package admission

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

// maxMarks bounds the marks of one type and maker, as every API instance reads them
// all after each change. Automatic marks are counted apart, so they never crowd out an operator's.
var maxMarks = map[string]int{byOperator: 2000, automatic: 1000}

// marks is this instance's copy of the shared marks. While the store is out of
// reach, the last known ones stay in force.
type marks struct {
	stored  cluster.Kind[Mark]
	current atomic.Pointer[snapshot]
	loaded  atomic.Bool

	// storing is held from a call to the store until its effect is in current, so
	// that a list that began before a change cannot undo it. Requests never take it.
	storing sync.Mutex
	version markVersion // guarded by storing

	mu sync.Mutex // guards unshared, and replacing current; taken after storing
	// unshared holds the hot marks that requests made, until they are stored.
	unshared map[markID]Mark
}

// snapshot never changes, so requests read it without a lock.
type snapshot struct {
	byID map[markID]Mark
	// inEffect has, per type and name, the operator's mark if there is one.
	inEffect map[markType]map[string]Mark
	counts   map[markID]int // per type and maker, with no name
}

func newMarks(instance *cluster.Instance) *marks {
	m := &marks{
		stored:  cluster.Kind[Mark]{Documents: instance.Documents, Name: "mark", Field: "body"},
		version: newMarkVersion(instance), unshared: map[markID]Mark{},
	}
	m.current.Store(&snapshot{byID: map[markID]Mark{}})
	return m
}

func (m *marks) find(now time.Time, typ markType, name string) (Mark, bool) {
	mark, found := m.current.Load().inEffect[typ][name]
	return mark, found && !mark.lapsed(now)
}

func (m *marks) has(now time.Time, typ markType, name string) bool {
	_, found := m.find(now, typ, name)
	return found
}

func (m *marks) list(now time.Time, typ markType) []Mark {
	all := slices.SortedFunc(maps.Values(m.current.Load().inEffect[typ]), func(a, b Mark) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(mark Mark) bool { return mark.lapsed(now) })
}

func (m *marks) hasRoomFor(id markID) bool {
	s := m.current.Load()
	_, replaces := s.byID[id]
	return replaces || s.counts[markID{Type: id.Type, By: id.By}] < maxMarks[id.By]
}

// edit changes a copy of the marks under m.mu, and puts it in force.
func (m *marks) edit(change func(byID map[markID]Mark)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	byID := maps.Clone(m.current.Load().byID)
	change(byID)
	m.replace(byID)
}

// replace makes a new snapshot of byID and the unshared marks. The caller holds m.mu.
func (m *marks) replace(byID map[markID]Mark) {
	now, s := time.Now(), &snapshot{byID, map[markType]map[string]Mark{}, map[markID]int{}}
	maps.Copy(s.byID, m.unshared)
	maps.DeleteFunc(s.byID, func(_ markID, mark Mark) bool { return mark.lapsed(now) })
	for id, mark := range s.byID {
		s.counts[markID{Type: id.Type, By: id.By}]++
		if s.inEffect[id.Type] == nil {
			s.inEffect[id.Type] = map[string]Mark{}
		}
		if s.inEffect[id.Type][id.Name].By != byOperator {
			s.inEffect[id.Type][id.Name] = mark
		}
	}
	m.current.Store(s)
}

func (m *marks) load(ctx context.Context) error {
	m.storing.Lock()
	defer m.storing.Unlock()
	return m.version.ifChanged(ctx, m.read)
}

func (m *marks) read(ctx context.Context) error {
	stored, err := m.stored.Values(ctx)
	if err != nil {
		return err
	}
	m.edit(func(byID map[markID]Mark) {
		clear(byID)
		for _, mark := range stored {
			byID[mark.markID] = mark
		}
	})
	m.loaded.Store(true)
	return nil
}

// putNamed stores an operator's mark, unless its name has a pasted space and so would
// match nothing. A name that is marked already, or that requests really carry, passes:
// a bot must not be able to escape a block by ending its name with a space.
func (m *marks) putNamed(ctx context.Context, mark Mark, field string, requests counter) error {
	now := time.Now()
	if err := cart.CheckNewName(field, mark.Name); err != nil && !m.has(now, mark.Type, mark.Name) && requests.total(now, mark.Name) == 0 {
		return err
	}
	return m.put(ctx, mark)
}

// put stores a mark, and has it in force here before it returns.
func (m *marks) put(ctx context.Context, mark Mark) error {
	m.storing.Lock()
	defer m.storing.Unlock()
	if !m.hasRoomFor(mark.markID) {
		return cart.Conflict("too_many_marks", "there are too many %s marks already; remove some first", mark.Type)
	}
	if err := m.stored.Put(ctx, mark.key(), mark, mark.ExpiresAt); err != nil {
		return err
	}
	m.edit(func(byID map[markID]Mark) {
		byID[mark.markID] = mark
		delete(m.unshared, mark.markID)
	})
	return m.version.announce(ctx)
}

// remove removes both the automatic and the operator's mark of a name.
func (m *marks) remove(ctx context.Context, typ markType, name string) error {
	m.storing.Lock()
	defer m.storing.Unlock()
	for _, id := range []markID{{typ, automatic, name}, {typ, byOperator, name}} {
		if err := m.stored.Delete(ctx, id.key()); err != nil {
			return err
		}
		m.edit(func(byID map[markID]Mark) {
			delete(byID, id)
			delete(m.unshared, id)
		})
	}
	return m.version.announce(ctx)
}

// addUnshared puts a mark in force here without waiting for the store, unless its name has one.
func (m *marks) addUnshared(now time.Time, mark Mark) {
	needed := func() bool { return !m.has(now, mark.Type, mark.Name) && m.hasRoomFor(mark.markID) }
	if !needed() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if needed() { // in a rush many requests get here at once
		m.unshared[mark.markID] = mark
		m.replace(maps.Clone(m.current.Load().byID))
	}
}

// listUnshared returns the marks that are still to be stored.
func (m *marks) listUnshared(now time.Time) []Mark {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.unshared, func(_ markID, mark Mark) bool { return mark.lapsed(now) })
	return slices.Collect(maps.Values(m.unshared))
}
