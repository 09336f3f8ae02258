package inventory

import (
	"context"
	"fmt"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// MergeCart moves a guest's holds and orders to a user. A merge of many orders, or
// one that passes a limit, takes several transactions, so that shoppers get their
// turn in between. If it stops part-way, the same call finishes it.
func (b *Backend) MergeCart(ctx context.Context, userID, key string, merge wire.Merge) (*wire.Cart, error) {
	c := cartCall(userID).check(cart.CheckName("from", merge.From)).once(key, "/v1/carts/:user_id/merge", userID, merge)
	if merge.From == userID {
		c = c.check(cart.Invalid("from must be another user than user_id"))
	}
	if err := b.mergeEntries(ctx, c, userID, merge.From); err != nil {
		return nil, err
	}
	c.scope.Users, c.scope.Limits = []string{userID, merge.From}, true
	next := rules.OrderPage{UserID: merge.From}
	for begun := false; ; begun = true {
		c.scope.OrdersOf = next
		merged, err := change(ctx, b, c, func(state *rules.State) (merged *wire.Cart, err error) {
			if merged, next, err = state.Merge(userID, merge.From); merged == nil && err == nil {
				return nil, commitAnd{nil}
			}
			return merged, err
		})
		if err != nil && begun {
			// The cause is not wrapped, as a refusal would promise that nothing changed.
			return nil, fmt.Errorf("a merge stopped part-way: %s", err.Error())
		}
		if merged != nil || err != nil {
			return merged, err
		}
		// What was begun is finished, even if the client leaves.
		ctx = context.WithoutCancel(ctx)
	}
}
