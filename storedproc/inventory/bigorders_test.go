package inventory_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// orderWatch counts the transactions that load orders, and the most items in one.
type orderWatch struct {
	mostItems atomic.Int64
	// failIn, once set, counts down to a transaction that fails.
	failIn atomic.Int64
}

type orderWatchingStore struct {
	store.Store
	*orderWatch
}

func (s orderWatchingStore) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	if scope.OrdersOf.UserID != "" && s.failIn.Add(-1) == 0 {
		return errors.New("the process has died")
	}
	return s.Store.Update(ctx, scope, func(state *rules.State) error {
		var items int64
		for _, order := range state.Orders {
			items += int64(len(order.Items))
		}
		s.mostItems.Store(max(s.mostItems.Load(), items))
		return rule(state)
	})
}

func (v *inventory) watchingOrders() (*inventory, *orderWatch) {
	v.stop()
	watch := new(orderWatch)
	again := &inventory{T: v.T, wrap: func(s store.Store) store.Store { return orderWatchingStore{s, watch} }}
	return v.again(again), watch
}

// stockMany makes products, and returns one unit of each.
func (v *inventory) stockMany(products int) (items []cart.Item) {
	csv := []byte("sku,name,unit_price,on_hand\n")
	for i := range products {
		items = append(items, units(fmt.Sprint("part-", i), 1))
		csv = fmt.Appendf(csv, "%s,Part,1.00,100\n", items[i].SKU)
	}
	must(v.api().Import(v.Context(), strings.NewReader(string(csv)), client.ImportOptions{}))(v)
	return items
}

func TestALargeMergeGoesInStepsAndARetryFinishesIt(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v, watch := v.watchingOrders()
		items := v.stockMany(cart.MaxItems)
		var paid, unpaid []string
		for range 3 {
			unpaid = append(unpaid, v.order("guest", items))
			paid = append(paid, v.order("guest", items, client.Paid))
		}
		slices.Reverse(paid)
		slices.Reverse(unpaid)
		v.hold("guest", items[1])
		v.put(items[0].SKU, limited(1, ""))

		// Each attempt gets one step further before it dies.
		var merged client.Cart
		attempts := 0
		for err := errors.ErrUnsupported; err != nil; attempts++ {
			watch.failIn.Store(3)
			if merged, err = v.api().MergeCart(v.Context(), "ann", "guest", client.WithKey("key")); attempts > 20 {
				v.Fatal(err)
			}
		}
		v.wantMerge(merged, unpaid, paid[:2])
		v.want("whether an attempt died", attempts > 2, true)
		v.want("whether each step was small", watch.mostItems.Load() <= 3*cart.MaxItems, true)
		v.want("the member's orders", len(must(client.Collect(v.api().UserOrders(v.Context(), "ann")))(v)), 6)
		v.wantHeld("ann", items[1])
		v.put(items[2].SKU, limited(4, ""))
		for _, user := range []string{"guest", "ann"} {
			v.want("two more for "+user, v.reserve(v.accept(user, units(items[2].SKU, 2))).Reason, cart.LimitExceeded)
			v.hold(user, items[2])
		}
		v.wantCleanAudit()
	})
}

func TestLargeOrdersLapseAFewAtATime(t *testing.T) {
	v, watch := onSQLite(t).watchingOrders()
	items := v.stockMany(cart.MaxItems)
	const orders = 12
	for range orders {
		v.order("ann", items)
	}
	v.advance(paymentWindow)
	check(v, v.instances[0].Lapse(v.Context()))
	v.want("the units on sale", must(v.api().Product(v.Context(), items[0].SKU))(v).Stock.Available, int64(100))
	v.want("whether each step was small", watch.mostItems.Load() <= 5*cart.MaxItems, true)
}
