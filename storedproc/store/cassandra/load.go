package cassandra

import (
	"cmp"
	"math"
	"slices"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// firstRows returns the rows that a scope names by itself, so that they can be read at once.
func (t *tx) firstRows(scope rules.Scope) []row {
	first := slices.Concat(rowsOf(scope.Users, cartRow), rowsOf(scope.SKUs, productRow), rowsOf(scope.Orders, orderRow), drawRows(scope.Draw))
	for i := range scope.Requests {
		if request := &scope.Requests[i].Acceptance; t.mayHaveOutcome(request) {
			first = append(first, outcomeRow(request))
		}
	}
	if scope.Call != "" {
		first = append(first, callRow(scope.Call))
	}
	return first
}

// load leaves out the outcomes and answers from before a time.
func (t *tx) load(scope rules.Scope, forgottenBefore int64) *rules.State {
	state := rules.NewState(scope)
	t.fetch(t.firstRows(scope)...)
	for _, userID := range scope.Users {
		if c := decode(t, store.DecodeCart, userID, t.get(cartRow(userID))); c != nil {
			state.Carts[userID] = c
		}
	}
	for i := range scope.Requests {
		// A request's time may have lost its microseconds on the way.
		if request := &scope.Requests[i].Acceptance; request.AcceptedAt.UnixMilli() >= forgottenBefore/1000 {
			if outcome := t.outcome(request); outcome != nil {
				state.Outcomes[rules.RequestKey{ID: request.ID, Nonce: request.Nonce}] = *outcome
			}
		}
	}
	if scope.Call != "" {
		if call := decoded[storedCall](t, callRow(scope.Call)); call != nil && call.At >= forgottenBefore {
			state.Call = &rules.Call{ID: scope.Call, Fingerprint: call.Fingerprint, Answer: call.Answer}
		}
	}
	t.loadOrders(scope, state)
	t.loadDraw(scope.Draw, state)
	t.eachProduct(state.WantedSKUs(), func(p *rules.Product) { state.Products[p.SKU] = p })
	t.loadLimits(scope, state)
	return state
}

// storedCall is a rules.Call in its row.
type storedCall struct {
	Fingerprint int64  `json:"fingerprint"`
	Answer      []byte `json:"answer"`
	At          int64  `json:"at"`
}

func (t *tx) order(id string) *rules.Order {
	return decode(t, store.DecodeOrder, id, t.get(orderRow(id)))
}

func (t *tx) loadOrders(scope rules.Scope, state *rules.State) {
	ids := scope.Orders
	if page := scope.OrdersOf; page.UserID != "" {
		ids = nil
		before, bytes := stamp(cmp.Or(page.Before.Micros, math.MaxInt64))+page.Before.ID, 0
		for listed := range fetched(t, t.scan(ordersOf(page.UserID), before, true), item.order) {
			if state.MoreOrders = len(ids) == store.PageOrders || bytes >= store.OrderPageBytes; state.MoreOrders {
				break
			}
			ids, bytes = append(ids, listed.orderID()), bytes+len(t.get(listed.order()))
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if o := t.order(id); o != nil {
			state.Orders = append(state.Orders, o)
		}
	}
}

func (t *tx) eachProduct(skus []string, use func(*rules.Product)) {
	slices.Sort(skus)
	skus = slices.Compact(skus)
	t.fetch(rowsOf(skus, productRow)...)
	for _, sku := range skus {
		if p := decode(t, store.DecodeProduct, sku, t.get(productRow(sku))); p != nil {
			use(p)
		}
	}
}

// purchases returns the units that a user has ordered, by SKU.
func (t *tx) purchases(userID string) map[string]int64 {
	if units := decoded[map[string]int64](t, purchasesRow(userID)); units != nil {
		return *units
	}
	return map[string]int64{}
}

func (t *tx) loadLimits(scope rules.Scope, state *rules.State) {
	if !state.WantsPurchases() {
		return
	}
	t.fetch(rowsOf(scope.Users, purchasesRow)...)
	for _, userID := range scope.Users {
		if units := t.purchases(userID); len(units) > 0 {
			state.Purchases[userID] = units
		}
	}
	t.eachProduct(state.WantedGroups(), func(p *rules.Product) { state.Groups[p.SKU] = p.LimitGroup })
}
