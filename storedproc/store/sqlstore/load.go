package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// loader fills a State. With a lock clause it locks orders, a draw and then products,
// each sorted. Users come before all, so transactions cannot deadlock, and the
// contended product rows are held for the shortest time.
type loader struct {
	session Session
	lock    string
}

func (l loader) load(ctx context.Context, scope rules.Scope) (*rules.State, error) {
	state := rules.NewState(scope)
	for _, step := range []func(context.Context, rules.Scope, *rules.State) error{
		l.session.CartsAndOutcomes, l.orders, l.draw, l.products, l.limits, l.call,
	} {
		if err := step(ctx, scope, state); err != nil {
			return nil, err
		}
	}
	return state, nil
}

func (l loader) orders(ctx context.Context, scope rules.Scope, state *rules.State) (err error) {
	ids := scope.Orders
	if scope.OrdersOf.UserID != "" {
		if ids, state.MoreOrders, err = l.orderPage(ctx, scope.OrdersOf); err != nil {
			return err
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return readOrders(ctx, l.session, appendTo(&state.Orders), "WHERE id = ANY($1) ORDER BY id"+l.lock, ids)
}

// orderPage needs no lock of its own, as an order changes hands only while its user is locked.
func (l loader) orderPage(ctx context.Context, page rules.OrderPage) (ids []string, more bool, err error) {
	bytes := 0
	err = schema.Each(ctx, l.session, func(rows *sql.Rows) error {
		var id string
		var size int
		err := rows.Scan(&id, &size)
		if more = len(ids) == store.PageOrders || bytes >= store.OrderPageBytes; !more {
			ids, bytes = append(ids, id), bytes+size
		}
		return err
	}, `SELECT id, octet_length(record) FROM cartq_orders WHERE user_id = $1 AND (created_at, id) < ($2, $3)
		ORDER BY created_at DESC, id DESC LIMIT $4`, page.UserID, cmp.Or(page.Before.Micros, math.MaxInt64), page.Before.ID, store.PageOrders+1)
	return ids, more, err
}

func (l loader) products(ctx context.Context, _ rules.Scope, state *rules.State) error {
	return l.eachProduct(ctx, state.WantedSKUs(), l.lock, func(p *rules.Product) { state.Products[p.SKU] = p })
}

func (l loader) eachProduct(ctx context.Context, skus []string, lock string, use func(*rules.Product)) error {
	if len(skus) == 0 {
		return nil
	}
	latest, err := l.session.LatestProducts(ctx)
	slices.Sort(skus)
	// A product whose record is at hand needs no query.
	skus = slices.DeleteFunc(slices.Compact(skus), func(sku string) bool {
		record := latest(sku, "")
		if record != "" && err == nil {
			err = Strictly(use)(store.DecodeProduct(sku, record))
		}
		return record != ""
	})
	if err != nil || len(skus) == 0 {
		return err
	}
	return readProducts(ctx, l.session, Strictly(use), "WHERE sku = ANY($1) ORDER BY sku"+lock, skus)
}

func (l loader) limits(ctx context.Context, scope rules.Scope, state *rules.State) error {
	if !state.WantsPurchases() {
		return nil
	}
	err := schema.Each(ctx, l.session, func(rows *sql.Rows) error {
		var p rules.Purchase
		err := rows.Scan(&p.UserID, &p.SKU, &p.Delta)
		state.AddPurchase(p)
		return err
	}, "SELECT user_id, sku, quantity FROM cartq_purchases WHERE user_id = ANY($1)", scope.Users)
	if err != nil {
		return err
	}
	return l.eachProduct(ctx, state.WantedGroups(), "", func(p *rules.Product) { state.Groups[p.SKU] = p.LimitGroup })
}

// call comes last, as the locks before it are what keep out a second call with the same key.
func (l loader) call(ctx context.Context, scope rules.Scope, state *rules.State) (err error) {
	if scope.Call != "" {
		state.Call, err = l.session.Call(ctx, scope.Call)
	}
	return err
}
