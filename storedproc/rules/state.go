// Package rules is every rule of stock, carts and orders, written once for all
// databases. A rule reads locked State and records Changes; it does no I/O and
// reads no clock.
//
// A rule that returns an error must have its changes thrown away.
package rules

import (
	"maps"
	"slices"
	"time"

	"cartq/pkg/cart"
)

// Scope names what a store must lock and load before a rule runs.
type Scope struct {
	Users []string
	SKUs  []string
	// WholeCarts adds the products in the users' carts.
	WholeCarts bool
	// Orders and OrdersOf add orders and their products.
	Orders   []string
	OrdersOf OrderPage
	// Requests adds their stored outcomes.
	Requests []cart.Request
	// Limits adds what the users' per-user limits count.
	Limits bool
	// Call adds the stored answer with this ID.
	Call string
	Draw DrawScope
}

// RequestKey identifies one acceptance of a request.
type RequestKey struct {
	ID    string
	Nonce int64
}

// Call is the answer to a call that had an idempotency key.
type Call struct {
	ID          string
	Fingerprint int64
	Answer      []byte
	At          time.Time
}

// Defaults are the deployment's settings that rules need.
type Defaults struct {
	Hold          time.Duration
	PaymentWindow time.Duration
}

// State is what a store loaded for a Scope. What does not exist is not in it.
type State struct {
	Now time.Time
	Defaults

	Products map[string]*Product
	Carts    map[string]*Cart
	Orders   []*Order
	// MoreOrders says that older orders follow the page in Scope.OrdersOf.
	MoreOrders bool
	Outcomes   map[RequestKey]cart.Outcome
	// Purchases is units in orders that are not cancelled, by user and SKU.
	Purchases map[string]map[string]int64
	// Groups is the limit group of SKUs that users have but that are not in Products.
	Groups map[string]string
	Call   *Call
	DrawState

	scope           Scope
	needs           needs
	changes         Changes
	changedProducts map[string]bool
	changedCarts    map[*Cart]bool
	changedOrders   map[*Order]bool
	changedTasks    map[Task]int // the place in changes
}

// Changes is what a store must write for a rule, in one transaction.
type Changes struct {
	NewProducts []*Product
	Products    []*Product
	// RenamedProducts are among Products too.
	RenamedProducts []*Product
	DeletedProducts []string
	Carts           []*Cart
	DeletedCarts    []*Cart
	Orders          []*Order
	Purchases       []Purchase
	Outcomes        []cart.StatusItem
	Events          []Event
	Tasks           []Task
	Call            *Call
	DrawChanges
}

// Purchase is a change to the units of a SKU that a user has ordered.
type Purchase struct {
	UserID, SKU string
	Delta       int64
}

// NewState returns an empty State with room for a scope.
func NewState(scope Scope) *State {
	return &State{
		scope:           scope,
		Products:        make(map[string]*Product, len(scope.SKUs)),
		Carts:           make(map[string]*Cart, len(scope.Users)),
		Outcomes:        make(map[RequestKey]cart.Outcome, len(scope.Requests)),
		Purchases:       map[string]map[string]int64{},
		Groups:          map[string]string{},
		changedProducts: make(map[string]bool, len(scope.SKUs)),
		changedCarts:    make(map[*Cart]bool, len(scope.Users)),
		changedOrders:   map[*Order]bool{},
		changedTasks:    map[Task]int{},
		changes: Changes{
			Carts:    make([]*Cart, 0, len(scope.Requests)),
			Outcomes: make([]cart.StatusItem, 0, len(scope.Requests)),
			Events:   make([]Event, 0, max(len(scope.Requests), len(scope.SKUs))),
		},
	}
}

// Changes returns what the rules have changed so far.
func (s *State) Changes() *Changes { return &s.changes }

// Empty reports whether there is nothing to write.
func (c *Changes) Empty() bool {
	// Products and orders never change without an event or a draw.
	return len(c.Events)+len(c.Outcomes)+len(c.Carts)+len(c.DeletedCarts)+len(c.Orders)+len(c.Tasks) == 0 && c.Call == nil && c.Draw == nil
}

// CartsByNovelty splits Carts into those that are not stored yet and the others.
func (c *Changes) CartsByNovelty() (created, changed []*Cart) {
	for _, each := range c.Carts {
		if each.Row == 0 {
			created = append(created, each)
		} else {
			changed = append(changed, each)
		}
	}
	return created, changed
}

// DecidesRequests reports whether these are Reserve's changes. Of a product, it changes only the stock.
func (c *Changes) DecidesRequests() bool { return len(c.Outcomes) > 0 }

// Remember stores the answer to a call with an idempotency key.
func (s *State) Remember(id string, fingerprint int64, answer []byte) {
	s.changes.Call = &Call{ID: id, Fingerprint: fingerprint, Answer: answer, At: s.Now}
}

// HeldSKUs lists the SKUs in the loaded carts, lapsed lines included.
func (s *State) HeldSKUs() []string {
	skus := map[string]bool{}
	for _, c := range s.Carts {
		for _, line := range c.Lines {
			skus[line.SKU] = true
		}
	}
	return slices.Collect(maps.Keys(skus))
}

// productChanged must come after the change.
func (s *State) productChanged(p *Product) {
	s.scheduleServing(p)
	if !s.changedProducts[p.SKU] {
		s.changedProducts[p.SKU] = true
		s.changes.Products = append(s.changes.Products, p)
	}
}

func (s *State) cartChanged(c *Cart) {
	c.Version++
	s.storeCart(c)
}

func (s *State) storeCart(c *Cart) {
	if !s.changedCarts[c] {
		s.changedCarts[c] = true
		s.changes.Carts = append(s.changes.Carts, c)
	}
}
