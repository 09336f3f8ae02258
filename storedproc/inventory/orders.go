package inventory

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

const maxReferenceBytes = 255

func orderCall(class capacity.Class, id string) call {
	return call{class: class, scope: rules.Scope{Orders: []string{id}}}.check(cart.CheckName("id", id))
}

// CreateOrder turns a user's holds into an unpaid order.
func (b *Backend) CreateOrder(ctx context.Context, key string, checkout wire.Checkout) (*wire.Order, error) {
	// Version 7 IDs are in time order, so new orders share index pages.
	id, err := uuid.NewV7()
	c := cartCall(checkout.UserID).check(cart.CheckText("reference", checkout.Reference, maxReferenceBytes), err).
		once(key, "/v1/orders", checkout.UserID, checkout)
	c.class, c.scope.Limits = capacity.Checkout, true
	return change(ctx, b, c, func(state *rules.State) (*wire.Order, error) { return public(state.Checkout(id.String(), checkout)) })
}

// public returns the part of an order that clients see.
func public(order *rules.Order, err error) (*wire.Order, error) {
	if err != nil {
		return nil, err
	}
	return &order.Order, nil
}

func onlyOrder(state *rules.State, id string) (*rules.Order, error) {
	if len(state.Orders) == 0 {
		return nil, cart.NotFound("no order has the id %q", id)
	}
	return state.Orders[0], nil
}

// Order returns an order.
func (b *Backend) Order(ctx context.Context, id string) (*wire.Order, error) {
	return view(ctx, b, orderCall(capacity.Shopper, id), func(state *rules.State) (*wire.Order, error) { return public(onlyOrder(state, id)) })
}

// SetOrderStatus moves an order on.
func (b *Backend) SetOrderStatus(ctx context.Context, id, key string, notice wire.StatusChange) (*wire.Order, error) {
	c := orderCall(capacity.Checkout, id).
		check(cart.CheckName("status", string(notice.Status)), rules.CheckStatus("status", notice.Status),
			rules.CheckStatus("expected_status", notice.ExpectedStatus), cart.CheckText("details", notice.Details, maxNoteBytes)).
		once(key, "/v1/orders/:id/status", id, notice)
	return change(ctx, b, c, func(state *rules.State) (*wire.Order, error) {
		order, err := onlyOrder(state, id)
		if err != nil {
			return nil, err
		}
		if refusal := state.SetStatus(order, notice); refusal != nil {
			return nil, commitAnd{refusal}
		}
		return &order.Order, nil
	})
}

// UserOrders lists the orders of filter.UserID, for a storefront.
func (b *Backend) UserOrders(ctx context.Context, filter rules.OrderFilter) ([]*wire.Order, error) {
	if err := cart.CheckName("user_id", filter.UserID); err != nil {
		return nil, err
	}
	return b.orders(ctx, capacity.Shopper, filter)
}

// Orders lists orders for an operator.
func (b *Backend) Orders(ctx context.Context, filter rules.OrderFilter) ([]*wire.Order, error) {
	return b.orders(ctx, capacity.Admin, filter)
}

func (b *Backend) orders(ctx context.Context, class capacity.Class, filter rules.OrderFilter) (listed []*wire.Order, err error) {
	err = cmp.Or(cart.CheckText("user_id", filter.UserID, cart.MaxNameBytes), cart.CheckText("reference", filter.Reference, maxReferenceBytes), rules.CheckStatus("status", filter.Status),
		cart.CheckText("after", filter.After.ID, cart.MaxNameBytes))
	if err != nil {
		return nil, err
	}
	orders, err := query(ctx, b, class, func(ctx context.Context) ([]*rules.Order, error) { return b.inventory.Orders(ctx, filter) })
	for _, order := range orders {
		listed = append(listed, &order.Order)
	}
	return listed, err
}
