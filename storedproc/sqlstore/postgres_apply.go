package sqlstore

import (
	"cmp"
	"context"
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// apply sends a batch to the procedure cartq_apply, a column to an array.
func (*Postgres) apply(ctx context.Context, q schema.Querier, changes *rules.Changes) error {
	carts, err := cartColumns(changes.Carts)
	if err != nil {
		return err
	}
	return exec(ctx, q, `CALL cartq_apply($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18,
		$19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33, $34, $35, $36)`,
		slices.Concat(productColumns(changes), carts, purchaseColumns(changes.Purchases),
			outcomeColumns(changes.Outcomes), eventColumns(changes.Events))...)
}

func column[Row, Value any](rows []Row, value func(*Row) Value) []Value {
	values := make([]Value, len(rows))
	for i := range rows {
		values[i] = value(&rows[i])
	}
	return values
}

func productColumns(changes *rules.Changes) []any {
	type row struct {
		*rules.Product
		isNew bool
	}
	rows := slices.Concat(
		column(changes.NewProducts, func(p **rules.Product) row { return row{*p, true} }),
		column(changes.Products, func(p **rules.Product) row { return row{*p, false} }))
	return []any{
		column(rows, func(p *row) bool { return p.isNew }),
		column(rows, func(p *row) string { return p.SKU }),
		column(rows, func(p *row) string { return p.Name }),
		column(rows, func(p *row) int64 { return storedPrice(p.UnitPrice) }),
		column(rows, func(p *row) int64 { return p.PerUserLimit }),
		column(rows, func(p *row) string { return p.LimitGroup }),
		column(rows, func(p *row) int64 { return p.HoldSeconds }),
		column(rows, func(p *row) int64 { return micros(p.SaleStartsAt) }),
		column(rows, func(p *row) int64 { return micros(p.SaleEndsAt) }),
		column(rows, func(p *row) int64 { return p.Stock.OnHand }),
		column(rows, func(p *row) int64 { return p.Stock.Held }),
		column(rows, func(p *row) int64 { return p.Stock.Locked }),
		column(rows, func(p *row) int64 { return p.Stock.Paid }),
	}
}

func cartColumns(carts []*rules.Cart) (_ []any, err error) {
	n := len(carts)
	isNew, users, versions, due, lines := make([]bool, n), make([]string, n), make([]int64, n), make([]int64, n), make([]string, n)
	for i, c := range carts {
		isNew[i], users[i], versions[i], due[i] = c.Row == 0, c.UserID, c.Version, micros(c.DueAt())
		if lines[i], err = encodeLines(c); err != nil {
			return nil, err
		}
	}
	return []any{isNew, users, versions, due, lines}, nil
}

func purchaseColumns(rows []rules.Purchase) []any {
	return []any{
		column(rows, func(p *rules.Purchase) string { return p.UserID }),
		column(rows, func(p *rules.Purchase) string { return p.SKU }),
		column(rows, func(p *rules.Purchase) int64 { return p.Delta }),
	}
}

// outcomeColumns is in key order, in which PostgreSQL appends to the index without searching it.
func outcomeColumns(statusItems []cart.StatusItem) []any {
	type row struct {
		*cart.StatusItem
		at int64
	}
	rows := column(statusItems, func(t *cart.StatusItem) row { return row{t, outcomeTime(t.AcceptedAt)} })
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.Nonce, b.Nonce)) })
	return []any{
		column(rows, func(t *row) int64 { return t.at }),
		column(rows, func(t *row) int64 { return t.Nonce }),
		column(rows, func(t *row) string { return t.ID }),
		column(rows, func(t *row) string { return string(t.Outcome.Reason) }),
		column(rows, func(t *row) string { return t.Outcome.SKU }),
		column(rows, func(t *row) bool { return t.Outcome.MayReturn }),
	}
}

func eventColumns(rows []rules.Event) []any {
	return []any{
		column(rows, func(e *rules.Event) int64 { return micros(e.At) }),
		column(rows, func(e *rules.Event) string { return e.Type }),
		column(rows, func(e *rules.Event) string { return e.SKU }),
		column(rows, func(e *rules.Event) string { return e.UserID }),
		column(rows, func(e *rules.Event) string { return e.OrderID }),
		column(rows, func(e *rules.Event) string { return e.RequestID }),
		column(rows, func(e *rules.Event) int64 { return e.Quantity }),
		column(rows, func(e *rules.Event) int64 { return e.Delta }),
		column(rows, func(e *rules.Event) string { return e.Reason }),
	}
}
