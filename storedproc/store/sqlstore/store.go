// Package sqlstore is the SQL that the SQLite and PostgreSQL stores have in common.
// Each embeds Shared, and adds what it does in its own way.
//
// The queries are written for PostgreSQL. They use two phrases that SQLite lacks,
// which its store rewrites: "= ANY($1)" with a list, and LockRows.
package sqlstore

import (
	"context"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

const (
	// VersionTable lists the migrations that a database has had.
	VersionTable = "cartq_inventory_version"
	// LockRows ends a query whose rows stay locked until the commit.
	LockRows = " FOR NO KEY UPDATE"
)

// Shared implements most of store.Store.
type Shared struct {
	// Pool reads what is committed.
	Pool Session
	// SearchQuery lists in order the SKUs in cartq_product_search whose text has $1 in
	// it: from $2 on, and at most $3.
	SearchQuery string
	// Transact locks the users, runs work, and commits unless it fails. It may run work more than once.
	Transact func(ctx context.Context, userIDs []string, work func(Tx) error) error
}

// Session reads, from a pool or in a transaction.
type Session interface {
	schema.Querier
	// CartsAndOutcomes loads those of a scope's users and requests. It is the first step of a load.
	CartsAndOutcomes(ctx context.Context, scope rules.Scope, state *rules.State) error
	// Call returns the stored answer with an ID, or nil.
	Call(ctx context.Context, id string) (*rules.Call, error)
	// MatchEntrants returns a condition that picks these users' entries and perhaps
	// others, or "" if they have none. RowColumn is the column that gives an entry's Row.
	MatchEntrants(ctx context.Context, userIDs []string) (condition string, args []any, err error)
	RowColumn() string
	// LatestProducts returns what corrects the product records of the next query,
	// in a database where a row can be behind.
	LatestProducts(ctx context.Context) (func(sku, record string) string, error)
}

// Tx is a transaction. It may put off its writes until the commit.
type Tx interface {
	Session
	// Put inserts n rows, or replaces those that have their keys. No key may repeat.
	Put(table *Table, n int, row Row) error
	Exec(query string, args ...any) error
	SaveCall(call *rules.Call) error
	SaveEntries(changed, deleted []*rules.Entry) error
	// SaveReservations writes the changes that come by the thousand during a sale:
	// new and changed products, carts, outcomes and events.
	SaveReservations(ctx context.Context, changes *rules.Changes) error
}

// Update implements store.Store.
func (s *Shared) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	var refusal error
	err := s.Transact(ctx, scope.Users, func(tx Tx) error {
		state, err := loader{tx, LockRows}.load(ctx, scope)
		if err != nil {
			return err
		}
		// A refusal has written nothing, and a rollback would make SQLite redo the rest of its group.
		if refusal = rule(state); refusal != nil || state.Changes().Empty() {
			return nil
		}
		return Save(ctx, tx, state.Changes())
	})
	if err != nil {
		return err
	}
	return refusal
}

// Read implements store.Store.
func (s *Shared) Read(ctx context.Context, scope rules.Scope) (*rules.State, error) {
	return loader{s.Pool, ""}.load(ctx, scope)
}
