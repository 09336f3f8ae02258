package inventory

import (
	"context"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

func changeCall(id, details string) call {
	return orderCall(capacity.Checkout, id).check(cart.CheckText("details", details, maxNoteBytes))
}

// changeOrder runs a rule on the one order of a call, and answers with that order.
func changeOrder(ctx context.Context, b *Backend, c call, rule func(*rules.State, *rules.Order) error) (*wire.Order, error) {
	return change(ctx, b, c, func(state *rules.State) (*wire.Order, error) {
		order, err := onlyOrder(state, c.scope.Orders[0])
		if err != nil {
			return nil, err
		}
		return public(order, rule(state, order))
	})
}

// SetOrderStatus moves an order on.
func (b *Backend) SetOrderStatus(ctx context.Context, id, key string, notice wire.StatusChange) (*wire.Order, error) {
	c := changeCall(id, notice.Details).
		check(cart.CheckName("status", string(notice.Status)), rules.CheckStatus("status", notice.Status),
			rules.CheckStatus("expected_status", notice.ExpectedStatus)).
		once(key, "/v1/orders/:id/status", id, notice)
	if notice.Revive && notice.Status != wire.Paid {
		c = c.check(cart.Invalid("revive goes with the status paid"))
	}
	if notice.ReturnToCart && notice.Status != wire.Cancelled {
		c = c.check(cart.Invalid("return_to_cart goes with the status cancelled"))
	}
	c.scope.Limits, c.scope.WholeCarts = notice.Revive, notice.ReturnToCart
	return changeOrder(ctx, b, c, func(state *rules.State, order *rules.Order) error {
		refusal, err := state.SetStatus(order, notice)
		if refusal != nil {
			return commitAnd{refusal}
		}
		return err
	})
}

// UpdateOrder changes an order's reference, or the time that is left to pay it.
func (b *Backend) UpdateOrder(ctx context.Context, id, key string, update wire.OrderUpdate) (*wire.Order, error) {
	if update.Reference.Null {
		// In a fingerprint, null would look like a reference that was left out.
		update.Reference = wire.Set("")
	}
	c := changeCall(id, update.Details).check(cart.CheckText("reference", update.Reference.Value, maxReferenceBytes)).
		once(key, "update order", id, update)
	if update.PayBy.IsZero() && !update.Reference.Given {
		c = c.check(cart.Invalid("pay_by or reference is required"))
	}
	return changeOrder(ctx, b, c, func(state *rules.State, order *rules.Order) error { return state.UpdateOrder(order, update) })
}

// CancelItems takes unshipped units out of an order.
func (b *Backend) CancelItems(ctx context.Context, id, key string, cancellation wire.Cancellation) (_ *wire.Order, err error) {
	cancellation.Items, err = cart.SumItems(cancellation.Items)
	c := changeCall(id, cancellation.Details).check(err).once(key, "cancel items", id, cancellation)
	return changeOrder(ctx, b, c, func(state *rules.State, order *rules.Order) error { return state.Cancel(order, cancellation) })
}

// ShipItems sends some units of a paid order.
func (b *Backend) ShipItems(ctx context.Context, id, key string, shipment wire.Shipment) (_ *wire.Order, err error) {
	shipment.Items, err = cart.SumItems(shipment.Items)
	c := changeCall(id, shipment.Details).check(err, checkLocation(shipment.Location)).
		once(key, "ship items", id, shipment)
	return changeOrder(ctx, b, c, func(state *rules.State, order *rules.Order) error { return state.Ship(order, shipment) })
}

// ReturnItems takes shipped units back.
func (b *Backend) ReturnItems(ctx context.Context, id, key string, back wire.Return) (_ *wire.Order, err error) {
	back.Items, err = cart.SumItems(back.Items)
	c := changeCall(id, back.Details).check(err, checkLocation(back.Location)).
		once(key, "return items", id, back)
	if back.Restock == nil {
		c = c.check(cart.Invalid("restock is required: true puts the units on sale again, and false does not"))
	}
	return changeOrder(ctx, b, c, func(state *rules.State, order *rules.Order) error { return state.Return(order, back) })
}

// ExchangeItems swaps unshipped units for those of another SKU.
func (b *Backend) ExchangeItems(ctx context.Context, id, key string, exchange wire.Exchange) (*wire.Order, error) {
	c := changeCall(id, exchange.Details).
		check(cart.CheckName("sku", exchange.SKU), cart.CheckName("for_sku", exchange.ForSKU),
			cart.CheckRange("quantity", exchange.Quantity, 1, cart.MaxQuantity)).
		once(key, "exchange items", id, exchange)
	if exchange.ForSKU == exchange.SKU {
		c = c.check(cart.Invalid("for_sku must be another product than sku"))
	}
	c.scope.SKUs, c.scope.Limits = []string{exchange.ForSKU}, true
	return changeOrder(ctx, b, c, func(state *rules.State, order *rules.Order) error { return state.Exchange(order, exchange) })
}
