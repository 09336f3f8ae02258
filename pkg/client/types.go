package client

import (
	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// The API's structs. Packages wire and cart document their fields.
//
//nolint:revive // an alias needs no comment of its own
type (
	Item         = cart.Item
	Availability = cart.Availability
	Page[T any]  = wire.Page[T]
	Field[T any] = wire.Field[T]

	Basket         = wire.Basket
	Result         = wire.Result
	Cart           = wire.Cart
	Line           = wire.Line
	LostLine       = wire.LostLine
	QuantityChange = wire.QuantityChange

	Product         = wire.Product
	Stock           = wire.Stock
	ProductUpdate   = wire.ProductUpdate
	StockCount      = wire.StockCount
	StockAdjustment = wire.StockAdjustment
	ImportChange    = wire.ImportChange
	ImportResult    = wire.ImportResult
	Locations       = wire.Locations
	StockCounts     = wire.StockCounts
	ProductCount    = wire.ProductCount
	CountsResult    = wire.CountsResult
	CountConflict   = wire.CountConflict
	AuditReport     = wire.AuditReport

	Order        = wire.Order
	OrderStatus  = wire.OrderStatus
	OrderLine    = wire.OrderLine
	OrderStep    = wire.OrderStep
	Checkout     = wire.Checkout
	StatusChange = wire.StatusChange
	Event        = wire.Event
	Change       = wire.Change
	Changes      = wire.Changes

	OrderItem    = wire.OrderItem
	OrderChange  = wire.OrderChange
	OrderUpdate  = wire.OrderUpdate
	Cancellation = wire.Cancellation
	Shipment     = wire.Shipment
	Return       = wire.Return
	Exchange     = wire.Exchange
	StaffOrder   = wire.StaffOrder

	Webhook       = wire.Webhook
	WebhookRewind = wire.WebhookRewind
	WebhookBatch  = wire.WebhookBatch

	Draw                   = wire.Draw
	DrawSettings           = wire.DrawSettings
	DrawState              = wire.DrawState
	DrawSummary            = wire.DrawSummary
	NewEntry               = wire.NewEntry
	Entry                  = wire.Entry
	EntryStatus            = wire.EntryStatus
	ListedEntry            = wire.ListedEntry
	Disqualification       = wire.Disqualification
	DisqualificationResult = wire.DisqualificationResult

	Mark       = wire.Mark
	HotProduct = wire.HotProduct
	TopProduct = wire.TopProduct
	Source     = wire.Source
	Block      = wire.Block
	Exemption  = wire.Exemption
	AutoBlock  = wire.AutoBlock
	Duration   = wire.Duration
	Parked     = wire.Parked

	Live           = wire.Live
	LaneLoad       = wire.LaneLoad
	Latency        = wire.Latency
	LiveSecond     = wire.LiveSecond
	Capacity       = wire.Capacity
	Caps           = wire.Caps
	Load           = wire.Load
	CapacityUpdate = wire.CapacityUpdate
)

// An order goes through the first four in turn, and can be cancelled until it is shipped.
const (
	Created   = wire.Created
	Paid      = wire.Paid
	Shipped   = wire.Shipped
	Delivered = wire.Delivered
	Cancelled = wire.Cancelled
)
