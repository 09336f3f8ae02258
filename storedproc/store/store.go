// Package store is the interface between the inventory and its database. A store
// only locks, loads and saves; package rules decides. Package storetest is the
// contract that every store passes.
package store

import (
	"context"
	"errors"
	"time"

	"cartq/storedproc/rules"
)

// Store keeps products, carts, orders, draws, outcomes and the event log. A call uses one
// connection at a time, so that the backend's cap on calls is a cap on connections.
type Store interface {
	// Update locks and loads a scope, runs rule, and commits its changes unless
	// it fails. It may run rule more than once.
	Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error
	// Read loads a scope without locking it.
	Read(ctx context.Context, scope rules.Scope) (*rules.State, error)
	// IsDamage reports whether an error of this store came from data that cannot be
	// read. Trying again does not help, but calls that touch other data still work.
	IsDamage(err error) bool

	Lists
	EventLog
	Upkeep
	WebhookCursors
}

// SharedCommits is a Store that runs concurrent updates in one transaction.
type SharedCommits interface {
	// UpdatesPerCommit is how many may count as one against the backend's cap.
	UpdatesPerCommit() int
}

// Lists is the queries that go through many records.
type Lists interface {
	// A search matches a product by its SearchText, and an order by its reference,
	// its PaymentKeys or its IDEnding.
	Products(ctx context.Context, filter rules.ProductFilter) ([]*rules.Product, error)
	Orders(ctx context.Context, filter rules.OrderFilter) ([]*rules.Order, error)
	// Draws lists by ID those that come after an ID.
	Draws(ctx context.Context, after string, limit int) ([]*rules.Draw, error)
	// Entries lists by number those of a draw's entries with after < number <= through.
	Entries(ctx context.Context, drawID string, after, through int64) ([]*rules.Entry, error)
	// Holders shows use every readable cart that holds one of the SKUs, and perhaps
	// others. It may read all carts, and locks none.
	Holders(ctx context.Context, skus []string, use func(*rules.Cart)) error
	// Audit checks the counters against the carts and orders of one moment, and reports damage.
	Audit(ctx context.Context) (rules.AuditReport, error)
}

// EventLog reads the events. Their IDs grow, with gaps of any size, and a restored
// copy never gives an ID that its original gave after the copy was made.
type EventLog interface {
	Events(ctx context.Context, filter rules.EventFilter) ([]rules.Event, error)
	// EventHorizon is an event at or below whose ID no other can appear any more, or 0.
	EventHorizon(ctx context.Context) (int64, error)
	// EventsTrimmed is the ID of the last event that was deleted, or 0.
	EventsTrimmed(ctx context.Context) (int64, error)
}

// Upkeep is what a store does as time passes. Each call does a bounded amount.
type Upkeep interface {
	// DueCarts and DueOrders list, earliest first, some of what fell due after one time
	// and by another. With an error that IsDamage, what they list is still right.
	DueCarts(ctx context.Context, after, now time.Time) ([]Due, error)
	DueOrders(ctx context.Context, after, now time.Time) ([]Due, error)
	DueTasks(ctx context.Context, kind rules.TaskKind, now time.Time) ([]rules.Task, error)

	// SummarizeEvents makes some events quicker to search by SKU or order, and reports
	// whether more may be left.
	SummarizeEvents(ctx context.Context) (more bool, err error)

	// Each Trim deletes some of what is from before a time, and reports whether more
	// may be left. A record dated after now holds up no other.
	TrimOutcomes(ctx context.Context, before, now time.Time) (more bool, err error)
	TrimEvents(ctx context.Context, before, now time.Time) (more bool, err error)
	// TrimOrders keeps the orders that have units in stock.
	TrimOrders(ctx context.Context, before, now time.Time) (more bool, err error)
}

// A page of records ends at a count or a size. Each keeps the transaction that loads it
// to a few tens of milliseconds, which is how long it can make an add-to-cart wait.
const (
	PageDueCarts  = 1000
	CartPageBytes = 512 << 10
	PageDueOrders = 100
	// PageOrders is for Scope.OrdersOf.
	PageOrders = 500
	// OrderPageBytes is smaller, as an order's item is short to store and changes a purchase too.
	OrderPageBytes = 128 << 10
	// PageDueTasks is enough that one reading of the carts serves a whole import's releases.
	PageDueTasks = 10_000
)

// Due is a cart, by its user, or an order, by its ID, that has something to lapse.
type Due struct {
	Key string
	At  time.Time
}

// ErrUnreadable is in the error about a record that does not decode.
var ErrUnreadable = errors.New("is unreadable")
