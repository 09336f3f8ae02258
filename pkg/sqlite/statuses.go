package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/sqlite/keyindex"
)

// maxPendingItems bounds a lane's undecided requests at about 100,000 small ones, or 70 MB.
const maxPendingItems = 1_100_000

// Outcomes is what an inventory in the same database has decided.
type Outcomes interface {
	// StatusItems returns the final status items of those requests that it has decided.
	StatusItems(ctx context.Context, ids []string) ([]cart.StatusItem, error)
	// MayHaveDecided answers from memory. A yes may be wrong, but a no is not.
	MayHaveDecided(id string) bool
}

// Statuses is the embedded cart.Statuses.
//
// A status item lives in memory until it is final, and goes to disk only when a
// client is about to be told it. With the inventory in the same database, its
// stored outcome is the final status item, so a request that is decided before
// anyone asks costs one commit: the inventory's.
type Statuses struct {
	db        *DB
	table     *Table
	retention time.Duration
	outcomes  Outcomes // nil when the inventory is elsewhere
	lost      error    // why a pending status item could not be read at start

	// creating is held from looking for an ID to adding it. Otherwise a request with
	// the same ID could be created, be decided and leave memory in between.
	creating sync.Mutex

	mu           sync.Mutex // guards the fields below, and every liveItem
	live         map[string]*liveItem
	pendingItems map[cart.Lane]int
	recent       recentSources
}

// liveItem is a status item that is not yet both final and on disk.
type liveItem struct {
	request    cart.Request
	status     cart.Status
	outcome    cart.Outcome
	timedOutAt time.Time
	row        int64       // zero until it is first written
	stored     cart.Status // what is on disk
}

func (l *liveItem) item() cart.StatusItem {
	return cart.StatusItem{
		Acceptance: l.request.Acceptance, Status: l.status, Outcome: l.outcome,
		TimedOutAt: l.timedOutAt, Volatile: l.status != l.stored,
	}
}

func (l *liveItem) set(item *cart.StatusItem) {
	l.status, l.outcome, l.timedOutAt = item.Status, item.Outcome, item.TimedOutAt
}

// NewStatuses opens the status items in db, and takes up those that a stop left undecided.
func NewStatuses(ctx context.Context, db *DB, retention time.Duration, outcomes Outcomes) (*Statuses, error) {
	size := keyindex.LargeFilter
	if outcomes != nil {
		size = keyindex.SmallFilter // few status items get a row here
	}
	table, err := db.OpenTable(ctx, "cartq_requests", "request_id", size)
	if err != nil {
		return nil, err
	}
	s := &Statuses{db: db, table: table, retention: retention, outcomes: outcomes, live: map[string]*liveItem{}, pendingItems: map[cart.Lane]int{}}
	return s, s.recover(ctx)
}

// Create implements cart.Statuses. When too much of a lane is pending it stores
// nothing new there, and its error wraps batch.ErrFull.
func (s *Statuses) Create(ctx context.Context, requests []cart.Request) ([]cart.StatusItem, error) {
	return aroundDamage(requests, func(some []cart.Request) ([]cart.StatusItem, error) {
		items, live, err := s.create(ctx, some)
		return items, cmp.Or(s.store(ctx, items, live, cart.Status.Final), err)
	})
}

