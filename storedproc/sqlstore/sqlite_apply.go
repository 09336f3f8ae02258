package sqlstore

import (
	"context"
	"slices"

	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
	"cartq/storedproc/rules"
)

func (s *SQLite) apply(ctx context.Context, q schema.Querier, changes *rules.Changes) error {
	if err := s.putProducts(ctx, q.(*sqlite.Tx), changes); err != nil {
		return err
	}
	for _, write := range []func(*sqlite.Tx, *rules.Changes) error{s.putCarts, s.putPurchases, s.putOutcomes, s.putEvents} {
		if err := write(q.(*sqlite.Tx), changes); err != nil {
			return err
		}
	}
	return nil
}

func (s *SQLite) putProducts(ctx context.Context, tx *sqlite.Tx, changes *rules.Changes) error {
	if changes.DecidesRequests() {
		return s.journal.add(ctx, tx, changes.Products)
	}
	products := slices.Concat(changes.NewProducts, changes.Products)
	journalled := slices.DeleteFunc(slices.Clone(products), func(p *rules.Product) bool { return !s.journal.has(p.SKU) })
	if err := s.journal.add(ctx, tx, journalled); err != nil {
		return err
	}
	return tx.Insert("INSERT OR REPLACE INTO cartq_products", len(products), func(values []any, i int) []any {
		p := products[i]
		return append(values, p.SKU, p.Name, storedPrice(p.UnitPrice), p.PerUserLimit, p.LimitGroup, p.HoldSeconds,
			micros(p.SaleStartsAt), micros(p.SaleEndsAt), p.Stock.OnHand, p.Stock.Held, p.Stock.Locked, p.Stock.Paid)
	})
}

func (s *SQLite) putCarts(tx *sqlite.Tx, changes *rules.Changes) error {
	created, createdLines := make([]*rules.Cart, 0, len(changes.Carts)), make([]string, 0, len(changes.Carts))
	for _, c := range changes.Carts {
		lines, err := encodeLines(c)
		if c.Row == 0 {
			created, createdLines = append(created, c), append(createdLines, lines)
		} else if err == nil {
			err = tx.Exec("UPDATE cartq_carts SET version = ?, due_at = ?, lines = ? WHERE id = ?", c.Version, micros(c.DueAt()), lines, c.Row)
		}
		if err != nil {
			return err
		}
	}
	return s.carts.Append(tx, len(created), func(i int) string { return created[i].UserID }, func(values []any, i int) []any {
		c := created[i]
		return append(values, c.UserID, c.Version, micros(c.DueAt()), createdLines[i])
	})
}

func (*SQLite) putPurchases(tx *sqlite.Tx, changes *rules.Changes) error {
	for _, p := range changes.Purchases {
		err := tx.Exec("INSERT INTO cartq_purchases VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET quantity = quantity + excluded.quantity",
			p.UserID, p.SKU, p.Delta)
		if err == nil && p.Delta < 0 {
			err = tx.Exec("DELETE FROM cartq_purchases WHERE user_id = ? AND sku = ? AND quantity = 0", p.UserID, p.SKU)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *SQLite) putOutcomes(tx *sqlite.Tx, changes *rules.Changes) error {
	key := func(i int) string { return changes.Outcomes[i].ID }
	return s.outcomes.Append(tx, len(changes.Outcomes), key, func(values []any, i int) []any {
		t := &changes.Outcomes[i]
		return append(values, t.ID, t.Nonce, micros(t.AcceptedAt),
			string(t.Outcome.Reason), t.Outcome.SKU, t.Outcome.MayReturn,
			t.Fingerprint, t.UserID, t.Source, string(t.Lane), micros(t.Deadline), t.LineRevision)
	})
}

func (s *SQLite) putEvents(tx *sqlite.Tx, changes *rules.Changes) error {
	key := func(i int) string { return changes.Events[i].UserID }
	return s.events.Append(tx, len(changes.Events), key, func(values []any, i int) []any {
		e := &changes.Events[i]
		return append(values, micros(e.At), e.Type, e.SKU,
			e.UserID, e.OrderID, e.RequestID, e.Quantity, e.Delta, e.Reason)
	})
}
