// Package storetest is the contract suite for store.Store. Every store runs the same one.
package storetest

import (
	"reflect"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// Run tests the stores that open returns. Each must be new and empty.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for name, test := range map[string]func(*suite){
		"records read back as they were saved":      (*suite).readsBack,
		"a rule that fails changes nothing":         (*suite).failureChangesNothing,
		"updates of one user or product take turns": (*suite).updatesTakeTurns,
		"an outcome and an answer are kept":         (*suite).keepsOutcomesAndAnswers,
		"limits see purchases and their groups":     (*suite).loadsLimits,
		"products and orders are listed in pages":   (*suite).lists,
		"a user's orders are loaded in pages":       (*suite).pagesOrders,
		"a product is found by its name or SKU":     (*suite).findsProducts,
		"an order is found by its ID or payment":    (*suite).findsOrders,
		"the audit notices a wrong counter":         (*suite).auditsCounters,
		"holders are found":                         (*suite).findsHolders,
		"an event keeps old and new values":         (*suite).keepsChanges,
		"events are filtered, and come in order":    (*suite).filtersEvents,
		"summaries hide no event":                   (*suite).searchesSummarizedEvents,
		"what is due is listed, earliest first":     (*suite).listsDue,
		"a task is kept until it is finished":       (*suite).keepsTasks,
		"changes to webhooks take turns":            (*suite).keepsWebhooks,
		"draws, entries and pages are kept":         (*suite).keepsDraws,
		"a deleted draw leaves nothing":             (*suite).deletesDraws,
		"entries of one draw take turns":            (*suite).entriesTakeTurns,
		"trims delete only what is old":             (*suite).trims,
		"a record from the future stops no trim":    (*suite).trimsPastTheFuture,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&suite{T: t, store: open(t), now: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)})
		})
	}
}

const hold, paymentWindow = 10 * time.Minute, 15 * time.Minute

type suite struct {
	*testing.T
	store store.Store
	now   time.Time
}

func (s *suite) try(scope rules.Scope, rule func(*rules.State) error) error {
	return s.store.Update(s.Context(), scope, func(state *rules.State) error {
		state.Now, state.Defaults = s.now, rules.Defaults{Hold: hold, PaymentWindow: paymentWindow}
		return rule(state)
	})
}

func (s *suite) update(scope rules.Scope, rule func(*rules.State) error) {
	s.Helper()
	s.check(s.try(scope, rule))
	s.now = s.now.Add(time.Second)
}

// apply is update for a rule that cannot fail.
func (s *suite) apply(scope rules.Scope, rule func(*rules.State)) {
	s.Helper()
	s.update(scope, func(state *rules.State) error {
		rule(state)
		return nil
	})
}

func (s *suite) read(scope rules.Scope) *rules.State {
	s.Helper()
	state, err := s.store.Read(s.Context(), scope)
	s.check(err)
	return state
}

func (s *suite) request(user string, skus ...string) (cart.Request, rules.Scope) {
	var items []cart.Item
	for _, sku := range skus {
		items = append(items, cart.Item{SKU: sku, Quantity: 1})
	}
	request := carttest.Request(user, items...)
	request.AcceptedAt = s.now
	return request, rules.Scope{Users: []string{user}, SKUs: skus, Requests: []cart.Request{request}, Limits: true}
}

func (s *suite) reserve(user string, skus ...string) cart.Request {
	s.Helper()
	request, scope := s.request(user, skus...)
	s.apply(scope, func(state *rules.State) { state.Reserve(&request) })
	return request
}

func (s *suite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) want(what string, got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// keysOf returns a key for each item that a query listed.
func keysOf[T any](s *suite, key func(T) string) func([]T, error) []string {
	return func(items []T, err error) []string {
		s.Helper()
		s.check(err)
		keys := []string{}
		for _, item := range items {
			keys = append(keys, key(item))
		}
		return keys
	}
}
