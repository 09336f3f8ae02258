package storedproc

import (
	"cmp"
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

func cartCall(userIDs ...string) call {
	return call{class: capacity.Shopper, scope: rules.Scope{Users: userIDs, WholeCarts: true}}
}

func (b *Backend) getCart(c echo.Context) error {
	userID, err := web.Name(c, "user_id")
	if err != nil {
		return err
	}
	state, err := b.read(c.Request().Context(), capacity.Shopper, cartCall(userID).scope)
	if err != nil {
		return err
	}
	view, err := state.View(userID)
	return reply(c, view, err)
}

// Lower implements cart.Backend.
func (b *Backend) Lower(ctx context.Context, change cart.LineChange) (lowered cart.Lowered, err error) {
	if b.inventory == nil {
		return lowered, noInventory()
	}
	c, err := cartCall(change.UserID).keyed(change.IdempotencyKey, "lower", change.UserID, change.Item)
	if err != nil {
		return lowered, err
	}
	lowered.Cart, err = b.run(ctx, c, func(state *rules.State) (_ any, err error) {
		if lowered.LineRevision, err = state.Lower(change.UserID, change.Item); err != nil || lowered.LineRevision != 0 {
			return nil, err
		}
		return state.View(change.UserID)
	})
	return lowered, err
}

func (b *Backend) removeLine(c echo.Context) error {
	sku, err := web.Name(c, "sku")
	if err != nil {
		return err
	}
	return b.remove(c, sku)
}

func (b *Backend) emptyCart(c echo.Context) error { return b.remove(c, "") }

func (b *Backend) remove(c echo.Context, sku string) error {
	userID, err := web.Name(c, "user_id")
	if err != nil {
		return err
	}
	return b.answer(c, http.StatusOK, cartCall(userID), func(state *rules.State) (any, error) {
		state.Remove(userID, sku)
		return state.View(userID)
	})
}

func (b *Backend) mergeCart(c echo.Context) error {
	var body wire.Merge
	userID, err := decodeFor(c, "user_id", &body)
	if err = cmp.Or(err, cart.CheckName("from", body.From)); err != nil {
		return err
	}
	if body.From == userID {
		return cart.Invalid("from must be another user than user_id")
	}
	merge := cartCall(userID, body.From)
	merge.scope.OrdersOf, merge.scope.Limits = body.From, true
	return b.answerOnce(c, http.StatusOK, merge, userID, body, func(state *rules.State) (any, error) {
		released := state.Merge(userID, body.From)
		view, err := state.View(userID)
		view.Released = append([]cart.Item{}, released...)
		return view, err
	})
}
