package inventory_test

import (
	"context"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// damagedOutcomes is a store in which no outcome can be read.
type damagedOutcomes struct{ store.Store }

func (s damagedOutcomes) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	if len(scope.Requests) > 0 {
		return store.ErrUnreadable
	}
	return s.Store.Update(ctx, scope, rule)
}

func TestOnlyManyUndecidableRequestsMakeABackendUnready(t *testing.T) {
	v := (&inventory{T: t, wrap: func(s store.Store) store.Store { return damagedOutcomes{s} }}).openSQLite(t.TempDir())
	backend, request := v.instances[0], v.request("ann", cart.Item{SKU: "tee", Quantity: 1})
	v.want("the outcome", v.reserve(request), cart.Outcome{Forgotten: true})
	// The API settles it twice a second for as long as its shopper waits.
	for range 50 {
		must(backend.Settle(t.Context(), []cart.Acceptance{request.Acceptance}))(t)
	}
	check(t, backend.Ready(t.Context()))

	v.holdOne("tee", numberedUsers(50)...)
	v.want("the readiness after many", client.Code(backend.Ready(t.Context())), "not_ready")
}
