package inventory_test

import (
	"fmt"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func TestASaleWindowIsJudgedByWhenARequestWasAccepted(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 10, client.ProductUpdate{})
		v.hold("ann", units("tee", 1))
		v.hold("bob", units("tee", 1))
		v.put("tee", client.ProductUpdate{SaleStartsAt: client.Set(v.now().Add(time.Minute)), SaleEndsAt: client.Set(v.now().Add(2 * time.Minute))})
		early := []cart.Request{v.accept("cyd", units("tee", 1)), v.acceptRaise("ann", units("tee", 2))}
		v.advance(time.Minute)
		for _, request := range early {
			v.want("a request from before the start", v.reserve(request).Reason, cart.NotOnSale)
		}
		inTime := []cart.Request{v.accept("cyd", units("tee", 1)), v.acceptRaise("bob", units("tee", 2))}
		v.advance(time.Minute)
		for _, request := range inTime {
			v.want("a request from before the end", v.reserve(request), cart.Outcome{})
		}
		v.want("a request from after the end", v.reserve(v.accept("cyd", units("tee", 1))).Reason, cart.NotOnSale)
	})
}

func TestTheLastRaiseAskedForWins(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 1000, client.ProductUpdate{})
		for _, totals := range [][]int64{{5, 3, 3}, {3, 4, 5}, {3, 5, 4}, {5, 3, 4}} {
			for _, turns := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
				user := fmt.Sprint(totals, " decided as ", turns)
				v.hold(user, units("tee", 1))
				var raises []cart.Request
				for _, total := range totals {
					raises = append(raises, v.acceptRaise(user, units("tee", total)))
				}
				for _, turn := range turns {
					if outcome := v.reserve(raises[turn]); turn == 2 {
						v.want("the last raise of "+user, outcome, cart.Outcome{})
					}
				}
				v.wantHeld(user, units("tee", totals[2]))
			}
		}
	})
}

func TestAWaitingRequestFollowsItsGuestThroughEverySignIn(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 10, client.ProductUpdate{})
		first := v.accept("guest", units("tee", 1))
		v.signIn("ann", "earlier") // before ann had anything of the guest's
		v.signIn("guest", "ann")
		second := v.accept("guest", units("tee", 2))
		v.signIn("ann", "bob")
		v.signIn("guest", "cyd")
		third := v.accept("guest", units("tee", 3))
		for range 2 {
			outcomes := must(v.instances[0].Reserve(v.Context(), cart.Normal, []cart.Request{third, first, second}))(v)
			v.want("the outcomes", outcomes, make([]cart.Outcome, 3))
		}
		v.wantHeld("bob", units("tee", 1))
		v.wantHeld("cyd", units("tee", 2))
		v.wantHeld("guest", units("tee", 3))
		v.wantHeld("ann")
		v.wantHeld("earlier")
		v.wantCleanAudit()
	})
}

func TestAWaitingRequestMeetsTheMembersLimit(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 10, limited(1, ""))
		v.order("ann", one("shoe"))
		waiting := v.accept("guest", units("shoe", 1))
		v.signIn("guest", "ann")
		v.want("the outcome", v.reserve(waiting).Reason, cart.LimitExceeded)
	})
}

func TestAWaitingRaiseFollowsItsLine(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 20, client.ProductUpdate{})
		v.stockProduct("cap", 20, client.ProductUpdate{})
		v.hold("bob", units("tee", 2))
		v.hold("guest", units("tee", 1), units("cap", 2))
		overtaken, raise := v.acceptRaise("guest", units("tee", 9)), v.acceptRaise("guest", units("tee", 3))
		undone := v.acceptRaise("guest", units("cap", 5))
		v.signIn("guest", "ann")
		v.signIn("ann", "bob")
		must(v.instances[0].Lower(v.Context(), cart.LineChange{UserID: "bob", Item: units("cap", 1)}))(v)

		v.want("the raise that a later one overtook", v.reserve(overtaken).Reason, cart.CartChanged)
		v.want("the raise of a line that the member lowered", v.reserve(undone).Reason, cart.CartChanged)
		v.want("the raise", v.reserve(raise), cart.Outcome{})
		v.wantHeld("bob", units("tee", 2+3), units("cap", 1))
	})
}
