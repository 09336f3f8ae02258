package sqlstore

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// The log has no index on SKUs or orders, which every sale would have to pay for.
// Instead each finished stretch of it gets a summary: the hashes of the SKUs and
// order IDs that occur in it. A search reads only the stretches that may match.

// summarizedEvents is the length of a stretch. Reading one takes about a millisecond.
const summarizedEvents = 8192

// SummarizeEventsWith is SummarizeEvents, given the store's EventHorizon.
func (s *Shared) SummarizeEventsWith(ctx context.Context, horizon func(context.Context) (int64, error)) (more bool, err error) {
	after, err := schema.Value[int64](ctx, s.Pool, "SELECT max(through_id) FROM cartq_event_summaries")
	if err != nil {
		return false, err
	}
	through, err := schema.Value[int64](ctx, s.Pool, "SELECT id FROM cartq_events WHERE id > $1 ORDER BY id LIMIT 1 OFFSET $2", after, summarizedEvents-1)
	if err != nil || through == 0 {
		return false, err
	}
	// This comes last, as it may make writers wait.
	if complete, err := horizon(ctx); err != nil || complete < through {
		return false, err
	}
	// No name has a line break, and one long row is much quicker to read than many.
	hashes, seen := []byte{}, map[string]bool{"": true}
	err = schema.Each(ctx, s.Pool, func(rows *sql.Rows) error {
		var skus, orderIDs sql.NullString
		err := rows.Scan(&skus, &orderIDs)
		for name := range strings.SplitSeq(skus.String+"\n"+orderIDs.String, "\n") {
			if !seen[name] {
				seen[name], hashes = true, store.AppendNameHash(hashes, name)
			}
		}
		return err
	}, "SELECT string_agg(sku, $3), string_agg(order_id, $3) FROM cartq_events WHERE id > $1 AND id <= $2", after, through, "\n")
	if err != nil {
		return false, err
	}
	return true, s.Transact(ctx, nil, func(tx Tx) error {
		return tx.Exec("INSERT INTO cartq_event_summaries VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", through, after, hashes)
	})
}

// likelyParts cuts a filter's range of IDs into the parts that no summary rules out,
// in the filter's order.
func likelyParts(ctx context.Context, q schema.Querier, filter rules.EventFilter) (parts []rules.EventFilter, err error) {
	name := cmp.Or(filter.OrderID, filter.SKU)
	if name == "" || filter.UserID != "" { // a user's events have an index
		return []rules.EventFilter{filter}, nil
	}
	hash, rest := store.AppendNameHash(nil, name), filter
	err = schema.Each(ctx, q, func(rows *sql.Rows) error {
		var after, through int64
		var hashes sql.RawBytes
		// A match across two hashes is rare, and only costs a read.
		if err := rows.Scan(&after, &through, &hashes); err != nil || bytes.Contains(hashes, hash) {
			return err
		}
		before := rest
		before.Through, rest.After = min(after, rest.Through), through
		parts = append(parts, before)
		return nil
	}, `SELECT after_id, through_id, hashes FROM cartq_event_summaries WHERE through_id > $1
		AND through_id <= coalesce((SELECT min(through_id) FROM cartq_event_summaries WHERE through_id >= $2), $2) ORDER BY through_id`,
		filter.After, filter.Through)
	parts = slices.DeleteFunc(append(parts, rest), func(part rules.EventFilter) bool { return part.After >= part.Through })
	if filter.NewestFirst {
		slices.Reverse(parts)
	}
	return parts, err
}
