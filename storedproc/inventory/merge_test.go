package inventory_test

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func (v *inventory) wantMerge(got client.Cart, cancelled, overLimit []string) {
	v.Helper()
	v.want("cancelled_orders", got.CancelledOrders, append([]string{}, cancelled...))
	v.want("over_limit_orders", got.OverLimitOrders, append([]string{}, overLimit...))
}

func TestAMergeCancelsTheNewestUnpaidOrdersPastALimit(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe-8", 10, limited(1, "shoes"))
		v.stockProduct("shoe-9", 10, limited(1, "shoes"))
		v.stockProduct("tee", 10, client.ProductUpdate{})
		oldest, second, own := v.order("guest-1", one("shoe-8")), v.order("guest-2", one("shoe-9")), v.order("ann", one("shoe-8"))
		// The member is past this limit without any guest, so no merge cancels for it.
		tees := v.order("ann", []cart.Item{units("tee", 2)})
		v.put("tee", limited(1, ""))

		v.wantMerge(v.signIn("guest-1", "ann"), []string{own}, nil)
		v.wantMerge(v.signIn("guest-2", "ann"), []string{second}, nil)
		for id, want := range map[string]client.OrderStatus{oldest: client.Created, second: client.Cancelled, own: client.Cancelled, tees: client.Created} {
			v.wantStatus(id, want)
		}
		v.wantCleanAudit()
	})
}

func TestAMergeListsAndLogsPaidOrdersPastALimitOnce(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 10, limited(1, ""))
		unpaid := v.order("ann", one("shoe"))
		v.order("guest-1", one("shoe"), client.Paid)
		paid, shipped := v.order("guest-2", one("shoe"), client.Paid), v.order("guest-3", one("shoe"), client.Paid, client.Shipped)

		v.wantMerge(v.signIn("guest-1", "ann"), []string{unpaid}, nil)
		v.wantMerge(v.signIn("guest-2", "ann"), nil, []string{paid})
		v.wantMerge(v.signIn("guest-3", "ann"), nil, []string{shipped})
		v.wantMerge(v.signIn("guest-3", "ann"), nil, nil)
		logged := v.eventsOf("order_over_limit")
		v.want("the events", len(logged), 2)
		v.want("the orders in them", []string{logged[0].OrderID, logged[1].OrderID}, []string{paid, shipped})
		v.wantStatus(paid, client.Paid)
	})
}

func TestAMergedOrderCountsOnceForTheGuestAndOnceForTheMember(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 20, limited(2, ""))
		id := v.order("guest", one("shoe"))
		for range 3 {
			v.signIn("guest", "ann")
			v.signIn("ann", "guest")
		}
		v.signIn("guest", "ann")
		for _, user := range []string{"guest", "ann"} {
			v.want("two more for "+user, v.reserve(v.accept(user, units("shoe", 2))).Reason, cart.LimitExceeded)
			v.hold(user, units("shoe", 1))
		}
		must(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Cancelled}))(v)
		for _, user := range []string{"guest", "ann"} {
			v.hold(user, units("shoe", 1))
			v.want("a third for "+user, v.reserve(v.accept(user, units("shoe", 1))).Reason, cart.LimitExceeded)
		}
	})
}

func TestGuestsWhoSignInAtOnceLeaveTheMemberOneOrder(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 10, limited(1, ""))
		var orders []string
		for i := range 6 {
			orders = append(orders, v.order(fmt.Sprint("guest-", i), one("shoe")))
		}
		var merges errgroup.Group
		for i := range 2 * len(orders) { // each is sent twice
			merges.Go(func() error {
				_, err := v.instances[i%len(v.instances)].api.MergeCart(v.Context(), "ann", fmt.Sprint("guest-", i/2))
				return err
			})
		}
		check(v, merges.Wait())
		v.wantStatus(orders[0], client.Created)
		v.want("the units in unpaid orders", v.stockOf("shoe").Locked, int64(1))
	})
}

func TestAnOrderThatIsMergedOnwardsCountsForItsLastFourGuests(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("shoe", 10, limited(1, ""))
	v.order("0", one("shoe"))
	for i := range 5 {
		v.signIn(fmt.Sprint(i), fmt.Sprint(i+1))
	}
	v.hold("0", units("shoe", 1))
	v.want("the fourth from last", v.reserve(v.accept("1", units("shoe", 1))).Reason, cart.LimitExceeded)
}
