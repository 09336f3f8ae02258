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

func (s session) Carts(ctx context.Context, userIDs []string, use func(*rules.Cart)) error {
	return sqlstore.ReadCarts(ctx, s, sqlstore.Strictly(use), selectCarts+"WHERE user_id = ANY($1)", userIDs)
}

// Outcomes does not search for requests that are newer than every outcome, as
// most of the busiest shard's are.
func (s session) Outcomes(ctx context.Context, requests []cart.Request, into map[rules.RequestKey]cart.Outcome) error {
	times, nonces := make([]int64, len(requests)), make([]int64, len(requests))
	for i := range requests {
		times[i], nonces[i] = outcomeTime(requests[i].AcceptedAt), requests[i].Nonce
	}
	return schema.Each(ctx, s, func(rows *sql.Rows) error {
		var key rules.RequestKey
		var outcome cart.Outcome
		err := rows.Scan(&key.ID, &key.Nonce, &outcome.Reason, &outcome.SKU, &outcome.MayReturn, &outcome.DrawID)
		into[key] = outcome
		return err
	}, `SELECT request_id, nonce, reason, sku, may_return, draw_id FROM cartq_outcomes WHERE (accepted_at, nonce) IN (
		SELECT * FROM unnest($1::bigint[], $2::bigint[]) AS wanted (at, nonce)
		WHERE at <= (SELECT max(accepted_at) FROM cartq_outcomes))`, times, nonces)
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
