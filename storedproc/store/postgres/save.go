package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"cartq/pkg/cart"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

func (tx *transaction) SaveReservations(_ context.Context, changes *rules.Changes) error {
	// A product that does not exist cannot be locked. If two transactions create it,
	// the second fails on its key and is run again.
	created := slices.SortedFunc(slices.Values(changes.NewProducts), func(a, b *rules.Product) int { return cmp.Compare(a.SKU, b.SKU) })
	newCarts, oldCarts := changes.CartsByNovelty()
	err := errors.Join(
		tx.queueProducts(created, "INSERT INTO cartq_products (sku, record) SELECT * FROM ", ""),
		tx.queueProducts(changes.Products, "UPDATE cartq_products AS old SET record = new.record FROM ",
			" AS new (sku, record) WHERE old.sku = new.sku"),
		tx.queueCarts(newCarts, "INSERT INTO cartq_carts (user_id, due_at, record) SELECT * FROM ", ""),
		tx.queueCarts(oldCarts, "UPDATE cartq_carts AS old SET due_at = new.due_at, record = new.record FROM ",
			" AS new (user_id, due_at, record) WHERE old.user_id = new.user_id"))
	tx.queueRows("DELETE FROM cartq_carts WHERE user_id = ANY (ARRAY(SELECT * FROM ", "))", len(changes.DeletedCarts),
		func(values []any, i int) []any { return append(values, changes.DeletedCarts[i].UserID) })
	tx.queueOutcomes(changes.Outcomes)
	if len(changes.Events) > 0 {
		// This is the lock that cartq_event_horizon waits for.
		tx.queued.Queue("SELECT pg_advisory_xact_lock_shared(1667330676, 2)")
		tx.queueRows("INSERT INTO cartq_events ("+sqlstore.EventColumns+") SELECT * FROM ", "", len(changes.Events), sqlstore.EventRow(changes.Events))
	}
	return err
}

func (tx *transaction) SaveCall(call *rules.Call) error {
	return tx.Exec("INSERT INTO cartq_calls VALUES ($1, $2, $3, $4)", call.ID, call.Fingerprint, store.Micros(call.At), call.Answer)
}

func (tx *transaction) queueProducts(products []*rules.Product, before, after string) error {
	records, err := sqlstore.EncodeAll(products, store.EncodeProduct)
	tx.queueRows(before, after, len(products), func(values []any, i int) []any { return append(values, products[i].SKU, records[i]) })
	return err
}

func (tx *transaction) queueCarts(carts []*rules.Cart, before, after string) error {
	records, err := sqlstore.EncodeAll(carts, store.EncodeCart)
	tx.queueRows(before, after, len(carts), func(values []any, i int) []any {
		return append(values, carts[i].UserID, store.Micros(carts[i].DueAt()), records[i])
	})
	return err
}

// queueOutcomes writes in key order, in which PostgreSQL appends to the index without searching it.
func (tx *transaction) queueOutcomes(decided []cart.StatusItem) {
	type keyed struct {
		*cart.StatusItem
		at int64
	}
	rows := make([]keyed, len(decided))
	for i := range decided {
		rows[i] = keyed{&decided[i], outcomeTime(decided[i].AcceptedAt)}
	}
	slices.SortFunc(rows, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.Nonce, b.Nonce)) })
	tx.queueRows("INSERT INTO cartq_outcomes (accepted_at, nonce, request_id, reason, sku, may_return, draw_id) SELECT * FROM ", "", len(rows),
		func(values []any, i int) []any {
			r := rows[i]
			return append(values, r.at, r.Nonce, r.ID, string(r.Outcome.Reason), r.Outcome.SKU, r.Outcome.MayReturn, r.Outcome.DrawID)
		})
}
