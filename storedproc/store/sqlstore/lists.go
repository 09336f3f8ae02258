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
func (s *Shared) Products(ctx context.Context, filter rules.ProductFilter) (products []*rules.Product, err error) {
	// One lower bound, so that the index is entered at the right place. No SKU has a
	// control character, so none lies between After and this.
	from := max(filter.Prefix, filter.After+"\x01")
	if filter.Search != "" {
		err = s.searchProducts(ctx, from, filter, appendTo(&products))
	} else {
		err = readProducts(ctx, s.Pool, appendTo(&products), "WHERE sku >= $1 ORDER BY sku LIMIT $2", from, filter.Limit)
	}
	return slices.DeleteFunc(products, func(p *rules.Product) bool { return !strings.HasPrefix(p.SKU, filter.Prefix) }), err
}

// Orders implements store.Lists.
func (s *Shared) Orders(ctx context.Context, filter rules.OrderFilter) (orders []*rules.Order, err error) {
	var args arguments
	where := "WHERE TRUE"
	if filter.UserID != "" {
		where += " AND user_id = " + args.add(filter.UserID)
	}
	if filter.Status != "" && filter.ByID {
		// The expression keeps the database from reading by that column's index, and sorting again for each page.
		where += " AND status || '' = " + args.add(string(filter.Status))
	} else if filter.Status != "" {
		where += " AND status = " + args.add(string(filter.Status))
	}
	if filter.Reference != "" {
		where += " AND reference <> '' AND reference = " + args.add(filter.Reference)
	}
	if filter.Search != "" {
		where += " AND " + foundOrders(filter.Search, &args)
	}
	where += ordersInTurn(filter, &args)
	err = readOrders(ctx, s.Pool, appendTo(&orders), where+" LIMIT "+args.add(filter.Limit), args...)
	return orders, err
}

// ordersInTurn is the last condition of a list of orders, and its ORDER BY.
func ordersInTurn(filter rules.OrderFilter, args *arguments) (clauses string) {
	after, since := filter.After, store.Micros(filter.UpdatedSince)
	if filter.ByID {
		// The sum does for this index what the expression does for the status.
		return " AND updated_at + 0 >= " + args.add(since) + " AND id > " + args.add(after.ID) + " ORDER BY id"
	}
	column, direction, beyond := "updated_at", " DESC", " < "
	if filter.ByCreation() {
		column = "created_at"
	}
	if filter.Search != "" {
		column += " + 0" // or the database may go through all orders by that index
	}
	if !filter.UpdatedSince.IsZero() {
		direction, beyond = "", " > "
		if after.ID == "" || after.Micros < since {
			after = rules.OrderPosition{Micros: since}
		}
	}
	if after != (rules.OrderPosition{}) {
		clauses = " AND (" + column + ", id)" + beyond + "(" + args.add(after.Micros) + ", " + args.add(after.ID) + ")"
	}
	return clauses + " ORDER BY " + column + direction + ", id" + direction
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
