package inventory

import (
	"context"
	"errors"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/storedproc/rules"
)

// Store is the database under cartq's own inventory. A call uses one connection
// at a time. Each Trim deletes a bounded amount and reports whether more may be left.
type Store interface {
	// Update locks and loads a scope, runs rule, and commits its changes unless
	// it fails. It may run rule more than once.
	Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error
	// Read loads a scope without locking it.
	Read(ctx context.Context, scope rules.Scope) (*rules.State, error)

	Lists
	Upkeep
}

// Lists is the Store's queries.
type Lists interface {
	Products(ctx context.Context, prefix, after string, limit int) ([]*rules.Product, error)
	Orders(ctx context.Context, filter rules.OrderFilter) ([]*rules.Order, error)
	Events(ctx context.Context, filter rules.EventFilter) ([]rules.Event, error)
	// EventHorizon is an ID at or below which no event can appear any more.
	EventHorizon(ctx context.Context) (int64, error)
	// EventsTrimmed is the ID up to which events have been deleted.
	EventsTrimmed(ctx context.Context) (int64, error)
	Audit(ctx context.Context) (rules.AuditReport, error)
}

// Upkeep is what the Store does as time passes.
type Upkeep interface {
	DueCarts(ctx context.Context, now time.Time) (userIDs []string, err error)
	DueOrders(ctx context.Context, now time.Time) (ids []string, err error)
	TrimOutcomes(ctx context.Context, before time.Time) (more bool, err error)
	TrimEvents(ctx context.Context, before time.Time) (more bool, err error)
	TrimOrders(ctx context.Context, before time.Time) (more bool, err error)
}

// inventory runs rules on a Store, giving them the time and the settings.
type inventory struct {
	Store
	defaults rules.Defaults
	now      func() time.Time
	reopen   func(context.Context, []string)
}

var errMissingHolders = errors.New("the rule needs more carts")

func (v *inventory) update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	for {
		var reopened []string
		err := v.Update(ctx, scope, func(state *rules.State) error {
			// The clock is read while the locks are held, so that changes to one row
			// get their times in the order in which they commit.
			state.Now, state.Defaults = rules.Stored(v.now()), v.defaults
			if err := rule(state); err != nil {
				return err
			}
			missing := slices.DeleteFunc(state.MissingHolders, func(sku string) bool { return slices.Contains(scope.HoldersOf, sku) })
			if len(missing) > 0 {
				scope.HoldersOf = append(scope.HoldersOf, missing...)
				return errMissingHolders
			}
			reopened = reopenedBy(state.Changes().Events)
			return nil
		})
		if err == nil && len(reopened) > 0 && v.reopen != nil {
			v.reopen(ctx, reopened)
		}
		if !errors.Is(err, errMissingHolders) {
			return err
		}
	}
}

// reopenedBy returns the SKUs whose early answer the events may have changed.
func reopenedBy(events []rules.Event) (skus []string) {
	for _, e := range events {
		if e.Delta > 0 || e.Type == rules.ProductUpdated || e.Type == rules.ProductDeleted || e.Type == rules.OrderPaid {
			skus = append(skus, e.SKU)
		}
	}
	slices.Sort(skus)
	return slices.Compact(skus)
}

func (v *inventory) read(ctx context.Context, scope rules.Scope) (*rules.State, error) {
	state, err := v.Read(ctx, scope)
	if err == nil {
		state.Now, state.Defaults = rules.Stored(v.now()), v.defaults
	}
	return state, err
}

// Reserve implements Reserver.
func (v *inventory) Reserve(ctx context.Context, requests []cart.Request) ([]cart.Outcome, error) {
	scope := rules.Scope{Requests: requests, Limits: true, Users: make([]string, len(requests))}
	for i := range requests {
		scope.Users[i] = requests[i].UserID
		for _, item := range requests[i].Items {
			if n := len(scope.SKUs); n == 0 || scope.SKUs[n-1] != item.SKU {
				scope.SKUs = append(scope.SKUs, item.SKU)
			}
		}
	}
	outcomes := make([]cart.Outcome, len(requests))
	err := v.update(ctx, scope, func(state *rules.State) error {
		for i := range requests {
			outcomes[i] = state.Reserve(&requests[i])
		}
		return nil
	})
	return outcomes, err
}

// Availability implements Reserver.
func (v *inventory) Availability(ctx context.Context, skus []string) ([]cart.Availability, error) {
	state, err := v.Read(ctx, rules.Scope{SKUs: skus})
	if err != nil {
		return nil, err
	}
	known := make([]cart.Availability, 0, len(state.Products))
	for _, p := range state.Products {
		known = append(known, p.Availability())
	}
	return known, nil
}
