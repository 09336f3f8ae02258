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

const maxCurrencyBytes = 16

// CreateOrder turns a user's holds into an unpaid order.
func (b *Backend) CreateOrder(ctx context.Context, key string, checkout wire.Checkout) (*wire.Order, error) {
	// Version 7 IDs are in time order, so new orders share index pages.
	id, err := uuid.NewV7()
	c := cartCall(checkout.UserID).check(checkLabels(checkout.Reference, checkout.Currency), err)
	if checkout.Items != nil {
		c = c.check(checkOrderItems(checkout.Items))
	}
	c = c.once(key, "/v1/orders", checkout.UserID, checkout)
	c.class, c.scope.Limits = capacity.Checkout, true
	return change(ctx, b, c, func(state *rules.State) (*wire.Order, error) { return public(state.Checkout(id.String(), checkout)) })
}

// CreateStaffOrder makes an unpaid order of available units.
func (b *Backend) CreateStaffOrder(ctx context.Context, key string, order wire.StaffOrder) (*wire.Order, error) {
	id, err := uuid.NewV7()
	c := call{class: capacity.Checkout, scope: rules.Scope{Users: []string{order.UserID}, Limits: true}}.
		check(cart.CheckName("user_id", order.UserID), checkOrderItems(order.Items), checkLabels(order.Reference, order.Currency),
			cart.CheckText("details", order.Details, maxNoteBytes), err).
		once(key, "staff order", order.UserID, order)
	for _, rule := range order.Ignore {
		if rule != wire.IgnoreSaleWindow && rule != wire.IgnoreLimit {
			c = c.check(cart.Invalid("ignore may have only sale_window and limit"))
		}
	}
	for _, item := range order.Items {
		c.scope.SKUs = append(c.scope.SKUs, item.SKU)
	}
	return change(ctx, b, c, func(state *rules.State) (*wire.Order, error) { return public(state.StaffOrder(id.String(), order)) })
}

func checkLabels(reference, currency string) error {
	return cmp.Or(cart.CheckText("reference", reference, maxReferenceBytes), cart.CheckText("currency", currency, maxCurrencyBytes))
}

// checkOrderItems also rewrites each price as the catalogue would, so that equal
// prices are equal strings.
func checkOrderItems(items []wire.OrderItem) error {
	units := make([]cart.Item, len(items))
	for i, item := range items {
		units[i] = cart.Item{SKU: item.SKU, Quantity: item.Quantity}
		if item.UnitPrice == "" {
			continue
		}
		price, err := rules.ParsePrice(item.UnitPrice)
		if err != nil {
			return cart.Invalid("items[%d].unit_price %s", i, err)
		}
		items[i].UnitPrice = price.String()
	}
	_, err := cart.SumItems(units)
	return err
}
