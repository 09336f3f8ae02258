package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// Each bound keeps one transaction to a few tens of milliseconds, which is how
// long it can make an add-to-cart wait.
const (
	dueCarts     = 1000
	dueCartBytes = 512 << 10
	dueOrders    = 100
	trimRows     = 2000
)

// DueCarts lists some users whose carts have something to lapse.
func (s *Store) DueCarts(ctx context.Context, now time.Time) (userIDs []string, err error) {
	bytes := 0
	err = schema.Each(ctx, s.reader, func(rows *sql.Rows) error {
		var userID string
		var size int
		err := rows.Scan(&userID, &size)
		if bytes < dueCartBytes {
			userIDs = append(userIDs, userID)
		}
		bytes += size
		return err
	}, "SELECT user_id, octet_length(lines) FROM cartq_carts WHERE due_at <= $1 ORDER BY due_at LIMIT $2", micros(now), dueCarts)
	return userIDs, err
}

// DueOrders lists some orders that are unpaid past their time.
func (s *Store) DueOrders(ctx context.Context, now time.Time) ([]string, error) {
	return collect(ctx, s.reader, scanText,
		"SELECT id FROM cartq_orders WHERE status = 'created' AND pay_by <= $1 ORDER BY pay_by LIMIT $2", micros(now), dueOrders)
}

// TrimOutcomes deletes some outcomes and stored answers from before a time.
func (s *Store) TrimOutcomes(ctx context.Context, before time.Time) (more bool, err error) {
	moreOutcomes, outcomesErr := s.dialect.trimOutcomes(ctx, before)
	moreCalls, callsErr := s.trim(ctx, "cartq_calls", "at < $1", before)
	return moreOutcomes || moreCalls, errors.Join(outcomesErr, callsErr)
}

// TrimOrders deletes some orders that hold no stock and last changed before a
// time. Per-user limits go on counting them.
func (s *Store) TrimOrders(ctx context.Context, before time.Time) (more bool, err error) {
	return s.trim(ctx, "cartq_orders", "status IN ('shipped', 'delivered', 'cancelled') AND updated_at < $1", before)
}

func (s *Store) trim(ctx context.Context, table, condition string, before time.Time) (more bool, err error) {
	ids, err := collect(ctx, s.reader, scanText, "SELECT id FROM "+table+" WHERE "+condition+" LIMIT $2", micros(before), trimRows)
	if err != nil || len(ids) == 0 {
		return false, err
	}
	in, args := s.dialect.in("id", ids)
	return len(ids) == trimRows, s.dialect.transact(ctx, rules.Scope{}, func(q schema.Querier) error {
		return exec(ctx, q, "DELETE FROM "+table+" WHERE "+in, args...)
	})
}

// TrimEvents deletes some of the oldest events, if they are from before a time.
func (s *Store) TrimEvents(ctx context.Context, before time.Time) (more bool, err error) {
	through, more, err := schema.ExpiredPrefix(ctx, s.reader, "cartq_events", "at", before, trimRows)
	if err != nil || through == 0 {
		return false, err
	}
	return more, s.dialect.transact(ctx, rules.Scope{}, func(q schema.Querier) error {
		if err := exec(ctx, q, "UPDATE cartq_events_trimmed SET through = $1 WHERE through < $1", through); err != nil {
			return err
		}
		return s.dialect.deleteEvents(ctx, q, through)
	})
}
