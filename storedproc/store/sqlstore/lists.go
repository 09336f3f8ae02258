package sqlstore

import (
	"context"
	"errors"
	"slices"
	"strings"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// Products implements store.Lists.
func (s *Shared) Products(ctx context.Context, prefix, after string, limit int) (products []*rules.Product, err error) {
	// One lower bound, so that the index is entered at the right place.
	from := "sku > $1"
	if prefix > after {
		from, after = "sku >= $1", prefix
	}
	err = readProducts(ctx, s.Pool, appendTo(&products), "WHERE "+from+" ORDER BY sku LIMIT $2", after, limit)
	return slices.DeleteFunc(products, func(p *rules.Product) bool { return !strings.HasPrefix(p.SKU, prefix) }), err
}

// Orders implements store.Lists.
func (s *Shared) Orders(ctx context.Context, filter rules.OrderFilter) (orders []*rules.Order, err error) {
	var args arguments
	where, column, direction, beyond := "WHERE TRUE", "updated_at", " DESC", " < "
	if filter.UserID != "" {
		where += " AND user_id = " + args.add(filter.UserID)
	}
	if filter.ByCreation() {
		column = "created_at"
	}
	if filter.Status != "" {
		where += " AND status = " + args.add(string(filter.Status))
	}
	if filter.Reference != "" {
		where += " AND reference <> '' AND reference = " + args.add(filter.Reference)
	}
	after := filter.After
	if !filter.UpdatedSince.IsZero() {
		direction, beyond = "", " > "
		if since := store.Micros(filter.UpdatedSince); after.ID == "" || after.Micros < since {
			after = rules.OrderPosition{Micros: since}
		}
	}
	if after != (rules.OrderPosition{}) {
		where += " AND (" + column + ", id)" + beyond + "(" + args.add(after.Micros) + ", " + args.add(after.ID) + ")"
	}
	clauses := where + " ORDER BY " + column + direction + ", id" + direction + " LIMIT " + args.add(filter.Limit)
	err = readOrders(ctx, s.Pool, appendTo(&orders), clauses, args...)
	return orders, err
}

// Audit shows a snapshot to an audit. It goes on past records that are unreadable.
func Audit(ctx context.Context, snapshot Session, audit *rules.Audit) error {
	releases, err := readTasks(ctx, snapshot, "WHERE kind = $1", string(rules.ReleaseHolds))
	for _, task := range releases {
		audit.Releasing(task.Subject)
	}
	return errors.Join(err,
		ReadCarts(ctx, snapshot, Leniently(audit.Cart, audit.Damage), "SELECT 0, user_id, record FROM cartq_carts"),
		readOrders(ctx, snapshot, Leniently(audit.Order, audit.Damage), "WHERE status IN ('created', 'paid')"),
		readProducts(ctx, snapshot, Leniently(audit.Product, audit.Damage), ""))
}

// HolderText is in the record of every cart that holds one of the SKUs, so that
// the database can pass over most others.
func HolderText(skus []string) (string, error) {
	if len(skus) == 1 {
		return store.Encode(&skus[0])
	}
	return `"sku":`, nil
}
