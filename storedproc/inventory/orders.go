package inventory

import (
	"cmp"
	"context"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

const maxReferenceBytes = 255

func orderCall(class capacity.Class, id string) call {
	return call{class: class, scope: rules.Scope{Orders: []string{id}}}.check(cart.CheckName("id", id))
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
	orders, err := b.storedOrders(ctx, class, filter)
	for _, order := range orders {
		listed = append(listed, &order.Order)
	}
	return listed, err
}

func (b *Backend) storedOrders(ctx context.Context, class capacity.Class, filter rules.OrderFilter) ([]*rules.Order, error) {
	filter.Search = trimPasted(filter.Search)
	err := cmp.Or(cart.CheckText("user_id", filter.UserID, cart.MaxNameBytes), cart.CheckText("reference", filter.Reference, maxReferenceBytes),
		cart.CheckText("q", filter.Search, maxNoteBytes), rules.CheckStatus("status", filter.Status), cart.CheckText("after", filter.After.ID, cart.MaxNameBytes))
	if err != nil {
		return nil, err
	}
	return query(ctx, b, class, func(ctx context.Context) ([]*rules.Order, error) { return b.inventory.Orders(ctx, filter) })
}
