package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
)

// storedItem is the JSON in the column cartq_requests.ticket.
type storedItem struct {
	Request    cart.Request `json:"request"`
	Status     cart.Status  `json:"status"`
	Outcome    cart.Outcome `json:"outcome,omitzero"`
	TimedOutAt time.Time    `json:"timed_out_at,omitzero"`
}

func scanItem(rows *sql.Rows) (*liveItem, error) {
	var row int64
	var data []byte
	var item storedItem
	if err := rows.Scan(&row, &data); err != nil {
		return nil, err
	}
	err := json.Unmarshal(data, &item)
	return &liveItem{request: item.Request, status: item.Status, outcome: item.Outcome, timedOutAt: item.TimedOutAt, row: row, stored: item.Status}, err
}

// write puts status items on disk as they are when the writer gets to them, and
// returns what it wrote.
func (s *Statuses) write(ctx context.Context, live []*liveItem) ([]cart.StatusItem, error) {
	if len(live) == 0 {
		return nil, nil
	}
	copies := make([]liveItem, len(live))
	err := s.db.Write(ctx, func(tx *Tx) error {
		s.mu.Lock()
		for i, l := range live {
			if l.row == 0 && l.status != l.stored {
				l.row = s.table.NewIDs(tx, 1, func(int) string { return l.request.ID })
			}
			copies[i] = *l
		}
		s.mu.Unlock()
		return writeItems(tx, copies)
	})
	if err != nil {
		return nil, err
	}
	written := make([]cart.StatusItem, len(live))
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, l := range live {
		copies[i].stored = copies[i].status
		written[i] = copies[i].item()
		s.markStored(l, copies[i].status)
	}
	return written, nil
}

// writeItems writes those whose status is not on disk yet.
func writeItems(tx *Tx, live []liveItem) error {
	var changed []*liveItem
	var records []string
	for i := range live {
		l := &live[i]
		if l.status == l.stored {
			continue
		}
		item := storedItem{l.request, l.status, l.outcome, l.timedOutAt}
		if l.status.Final() {
			item.Request = cart.Request{Acceptance: l.request.Acceptance}
		}
		data, err := json.Marshal(&item)
		if err != nil {
			return err
		}
		changed, records = append(changed, l), append(records, string(data))
	}
	return tx.Insert("INSERT OR REPLACE INTO cartq_requests", len(changed), func(values []any, i int) []any {
		l := changed[i]
		return append(values, l.row, l.request.ID, l.request.AcceptedAt.UnixMicro(), !l.status.Final(), records[i])
	})
}

// read returns each ID's latest final status item that is not past the retention.
func (s *Statuses) read(ctx context.Context, ids []string) (map[string]cart.StatusItem, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var found []cart.StatusItem
	var err error
	if s.outcomes != nil {
		found, err = s.outcomes.StatusItems(ctx, ids)
	}
	condition, args, matchErr := s.table.Match(ctx, s.db.Lookups, ids)
	if err = cmp.Or(err, matchErr); condition != "" && err == nil {
		err = schema.Each(ctx, s.db.Lookups, func(rows *sql.Rows) error {
			l, err := scanItem(rows)
			if err == nil {
				found = append(found, l.item())
			}
			return err
		}, "SELECT id, ticket FROM cartq_requests WHERE "+condition+" AND NOT pending", args...)
	}
	latest := make(map[string]cart.StatusItem, len(found))
	forgotten := time.Now().Add(-s.retention)
	for _, item := range found {
		if item.AcceptedAt.After(forgotten) && item.AcceptedAt.After(latest[item.ID].AcceptedAt) {
			latest[item.ID] = item
		}
	}
	return latest, err
}

// recover loads the pending status items, and finishes those that the inventory had
// decided when the process died.
//
// It reads them one by one, so that a damaged one is the only one lost.
func (s *Statuses) recover(ctx context.Context) error {
	rowIDs, err := schema.Values[int64](ctx, s.db.Reader, "SELECT id FROM cartq_requests WHERE pending ORDER BY accepted_at")
	var ids []string
	for i := 0; i < len(rowIDs) && err == nil; i++ {
		var unreadable error
		err = schema.Each(ctx, s.db.Lookups, func(rows *sql.Rows) error {
			var l *liveItem
			if l, unreadable = scanItem(rows); unreadable == nil {
				s.add(l)
				ids = append(ids, l.request.ID)
			}
			return unreadable
		}, "SELECT id, ticket FROM cartq_requests WHERE id = ?", rowIDs[i])
		if unreadable != nil || IsDamage(err) {
			s.lost, err = fmt.Errorf("row %d of cartq_requests: %w", rowIDs[i], err), nil
		}
	}
	if err != nil || s.outcomes == nil {
		return err
	}
	decided, err := s.outcomes.StatusItems(ctx, ids)
	// After damage the others stay pending, and the backend gives each its stored outcome.
	if err != nil && !IsDamage(err) {
		return err
	}
	return s.Finish(ctx, decided)
}

// Pending returns the undecided requests, oldest first, to queue after a start.
func (s *Statuses) Pending() []cart.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pending []cart.Request
	for _, l := range s.live {
		if !l.status.Final() {
			pending = append(pending, l.request)
		}
	}
	slices.SortFunc(pending, func(a, b cart.Request) int { return a.AcceptedAt.Compare(b.AcceptedAt) })
	return pending
}

// Trim deletes the status items that are past the retention, a few in each transaction.
func (s *Statuses) Trim(ctx context.Context) (err error) {
	const rows = 2000 // a few milliseconds of the writer's time
	before := time.Now().Add(-s.retention)
	for more := true; more && err == nil; {
		more, err = s.db.Trim(ctx, s.table, rows, "accepted_at", before, time.Now())
	}
	return err
}