func (s *Statuses) create(ctx context.Context, requests []cart.Request) ([]cart.StatusItem, []*liveItem, error) {
	ids := make([]string, len(requests))
	for i := range requests {
		ids[i] = requests[i].ID
	}
	s.creating.Lock()
	defer s.creating.Unlock()
	items, live, err := s.find(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, id := range ids {
		if items[i].Exists() {
			continue
		}
		if live[i] = s.live[id]; live[i] == nil {
			if s.pendingItems[requests[i].Lane] >= maxPendingItems {
				err = fmt.Errorf("creating status items: %w", batch.ErrFull)
				continue
			}
			live[i] = &liveItem{request: requests[i], status: cart.IsQueuing}
			s.add(live[i])
		}
		items[i] = live[i].item()
	}
	return items, live, err
}

// Get implements cart.Statuses.
func (s *Statuses) Get(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	return aroundDamage(ids, func(some []string) ([]cart.StatusItem, error) {
		items, live, err := s.find(ctx, some)
		if err != nil {
			return nil, err
		}
		return items, s.store(ctx, items, live, func(cart.Status) bool { return true })
	})
}

// MayExist reports, from memory, whether Get could find a status item. Like find,
// it looks at the live items first.
func (s *Statuses) MayExist(id string) bool {
	s.mu.Lock()
	live := s.live[id] != nil
	s.mu.Unlock()
	return live || s.table.MayHave(id) || s.outcomes != nil && s.outcomes.MayHaveDecided(id)
}

// UpdateIfQueuing implements cart.Statuses.
func (s *Statuses) UpdateIfQueuing(ctx context.Context, moves []cart.StatusItem) ([]cart.StatusItem, error) {
	ids := make([]string, len(moves))
	for i := range moves {
		ids[i] = moves[i].ID
	}
	items, live, err := s.find(ctx, ids)
	if err != nil {
		return nil, err
	}
	var timedOut []int
	s.mu.Lock()
	for i, l := range live {
		if l == nil {
			continue
		}
		if move := &moves[i]; l.request.Nonce == move.Nonce && l.status == cart.IsQueuing {
			if l.set(move); move.Status == cart.TimedOut {
				timedOut = append(timedOut, i)
			}
		}
		items[i] = l.item()
	}
	s.mu.Unlock()
	// A claim must be on disk before another database acts on it. An inventory in this
	// database needs no such write: after a crash, recover finds the outcome itself.
	err = s.store(ctx, items, live, func(status cart.Status) bool {
		return status.Final() || status == cart.IsRequested && s.outcomes == nil
	})
	for _, i := range timedOut {
		items[i].JustTimedOut = true
	}
	return items, err
}

// Finish implements cart.Statuses.
func (s *Statuses) Finish(ctx context.Context, items []cart.StatusItem) error {
	var unstored []*liveItem
	s.mu.Lock()
	for i := range items {
		item := &items[i]
		l := s.live[item.ID]
		if l == nil || l.request.Nonce != item.Nonce {
			l = &liveItem{request: cart.Request{Acceptance: item.Acceptance}}
		}
		l.set(item)
		if s.outcomes != nil && l.row == 0 {
			s.markStored(l, item.Status)
		} else {
			unstored = append(unstored, l)
		}
	}
	s.mu.Unlock()
	_, err := s.write(ctx, unstored)
	return err
}

// BySource implements cart.Statuses, for the latest requests since the start.
func (s *Statuses) BySource(ctx context.Context, source string, limit int) ([]cart.StatusItem, error) {
	s.mu.Lock()
	ids := s.recent.find(source, limit)
	s.mu.Unlock()
	items, err := s.Get(ctx, ids)
	return slices.DeleteFunc(items, func(item cart.StatusItem) bool { return item.Source != source }), err
}

func (s *Statuses) add(l *liveItem) {
	s.live[l.request.ID] = l
	s.pendingItems[l.request.Lane] += weight(&l.request)
	s.recent.add(&l.request.Acceptance)
}

// markStored notes what is on disk. A final status item then leaves memory.
func (s *Statuses) markStored(l *liveItem, status cart.Status) {
	if !l.stored.Final() {
		l.stored = status
	}
	if status.Final() && s.live[l.request.ID] == l {
		delete(s.live, l.request.ID)
		s.pendingItems[l.request.Lane] -= weight(&l.request)
	}
}

// find looks in memory and then on disk. Items move from the one to the other, so
// in this order it cannot miss one that is moving.
func (s *Statuses) find(ctx context.Context, ids []string) ([]cart.StatusItem, []*liveItem, error) {
	items, live := make([]cart.StatusItem, len(ids)), make([]*liveItem, len(ids))
	var missing []string
	s.mu.Lock()
	for i, id := range ids {
		if live[i] = s.live[id]; live[i] != nil {
			items[i] = live[i].item()
		} else {
			missing = append(missing, id)
		}
	}
	s.mu.Unlock()
	stored, err := s.read(ctx, missing)
	for i, id := range ids {
		if item, ok := stored[id]; ok && live[i] == nil {
			items[i] = item
		}
	}
	return items, live, err
}

// store writes those of items that are in memory only and have a status that is needed
// on disk. It replaces each with what it wrote, or with the zero item after an error.
func (s *Statuses) store(ctx context.Context, items []cart.StatusItem, live []*liveItem, needed func(cart.Status) bool) error {
	var positions []int
	var volatile []*liveItem
	for i := range items {
		if items[i].Volatile && needed(items[i].Status) {
			positions, volatile = append(positions, i), append(volatile, live[i])
		}
	}
	written, err := s.write(ctx, volatile)
	for n, i := range positions {
		if items[i] = (cart.StatusItem{}); err == nil {
			items[i] = written[n]
		}
	}
	return err
}
