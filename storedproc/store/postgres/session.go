package postgres

import (
	"context"
	"database/sql"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

// session is a sqlstore.Session.
type session struct{ schema.Querier }

// A cart's Row only says that it is stored.
const selectCarts = "SELECT 1, user_id, record FROM cartq_carts "

// selectOutcomes does not search for requests that are newer than every outcome, as
// most of the busiest shard's are.
const selectOutcomes = `SELECT request_id, nonce, reason, sku, may_return, draw_id FROM cartq_outcomes WHERE (accepted_at, nonce) IN (
	SELECT * FROM unnest($1::bigint[], $2::bigint[]) AS wanted (at, nonce) WHERE at <= (SELECT max(accepted_at) FROM cartq_outcomes))`

func (s session) CartsAndOutcomes(ctx context.Context, scope rules.Scope, state *rules.State) error {
	return cartsAndOutcomes(scope, state, func(scan func(sqlstore.Scanner) error, query string, args ...any) error {
		return schema.Each(ctx, s, func(rows *sql.Rows) error { return scan(rows) }, query, args...)
	})
}

// cartsAndOutcomes has each run its queries, or queue them.
func cartsAndOutcomes(scope rules.Scope, state *rules.State, each func(scan func(sqlstore.Scanner) error, query string, args ...any) error) (err error) {
	if len(scope.Users) > 0 {
		sink := sqlstore.Strictly(func(c *rules.Cart) { state.Carts[c.UserID] = c })
		err = each(func(row sqlstore.Scanner) error { return sqlstore.ScanCart(row, sink) }, selectCarts+"WHERE user_id = ANY($1)", scope.Users)
	}
	if err != nil || len(scope.Requests) == 0 {
		return err
	}
	times, nonces := make([]int64, len(scope.Requests)), make([]int64, len(scope.Requests))
	for i := range scope.Requests {
		times[i], nonces[i] = outcomeTime(scope.Requests[i].AcceptedAt), scope.Requests[i].Nonce
	}
	return each(func(row sqlstore.Scanner) error {
		var key rules.RequestKey
		var outcome cart.Outcome
		err := row.Scan(&key.ID, &key.Nonce, &outcome.Reason, &outcome.SKU, &outcome.MayReturn, &outcome.DrawID)
		state.Outcomes[key] = outcome
		return err
	}, selectOutcomes, times, nonces)
}

func (s session) Call(ctx context.Context, id string) (*rules.Call, error) {
	return sqlstore.ReadCall(ctx, s, id, "id = $1", id)
}

func (session) LatestProducts(context.Context) (func(sku, record string) string, error) {
	return func(_, record string) string { return record }, nil
}

// outcomeTime is part of an outcome's key, so it keeps only the milliseconds,
// which every status store and queue preserves.
func outcomeTime(acceptedAt time.Time) int64 {
	return store.Micros(acceptedAt.Truncate(time.Millisecond))
}
