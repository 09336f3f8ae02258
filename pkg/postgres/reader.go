package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	// deliveryRecords bounds a delivery, and so a reader's memory.
	deliveryRecords = 64
	// rereadInterval is how late a record can be whose announcement was lost.
	rereadInterval = time.Second
	readRetry      = 100 * time.Millisecond
)

// reader hands one shard's records to the worker, for as long as it is leased.
//
// The lease saves work, and guards nothing. A former holder that goes on with its
// last delivery meets the same requests in the same order as the new one, and each
// is decided once, so a hot product's order holds even then.
type reader struct {
	*Store
	shard *shard
	// done is the last delivery's records, which the next read deletes.
	done recordKeys
}

type recordKeys struct {
	txids []int64
	parts []int32
}

// run returns when ctx ends, or with handle's error.
func (r *reader) run(ctx context.Context, handle func(context.Context, cart.Delivery) error) error {
	for ctx.Err() == nil {
		select {
		case <-r.shard.arrived: // the read below covers it
		default:
		}
		delivery, keys, err := r.next(ctx)
		if err != nil {
			r.warn(ctx, "read the queue", err)
			_ = pause.For(ctx, readRetry) // the loop looks at ctx itself
			continue
		}
		if r.done = keys; len(keys.txids) == 0 {
			select {
			case <-r.shard.arrived:
			case <-time.After(rereadInterval):
			case <-ctx.Done():
			}
		} else if err := handle(ctx, delivery); err != nil {
			return err
		}
	}
	return nil
}

// next deletes the last delivery's records and reads the next, in one statement.
func (r *reader) next(ctx context.Context) (delivery cart.Delivery, keys recordKeys, err error) {
	delivery = cart.Delivery{Lane: r.shard.lane, Shard: r.shard.name}
	err = r.query(ctx, func(rows *sql.Rows) error {
		var txid int64
		var part int32
		var record []byte
		if err := rows.Scan(&txid, &part, &record); err != nil {
			return err
		}
		keys.txids, keys.parts = append(keys.txids, txid), append(keys.parts, part)
		requests, err := cart.DecodeRecord(record)
		if err != nil {
			delivery.Unreadable = append(delivery.Unreadable, cart.Unreadable{Sequence: fmt.Sprint(txid, "-", part), Data: record, Cause: err.Error()})
		}
		delivery.Requests = append(delivery.Requests, requests...)
		return nil
	}, "SELECT txid, part, record FROM cartq_next_records($1, $2, $3, $4, $5)",
		r.db.instance, r.shard.name, r.done.txids, r.done.parts, deliveryRecords)
	return delivery, keys, err
}
