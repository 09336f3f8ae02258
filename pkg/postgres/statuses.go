package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	// recentRequests is how far back BySource sees. An index would cost every
	// request a write, for a question that is asked a few times a sale.
	recentRequests = 128 << 10

	trimRows     = 2000
	trimInterval = time.Second
	// trimRest lets other work have the database between the steps of a long trim.
	trimRest = 10 * time.Millisecond
)

// Create implements cart.Statuses. If all the requests are new, as is usual, it queues them too.
func (s *Store) Create(ctx context.Context, requests []cart.Request) ([]cart.StatusItem, error) {
	shards, records, err := recordsOf(requests)
	if err != nil {
		return nil, err
	}
	wanted := column(requests, cart.Request.Queued)
	created, err := s.insert(ctx, wanted, shards, records)
	if err != nil {
		return nil, err
	}
	if created == len(wanted) {
		s.wakeReaders(shards)
		for i := range wanted {
			wanted[i].JustQueued = true
		}
		return wanted, nil
	}
	stored, err := s.storedAfter(ctx, wanted, created)
	if err == nil && slices.ContainsFunc(stored, func(item cart.StatusItem) bool { return !item.Exists() }) {
		err = errors.New("a request's earlier status item has just been trimmed")
	}
	return stored, err
}

// UpdateIfQueuing implements cart.Statuses. It tells the other instances of those that are final.
func (s *Store) UpdateIfQueuing(ctx context.Context, wanted []cart.StatusItem) ([]cart.StatusItem, error) {
	updated, err := s.update(ctx, wanted, cart.IsQueuing)
	if err != nil {
		return nil, err
	}
	stored, err := s.storedAfter(ctx, wanted, len(updated))
	for i := range stored {
		if stored[i].Status != cart.TimedOut {
			continue
		}
		if at := slices.Index(updated, stored[i].Nonce); at >= 0 {
			stored[i].JustTimedOut, updated = true, slices.Delete(updated, at, at+1)
		}
	}
	// Those that were final already too: whoever finished them may have died before it told.
	s.announceFinal(stored)
	return stored, err
}

// Finish implements cart.Statuses, and tells the other instances.
func (s *Store) Finish(ctx context.Context, decided []cart.StatusItem) error {
	_, err := s.update(ctx, decided, cart.IsQueuing, cart.IsRequested)
	if err == nil {
		s.announceFinal(decided)
	}
	return err
}

// storedAfter returns what is stored after a conditional write. Usually every
// condition held, and nothing need be read.
func (s *Store) storedAfter(ctx context.Context, wanted []cart.StatusItem, written int) ([]cart.StatusItem, error) {
	if written == len(wanted) {
		return slices.Clone(wanted), nil
	}
	stored, err := s.Get(ctx, column(wanted, func(item cart.StatusItem) string { return item.ID }))
	if err != nil {
		// Not wrapped, as batch.ErrFull would say that nothing was written.
		return nil, fmt.Errorf("reading status items after a write: %s", err.Error())
	}
	return stored, nil
}

// Get implements cart.Statuses.
func (s *Store) Get(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	// Any other text would fail the whole statement.
	valid := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !cart.IsRequestID(id) })
	found := make(map[string]cart.StatusItem)
	err := s.query(ctx, func(rows *sql.Rows) error {
		item, err := scanStatusItem(rows)
		found[item.ID] = item
		return err
	}, "SELECT "+statusColumns+" FROM cartq_statuses WHERE id = ANY ($1::text[]::uuid[])", valid)
	if err != nil {
		return nil, err
	}
	return column(ids, func(id string) cart.StatusItem { return found[id] }), nil
}

// BySource implements cart.Statuses, for the latest requests.
func (s *Store) BySource(ctx context.Context, source string, limit int) (items []cart.StatusItem, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error {
		item, err := scanStatusItem(rows)
		items = append(items, item)
		return err
	}, "SELECT "+statusColumns+` FROM (SELECT * FROM cartq_statuses ORDER BY accepted_at DESC LIMIT $1) AS recent
		WHERE source = $2 ORDER BY accepted_at DESC LIMIT $3`, recentRequests, source, limit)
	return items, err
}

// trim deletes the status items that are past the retention, until ctx ends.
// Instances that do so at once pass over each other's rows.
func (s *Store) trim(ctx context.Context) {
	for rest := trimInterval; pause.For(ctx, rest) == nil; {
		deleted, err := s.exec(ctx, `DELETE FROM cartq_statuses WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM cartq_statuses WHERE accepted_at < $1 ORDER BY accepted_at LIMIT $2 FOR UPDATE SKIP LOCKED))`,
			time.Now().Add(-s.config.Retention).UnixMilli(), trimRows)
		s.warn(ctx, "trim status items", err)
		if rest = trimInterval; deleted == trimRows {
			rest = trimRest
		}
	}
}
