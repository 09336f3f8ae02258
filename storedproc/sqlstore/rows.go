package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// micros is a time as it is stored; 0 is the zero time.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromMicros(stored int64) time.Time {
	if stored == 0 {
		return time.Time{}
	}
	return time.UnixMicro(stored).UTC()
}

// storedPrice is in ten-thousandths. The rules only make prices that parse.
func storedPrice(text string) int64 {
	price, _ := rules.ParsePrice(text)
	return int64(price)
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

// visitProducts hands use the products that clauses pick.
func visitProducts(ctx context.Context, d dialect, q schema.Querier, use func(*rules.Product), clauses string, args ...any) error {
	restore, err := d.stockRestorer(ctx, q)
	if err != nil {
		return err
	}
	return visit(ctx, q, scanProduct, func(p *rules.Product) { restore(p); use(p) },
		`SELECT sku, name, unit_price, per_user_limit, limit_group, hold_seconds,
		sale_starts_at, sale_ends_at, on_hand, held, locked, paid FROM cartq_products `+clauses, args...)
}

func scanProduct(rows *sql.Rows) (*rules.Product, error) {
	var p rules.Product
	var price, starts, ends int64
	err := rows.Scan(&p.SKU, &p.Name, &price, &p.PerUserLimit, &p.LimitGroup, &p.HoldSeconds,
		&starts, &ends, &p.Stock.OnHand, &p.Stock.Held, &p.Stock.Locked, &p.Stock.Paid)
	p.UnitPrice = rules.Price(price).String()
	p.SaleStartsAt, p.SaleEndsAt, p.Stock = fromMicros(starts), fromMicros(ends), p.Stock.Balanced()
	return &p, err
}

// storedLine is an element of cartq_carts.lines. A cart is one row because it is
// always read and locked whole, and one row is one write.
type storedLine struct {
	SKU       string `json:"sku"`
	Quantity  int64  `json:"qty"`
	UnitPrice int64  `json:"price"`
	AddedAt   int64  `json:"added"`
	ExpiresAt int64  `json:"expires"`
	Revision  int64  `json:"rev"`
}

func selectCarts(d dialect) string {
	return "SELECT " + d.cartRow() + ", user_id, version, due_at, lines FROM cartq_carts "
}

func scanCart(rows *sql.Rows) (*rules.Cart, error) {
	var c rules.Cart
	var dueAt int64
	var data []byte
	var lines []storedLine
	if err := rows.Scan(&c.Row, &c.UserID, &c.Version, &dueAt, &data); err != nil {
		return nil, err
	}
	c.KeptUntil = fromMicros(dueAt)
	err := json.Unmarshal(data, &lines)
	for _, l := range lines {
		c.Lines = append(c.Lines, rules.Line{
			SKU: l.SKU, Quantity: l.Quantity, UnitPrice: rules.Price(l.UnitPrice).String(),
			AddedAt: fromMicros(l.AddedAt), ExpiresAt: fromMicros(l.ExpiresAt), Revision: l.Revision,
		})
	}
	return &c, err
}

func encodeLines(c *rules.Cart) (string, error) {
	lines := make([]storedLine, len(c.Lines))
	for i, l := range c.Lines {
		lines[i] = storedLine{l.SKU, l.Quantity, storedPrice(l.UnitPrice), micros(l.AddedAt), micros(l.ExpiresAt), l.Revision}
	}
	data, err := json.Marshal(&lines)
	return string(data), err
}

const selectOrders = `SELECT id, user_id, status, reference, pay_by, total, created_at, updated_at,
	items, history, refused_payments FROM cartq_orders `

func scanOrder(rows *sql.Rows) (*rules.Order, error) {
	var o rules.Order
	var payBy, created, updated int64
	var items, history, refused []byte
	err := rows.Scan(&o.ID, &o.UserID, &o.Status, &o.Reference, &payBy, &o.Total, &created, &updated, &items, &history, &refused)
	if err != nil {
		return nil, err
	}
	o.PayBy, o.CreatedAt, o.UpdatedAt = fromMicros(payBy), fromMicros(created), fromMicros(updated)
	return &o, errors.Join(json.Unmarshal(items, &o.Items), json.Unmarshal(history, &o.History), json.Unmarshal(refused, &o.RefusedPayments))
}

// putOrders writes many to a statement, as a merge can move thousands. There are
// two sizes, so that few statements stay prepared.
func putOrders(ctx context.Context, q schema.Querier, orders []*rules.Order) error {
	for _, size := range []int{32, 1} {
		for ; len(orders) >= size; orders = orders[size:] {
			var args arguments
			rows := make([]string, size)
			for i, o := range orders[:size] {
				items, itemsErr := json.Marshal(o.Items)
				history, historyErr := json.Marshal(o.History)
				refused, refusedErr := json.Marshal(o.RefusedPayments)
				if err := errors.Join(itemsErr, historyErr, refusedErr); err != nil {
					return err
				}
				rows[i] = args.addRow(o.ID, o.UserID, string(o.Status), o.Reference, micros(o.PayBy), o.Total,
					micros(o.CreatedAt), micros(o.UpdatedAt), string(items), string(history), string(refused))
			}
			err := exec(ctx, q, "INSERT INTO cartq_orders VALUES "+strings.Join(rows, ", ")+`
				ON CONFLICT (id) DO UPDATE SET user_id = excluded.user_id, status = excluded.status,
				updated_at = excluded.updated_at, history = excluded.history, refused_payments = excluded.refused_payments`, args...)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

const selectEvents = "SELECT id, at, type, sku, user_id, order_id, request_id, quantity, delta, reason FROM cartq_events "

func scanEvent(rows *sql.Rows) (e rules.Event, err error) {
	var at int64
	err = rows.Scan(&e.ID, &at, &e.Type, &e.SKU, &e.UserID, &e.OrderID, &e.RequestID, &e.Quantity, &e.Delta, &e.Reason)
	e.At = fromMicros(at)
	return e, err
}
