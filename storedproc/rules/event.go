package rules

import "cartq/pkg/wire"

// EventType says what happened.
type EventType = string

// The event types.
const (
	CartAdded           EventType = "cart_added"
	CartRemoved         EventType = "cart_removed"
	CartMerged          EventType = "cart_merged"
	CartRestored        EventType = "cart_restored"
	HoldExpired         EventType = "hold_expired"
	HoldReleased        EventType = "hold_released"
	RequestRejected     EventType = "request_rejected"
	OrderCreated        EventType = "order_created"
	OrderPaid           EventType = "order_paid"
	OrderShipped        EventType = "order_shipped"
	OrderDelivered      EventType = "order_delivered"
	OrderCancelled      EventType = "order_cancelled"
	OrderOverLimit      EventType = "order_over_limit"
	OrderRevived        EventType = "order_revived"
	OrderUpdated        EventType = "order_updated"
	OrderItemsAdded     EventType = "order_items_added"
	OrderItemsCancelled EventType = "order_items_cancelled"
	OrderItemsShipped   EventType = "order_items_shipped"
	OrderItemsReturned  EventType = "order_items_returned"
	PaymentRefused      EventType = "payment_refused"
	StockCounted        EventType = "stock_counted"
	StockAdjusted       EventType = "stock_adjusted"
	ProductCreated      EventType = "product_created"
	ProductUpdated      EventType = "product_updated"
	ProductDeleted      EventType = "product_deleted"

	DrawDrawn        EventType = "draw_drawn"
	DrawWon          EventType = "draw_won"
	DrawDisqualified EventType = "draw_disqualified"
	DrawEnded        EventType = "draw_ended"
)

// EventTypes lists every type.
var EventTypes = []EventType{
	CartAdded, CartRemoved, CartMerged, CartRestored, HoldExpired, HoldReleased, RequestRejected,
	OrderCreated, OrderPaid, OrderShipped, OrderDelivered, OrderCancelled, OrderOverLimit,
	OrderRevived, OrderUpdated, OrderItemsAdded, OrderItemsCancelled, OrderItemsShipped, OrderItemsReturned, PaymentRefused,
	StockCounted, StockAdjusted, ProductCreated, ProductUpdated, ProductDeleted,
	DrawDrawn, DrawWon, DrawDisqualified, DrawEnded,
}

// Event is one entry in the log. The store gives it its ID.
type Event = wire.Event

func (s *State) log(event Event) {
	event.At = s.Now
	s.changes.Events = append(s.changes.Events, event)
}

// EventFilter picks events. A zero field picks all.
type EventFilter struct {
	// After and Through bound the IDs: After < ID <= Through.
	After, Through int64
	Types          []EventType
	SKU            string
	UserID         string
	OrderID        string
	NewestFirst    bool
	Limit          int
}
