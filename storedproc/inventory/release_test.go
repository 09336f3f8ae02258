package inventory_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// watchedStore notes the most users that one transaction has locked, and can fail the search for holders.
type watchedStore struct {
	store.Store
	mostUsers *atomic.Int64
	broken    *atomic.Bool
}

func (s watchedStore) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	s.mostUsers.Store(max(s.mostUsers.Load(), int64(len(slices.Compact(slices.Clone(scope.Users))))))
	return s.Store.Update(ctx, scope, rule)
}

func (s watchedStore) Holders(ctx context.Context, skus []string, use func(*rules.Cart)) error {
	if s.broken.Load() {
		return errors.New("the process has died")
	}
	return s.Store.Holders(ctx, skus, use)
}

func (v *inventory) watched() (*inventory, watchedStore) {
	v.stop()
	watched := watchedStore{mostUsers: new(atomic.Int64), broken: new(atomic.Bool)}
	again := &inventory{T: v.T, wrap: func(s store.Store) store.Store { return watchedStore{s, watched.mostUsers, watched.broken} }}
	return v.again(again), watched
}

func (v *inventory) lines(user string) int {
	return len(must(v.api().Cart(v.Context(), user))(v).Items)
}

func TestACountLocksOnlyTheCartsThatItReleasesAndFewAtATime(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v, watched := v.watched()
		users := numberedUsers(1200)
		v.stockProduct("tee", 1200, client.ProductUpdate{})
		for some := range slices.Chunk(users, 400) {
			v.holdOne("tee", some...)
			v.advance(time.Second)
		}

		watched.mostUsers.Store(0)
		must(v.api().Import(v.Context(), strings.NewReader("sku,on_hand\ntee,1197\n"), client.ImportOptions{}))(v)
		v.want("the most users locked at once", watched.mostUsers.Load(), int64(3))
		v.want("the lines of the last to keep a unit, and of the next", []int{v.lines(users[1196]), v.lines(users[1197])}, []int{1, 0})

		answer := must(v.api().SetStock(v.Context(), "tee", client.StockCount{OnHand: 1}))(v)
		v.want("the answer, and the stock", []client.Stock{answer.Stock, v.stockOf("tee")}, []client.Stock{{OnHand: 1, Held: 1}, {OnHand: 1, Held: 1}})
		v.want("the most users locked at once", watched.mostUsers.Load(), int64(500))
		v.want("the lines of the first", v.lines(users[0]), 1)
		v.wantCleanAudit()
	})
}

func TestUnitsThatAreGoneCannotBeOrderedWhileTheirReleaseWaits(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v, watched := v.watched()
		ctx := v.Context()
		v.stockProduct("tee", 3, client.ProductUpdate{})
		v.stockProduct("cap", 3, client.ProductUpdate{})
		v.holdOne("tee", "ann", "bob", "cat")
		v.holdOne("cap", "dan")
		watched.broken.Store(true)
		must(v.api().SetStock(ctx, "tee", client.StockCount{OnHand: 1}))(v)
		must(v.api().PutProduct(ctx, "cap", client.ProductUpdate{Withdrawn: client.Set(true)}))(v)
		v.wantCleanAudit()

		must(v.api().CreateOrder(ctx, client.Checkout{UserID: "ann"}))(v)
		for _, user := range []string{"bob", "dan"} {
			_, err := v.api().CreateOrder(ctx, client.Checkout{UserID: user})
			v.want("the checkout of "+user, client.Code(err), "cart_changed")
		}
		watched.broken.Store(false)
		v.advance(time.Minute)
		carttest.Eventually(v, "upkeep has released the holds", func() bool { return v.stockOf("tee").Held+v.stockOf("cap").Held == 0 })
		v.want("the stock", v.stockOf("tee"), client.Stock{OnHand: 1, Locked: 1})
		v.wantCleanAudit()
		v.wantLogToAddUp(v.events())
	})
}

func TestAWithdrawnProductLosesItsHoldsAndKeepsItsOrders(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx := v.Context()
		v.stockProduct("tee", 5, client.ProductUpdate{})
		v.holdOne("tee", "ann", "bob")
		order := must(v.api().CreateOrder(ctx, client.Checkout{UserID: "ann"}))(v)

		answer := must(v.api().PutProduct(ctx, "tee", client.ProductUpdate{Withdrawn: client.Set(true)}))(v)
		want := client.Stock{OnHand: 5, Available: 4, Locked: 1}
		v.want("the answer, and the stock", []any{answer.Withdrawn, answer.Stock, v.stockOf("tee")}, []any{true, want, want})
		released := must(client.Collect(v.api().Events(ctx, client.EventFilter{Type: "hold_released"})))(v)
		v.want("the release", []any{len(released), released[0].UserID, released[0].Reason}, []any{1, "bob", "withdrawn"})
		v.want("a request", v.holdOne("tee", "bob"), []cart.Reason{cart.NotOnSale})
		must(v.api().SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid}))(v)

		must(v.api().PutProduct(ctx, "tee", client.ProductUpdate{Withdrawn: client.Set(false)}))(v)
		v.want("a request once it is back", v.holdOne("tee", "bob"), []cart.Reason{""})
		v.wantCleanAudit()
	})
}
