package cassandra

import (
	"context"
	"strings"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// scanCarts reads into the view every cart that keep accepts. It is the one query that goes through a whole table.
func (t *tx) scanCarts(keep func(stored string) bool) {
	t.view.confirmed = false
	t.fail(t.view.log.db.each(t.ctx, carts, func(r row, stored string) {
		if keep(stored) {
			t.view.add(r, stored)
		}
	}, ""))
}

// readCarts is read for work on all the carts that keep accepts, and perhaps others.
func readCarts[T any](ctx context.Context, s *Store, keep func(stored string) bool, work func(*tx) T) (T, error) {
	scanned := false
	return read(ctx, s, func(t *tx) T {
		if !scanned { // the log has whatever changes later
			scanned = true
			t.scanCarts(keep)
		}
		return work(t)
	})
}

func (v *view) eachCart(use func(*rules.Cart, error)) {
	v.each(carts, func(r row, stored string) { use(store.DecodeCart(strings.TrimPrefix(r.part, userPrefix), stored)) })
}

// Holders implements store.Lists.
func (s *Store) Holders(ctx context.Context, skus []string, use func(*rules.Cart)) error {
	text, err := store.HolderText(skus)
	if err != nil {
		return err
	}
	v, err := readCarts(ctx, s, func(stored string) bool { return strings.Contains(stored, text) }, func(t *tx) *view { return t.view })
	if err == nil {
		v.eachCart(func(c *rules.Cart, err error) {
			if err == nil {
				use(c)
			}
		})
	}
	return err
}

// Audit implements store.Lists. It holds in memory the products, and the carts and orders that have units.
func (s *Store) Audit(ctx context.Context) (rules.AuditReport, error) {
	worthKeeping := func(stored string) bool {
		c, err := store.DecodeCart("", stored)
		return err != nil || len(c.Lines) > 0
	}
	audit, err := readCarts(ctx, s, worthKeeping, (*tx).audit)
	if s.IsDamage(err) {
		return audit.Abandon(err), nil
	} else if err != nil {
		return rules.AuditReport{}, err
	}
	return audit.Report(), nil
}

func (t *tx) audit() *rules.Audit {
	audit := rules.NewAudit()
	for task := range t.scan(tasksOf(rules.ReleaseHolds), "", false) {
		audit.Releasing(task.key)
	}
	t.view.eachCart(leniently(audit.Cart, audit))
	for _, status := range []rules.OrderStatus{rules.Unpaid, rules.Paid} {
		for listed := range fetched(t, t.scan(ordersAt(status), "", false), item.order) {
			leniently(audit.Order, audit)(store.DecodeOrder(listed.orderID(), t.get(listed.order())))
		}
	}
	for listed := range fetched(t, t.scan(allProducts, "", false), func(listed item) row { return productRow(listed.key) }) {
		leniently(audit.Product, audit)(store.DecodeProduct(listed.key, t.get(productRow(listed.key))))
	}
	return audit
}

// leniently reports an unreadable record, and lets the audit go on.
func leniently[Record any](use func(*Record), audit *rules.Audit) func(*Record, error) {
	return func(found *Record, err error) {
		if err != nil {
			audit.Damage(err)
		} else {
			use(found)
		}
	}
}
