package sqlstore

import (
	"context"
	"database/sql"
	"strings"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// Products lists the products whose SKU has a prefix and comes after another, by SKU.
func (s *Store) Products(ctx context.Context, prefix, after string, limit int) ([]*rules.Product, error) {
	// One lower bound, so that the index is entered at the right place.
	from := "sku > $1"
	if prefix > after {
		from, after = "sku >= $1", prefix
	}
	var products []*rules.Product
	err := visitProducts(ctx, s.dialect, s.reader, func(p *rules.Product) { products = append(products, p) },
		"WHERE "+from+" ORDER BY sku LIMIT $2", after, limit)
	for i, p := range products {
		if !strings.HasPrefix(p.SKU, prefix) {
			return products[:i], err
		}
	}
	return products, err
}

// Orders lists the orders that a filter picks.
func (s *Store) Orders(ctx context.Context, filter rules.OrderFilter) ([]*rules.Order, error) {
	var args arguments
	where, column, direction, beyond := "WHERE TRUE", "updated_at", " DESC", " < "
	if filter.UserID != "" {
		where, column = where+" AND user_id = "+args.add(filter.UserID), "created_at"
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
		if since := micros(filter.UpdatedSince); after.ID == "" || after.Micros < since {
			after = rules.OrderPosition{Micros: since}
		}
	}
	if after != (rules.OrderPosition{}) {
		where += " AND (" + column + ", id)" + beyond + "(" + args.add(after.Micros) + ", " + args.add(after.ID) + ")"
	}
	query := selectOrders + where + " ORDER BY " + column + direction + ", id" + direction + " LIMIT " + args.add(filter.Limit)
	return collect(ctx, s.reader, scanOrder, query, args...)
}

// Events lists the events that a filter picks.
func (s *Store) Events(ctx context.Context, filter rules.EventFilter) ([]rules.Event, error) {
	where, args := "TRUE", arguments(nil)
	if filter.UserID != "" {
		if where, args = s.dialect.eventsOf(filter.UserID); where == "" {
			return nil, nil
		}
		where += " AND user_id = " + args.add(filter.UserID)
	}
	where += " AND id > " + args.add(filter.After) + " AND id <= " + args.add(filter.Through)
	if filter.Type == rules.PaymentRefused {
		where += " AND type = 'payment_refused'" // spelled out, for its partial index
	} else if filter.Type != "" {
		where += " AND type = " + args.add(filter.Type)
	}
	if filter.SKU != "" {
		where += " AND sku = " + args.add(filter.SKU)
	}
	if filter.OrderID != "" {
		where += " AND order_id = " + args.add(filter.OrderID)
	}
	order := " ORDER BY id"
	if filter.NewestFirst {
		order += " DESC"
	}
	query := selectEvents + "WHERE " + where + order + " LIMIT " + args.add(filter.Limit)
	return collect(ctx, s.reader, scanEvent, query, args...)
}

// EventsTrimmed is the ID up to which events have been deleted.
func (s *Store) EventsTrimmed(ctx context.Context) (int64, error) {
	return schema.Value[int64](ctx, s.reader, "SELECT through FROM cartq_events_trimmed")
}

// EventHorizon is an ID at or below which no event can appear any more.
func (s *Store) EventHorizon(ctx context.Context) (int64, error) { return s.dialect.horizon(ctx) }

// Audit recomputes the counters from the carts and orders of one moment.
func (s *Store) Audit(ctx context.Context) (rules.AuditReport, error) {
	audit := rules.NewAudit()
	err := s.inSnapshot(ctx, func(tx *sql.Tx) error {
		if err := visit(ctx, tx, scanCart, audit.Cart, selectCarts(s.dialect)+"WHERE lines <> '[]'"); err != nil {
			return err
		}
		if err := visit(ctx, tx, scanOrder, audit.Order, selectOrders+"WHERE status IN ('created', 'paid')"); err != nil {
			return err
		}
		return visitProducts(ctx, s.dialect, tx, audit.Product, "")
	})
	return audit.Report(), err
}

func (s *Store) inSnapshot(ctx context.Context, read func(*sql.Tx) error) error {
	tx, err := s.dialect.snapshot(ctx)
	if err != nil {
		return err
	}
	defer rollBack(tx)
	return read(tx)
}

// rollBack ends a transaction that was not committed. If it fails, the pool
// drops the connection, which ends the transaction too.
func rollBack(tx *sql.Tx) { _ = tx.Rollback() }
