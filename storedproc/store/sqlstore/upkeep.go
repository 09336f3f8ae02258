package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// TrimRows is how many rows one step of a trim deletes, in a few tens of milliseconds.
const TrimRows = 2000

// DueList is where a table keeps what falls due.
type DueList struct {
	// Columns are the key, the time and the record's size.
	Columns, Table string
	// Due picks and orders the rows that are due after $1 and by $2.
	Due string
	// A page ends at Limit rows, or once its records have Bytes.
	Limit, Bytes int
}

// The due lists.
var (
	DueCarts = DueList{"user_id, due_at, octet_length(record)", "cartq_carts",
		"due_at > $1 AND due_at <= $2 ORDER BY due_at", store.PageDueCarts, store.CartPageBytes}
	DueOrders = DueList{"id, pay_by, octet_length(record)", "cartq_orders",
		"status = 'created' AND pay_by > $1 AND pay_by <= $2 ORDER BY pay_by", store.PageDueOrders, store.OrderPageBytes}
)

// DuePage collects rows of a DueList, up to a total size.
type DuePage struct {
	Due  []store.Due
	room int
}

// NewPage returns an empty page.
func (l DueList) NewPage() *DuePage { return &DuePage{room: l.Bytes} }

// Scan adds a row, if there is room.
func (p *DuePage) Scan(rows *sql.Rows) error {
	var key string
	var at int64
	var size int
	err := rows.Scan(&key, &at, &size)
	if err == nil && p.room > 0 {
		p.Due, p.room = append(p.Due, store.Due{Key: key, At: store.FromMicros(at)}), p.room-size
	}
	return err
}

// Read returns the list's first page.
func (l DueList) Read(ctx context.Context, q schema.Querier, after, now time.Time) ([]store.Due, error) {
	page := l.NewPage()
	err := schema.Each(ctx, q, page.Scan, "SELECT "+l.Columns+" FROM "+l.Table+" WHERE "+l.Due+" LIMIT $3",
		store.Micros(after), store.Micros(now), l.Limit)
	return page.Due, err
}

// DueTasks implements store.Upkeep.
func (s *Shared) DueTasks(ctx context.Context, kind rules.TaskKind, now time.Time) ([]rules.Task, error) {
	return readTasks(ctx, s.Pool, "WHERE kind = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3", string(kind), store.Micros(now), store.PageDueTasks)
}

func readTasks(ctx context.Context, q schema.Querier, clauses string, args ...any) (tasks []rules.Task, err error) {
	err = schema.Each(ctx, q, func(rows *sql.Rows) error {
		var task rules.Task
		var dueAt int64
		err := rows.Scan(&task.Kind, &task.Subject, &dueAt, &task.Detail)
		task.DueAt = store.FromMicros(dueAt)
		tasks = append(tasks, task)
		return err
	}, "SELECT kind, subject, due_at, detail FROM cartq_tasks "+clauses, args...)
	return tasks, err
}

// TrimOrders implements store.Upkeep. It looks first, so that it takes no write when there is nothing to delete.
func (s *Shared) TrimOrders(ctx context.Context, before, _ time.Time) (more bool, err error) {
	const finished = "FROM cartq_orders WHERE status IN ('shipped', 'delivered', 'cancelled') AND updated_at < $1"
	ids, err := schema.Values[string](ctx, s.Pool, "SELECT id "+finished+" LIMIT $2", store.Micros(before), TrimRows)
	if err != nil || len(ids) == 0 {
		return false, err
	}
	return len(ids) == TrimRows, s.Transact(ctx, nil, func(tx Tx) error {
		// The condition is repeated, as an order may have changed since.
		if err := tx.Exec("DELETE "+finished+" AND id = ANY($2)", store.Micros(before), ids); err != nil {
			return err
		}
		return tx.Exec("DELETE FROM cartq_payments WHERE order_id = ANY($1) AND NOT EXISTS (SELECT 1 FROM cartq_orders WHERE id = order_id)", ids)
	})
}

// TrimEventsWith is TrimEvents for a database that has its own way to delete the
// events up to an ID.
func (s *Shared) TrimEventsWith(ctx context.Context, before, now time.Time, deleteThrough func(Tx, int64) error) (more bool, err error) {
	through, more, err := schema.ExpiredPrefix(ctx, s.Pool, "cartq_events", "at", before, now, TrimRows)
	if err != nil || through == 0 {
		return false, err
	}
	return more, s.Transact(ctx, nil, func(tx Tx) error {
		if err := tx.Exec("UPDATE cartq_events_trimmed SET through = $1 WHERE through < $1", through); err != nil {
			return err
		}
		if err := tx.Exec("DELETE FROM cartq_event_summaries WHERE through_id <= $1", through); err != nil {
			return err
		}
		return deleteThrough(tx, through)
	})
}
