package postgres

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
)

const statusColumns = `replace(id::text, '-', ''), nonce, fingerprint, accepted_at, deadline, line_revision,
	user_id, source, lane, timed_out_at, status, outcome`

func scanStatusItem(rows *sql.Rows) (item cart.StatusItem, err error) {
	var acceptedAt, deadline, timedOutAt int64
	var outcome []byte
	err = rows.Scan(&item.ID, &item.Nonce, &item.Fingerprint, &acceptedAt, &deadline, &item.LineRevision,
		&item.UserID, &item.Source, &item.Lane, &timedOutAt, &item.Status, &outcome)
	if err == nil && len(outcome) > 0 {
		err = json.Unmarshal(outcome, &item.Outcome)
	}
	item.AcceptedAt, item.Deadline, item.TimedOutAt = fromMillis(acceptedAt), fromMillis(deadline), fromMillis(timedOutAt)
	return item, err
}

// insert stores the status items whose ID has none, and returns how many that was.
// If it was all of them, it queues the records too.
func (s *Store) insert(ctx context.Context, items []cart.StatusItem, shards []string, records [][]byte) (inserted int, err error) {
	rows := inLockOrder(items)
	err = s.query(ctx, func(rows *sql.Rows) error { return rows.Scan(&inserted) }, `WITH inserted AS (INSERT INTO cartq_statuses
			(id, nonce, timed_out_at, status, outcome, fingerprint, accepted_at, deadline, line_revision, user_id, source, lane)
		SELECT * FROM unnest($1::text[]::uuid[], $2::bigint[], $3::bigint[], $4::text[], $5::text[],
			$6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[], $10::text[], $11::text[], $12::text[])
		ON CONFLICT DO NOTHING RETURNING 1),
		queued AS (INSERT INTO cartq_queue (shard, record, part) SELECT * FROM unnest($13::text[], $14::bytea[]) WITH ORDINALITY
			WHERE (SELECT count(*) FROM inserted) = cardinality($2))
		SELECT count(*) FROM inserted`, append(progressColumns(rows),
		column(rows, func(item *cart.StatusItem) int64 { return item.Fingerprint }),
		column(rows, func(item *cart.StatusItem) int64 { return millis(item.AcceptedAt) }),
		column(rows, func(item *cart.StatusItem) int64 { return millis(item.Deadline) }),
		column(rows, func(item *cart.StatusItem) int64 { return item.LineRevision }),
		column(rows, func(item *cart.StatusItem) string { return item.UserID }),
		column(rows, func(item *cart.StatusItem) string { return item.Source }),
		column(rows, func(item *cart.StatusItem) string { return string(item.Lane) }), shards, records)...)
	return inserted, err
}

// update writes each status item whose stored one has the same nonce and one of
// the given statuses, and returns the nonces of those.
func (s *Store) update(ctx context.Context, items []cart.StatusItem, from ...cart.Status) (written []int64, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error {
		written = append(written, 0)
		return rows.Scan(&written[len(written)-1])
	}, `UPDATE cartq_statuses AS stored SET (timed_out_at, status, outcome) = (new.timed_out_at, new.status, new.outcome)
		FROM unnest($1::text[]::uuid[], $2::bigint[], $3::bigint[], $4::text[], $5::text[]) AS new (id, nonce, timed_out_at, status, outcome)
		WHERE stored.id = new.id AND stored.nonce = new.nonce AND stored.status = ANY ($6::text[]) RETURNING new.nonce`,
		append(progressColumns(inLockOrder(items)), column(from, func(status cart.Status) string { return string(status) }))...)
	return written, err
}

// inLockOrder sorts by ID, so that two statements cannot deadlock. Of two status
// items with one ID the first stays first.
func inLockOrder(items []cart.StatusItem) []*cart.StatusItem {
	rows := make([]*cart.StatusItem, len(items))
	for i := range items {
		rows[i] = &items[i]
	}
	slices.SortStableFunc(rows, func(a, b *cart.StatusItem) int { return strings.Compare(a.ID, b.ID) })
	return rows
}

// progressColumns are those that name a request and say how far it has come.
func progressColumns(rows []*cart.StatusItem) []any {
	return []any{
		column(rows, func(item *cart.StatusItem) string { return item.ID }),
		column(rows, func(item *cart.StatusItem) int64 { return item.Nonce }),
		column(rows, func(item *cart.StatusItem) int64 { return millis(item.TimedOutAt) }),
		column(rows, func(item *cart.StatusItem) string { return string(item.Status) }),
		column(rows, func(item *cart.StatusItem) string {
			if item.Status != cart.Rejected {
				return ""
			}
			outcome, _ := json.Marshal(&item.Outcome) // its text was checked as it came in
			return string(outcome)
		}),
	}
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
