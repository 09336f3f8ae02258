package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// loader fills a State. With a lock clause it locks orders and then products,
// each sorted. Users come before both, so transactions cannot deadlock, and the
// contended product rows are held for the shortest time.
type loader struct {
	q       schema.Querier
	dialect dialect
	lock    string
}

func (l loader) load(ctx context.Context, scope rules.Scope) (*rules.State, error) {
	state := rules.NewState(scope)
	for _, step := range []func(context.Context, rules.Scope, *rules.State) error{
		l.carts, l.outcomes, l.orders, l.products, l.limits, l.call,
	} {
		if err := step(ctx, scope, state); err != nil {
			return nil, err
		}
	}
	return state, nil
}

func (l loader) carts(ctx context.Context, scope rules.Scope, state *rules.State) error {
	if len(scope.Users) == 0 {
		return nil
	}
	condition, args := l.dialect.cartsOf(scope.Users)
	if condition == "" {
		return nil
	}
	return visit(ctx, l.q, scanCart, func(c *rules.Cart) { state.Carts[c.UserID] = c }, selectCarts(l.dialect)+"WHERE "+condition, args...)
}

func (l loader) outcomes(ctx context.Context, scope rules.Scope, state *rules.State) error {
	if len(scope.Requests) == 0 {
		return nil
	}
	condition, args := l.dialect.outcomesOf(scope.Requests)
	if condition == "" {
		return nil
	}
	return schema.Each(ctx, l.q, func(rows *sql.Rows) error {
		var key rules.RequestKey
		var outcome cart.Outcome
		err := rows.Scan(&key.ID, &key.Nonce, &outcome.Reason, &outcome.SKU, &outcome.MayReturn)
		state.Outcomes[key] = outcome
		return err
	}, "SELECT request_id, nonce, reason, sku, may_return FROM cartq_outcomes WHERE "+condition, args...)
}

func (l loader) orders(ctx context.Context, scope rules.Scope, state *rules.State) (err error) {
	condition, args := "user_id = $1", []any{scope.OrdersOf}
	if len(scope.Orders) > 0 {
		condition, args = l.dialect.in("id", scope.Orders)
	} else if scope.OrdersOf == "" {
		return nil
	}
	state.Orders, err = collect(ctx, l.q, scanOrder, selectOrders+"WHERE "+condition+" ORDER BY id"+l.lock, args...)
	return err
}

func (l loader) products(ctx context.Context, scope rules.Scope, state *rules.State) error {
	skus := slices.Clone(scope.SKUs)
	if scope.WholeCarts {
		skus = append(skus, state.HeldSKUs()...)
	}
	for _, o := range state.Orders {
		for _, item := range o.Items {
			skus = append(skus, item.SKU)
		}
	}
	if len(skus) == 0 {
		return nil
	}
	slices.Sort(skus)
	condition, args := l.dialect.in("sku", slices.Compact(skus))
	return visitProducts(ctx, l.dialect, l.q, func(p *rules.Product) { state.Products[p.SKU] = p },
		"WHERE "+condition+" ORDER BY sku"+l.lock, args...)
}

// limits costs nothing unless one of the products has a limit.
func (l loader) limits(ctx context.Context, scope rules.Scope, state *rules.State) error {
	var limited, grouped bool
	for _, p := range state.Products {
		limited = limited || p.PerUserLimit > 0
		grouped = grouped || p.PerUserLimit > 0 && p.LimitGroup != ""
	}
	if !scope.Limits || !limited {
		return nil
	}
	condition, args := l.dialect.in("user_id", scope.Users)
	err := schema.Each(ctx, l.q, func(rows *sql.Rows) error {
		var p rules.Purchase
		err := rows.Scan(&p.UserID, &p.SKU, &p.Delta)
		state.AddPurchase(p)
		return err
	}, "SELECT user_id, sku, quantity FROM cartq_purchases WHERE "+condition, args...)
	if err != nil || !grouped {
		return err
	}

	skus := state.HeldSKUs()
	for _, purchases := range state.Purchases {
		skus = slices.AppendSeq(skus, maps.Keys(purchases))
	}
	condition, args = l.dialect.in("sku", skus)
	return schema.Each(ctx, l.q, func(rows *sql.Rows) error {
		var sku, group string
		err := rows.Scan(&sku, &group)
		state.Groups[sku] = group
		return err
	}, "SELECT sku, limit_group FROM cartq_products WHERE "+condition+" AND limit_group <> ''", args...)
}

// call comes last, as the locks before it are what keep out a parallel twin.
func (l loader) call(ctx context.Context, scope rules.Scope, state *rules.State) error {
	if scope.Call == "" {
		return nil
	}
	return schema.Each(ctx, l.q, func(rows *sql.Rows) error {
		state.Call = &rules.Call{ID: scope.Call}
		return rows.Scan(&state.Call.Fingerprint, &state.Call.Answer)
	}, "SELECT fingerprint, answer FROM cartq_calls WHERE id = $1", scope.Call)
}
