// Package checker compares what shoppers were told with the carts, orders and
// stock that are there afterwards. It imports nothing of the product, so that it
// cannot share one of the product's mistakes.
package checker

// Units counts units by SKU.
type Units map[string]int64

// Add adds other to u.
func (u Units) Add(other Units) {
	for sku, quantity := range other {
		u[sku] += quantity
	}
}

// Less returns the units of u that are not in other.
func (u Units) Less(other Units) Units {
	rest := Units{}
	for sku, quantity := range u {
		if quantity != other[sku] {
			rest[sku] = quantity - other[sku]
		}
	}
	return rest
}

// Answer is one reply about a cart request.
type Answer struct {
	// Code is the HTTP status, or 0 if no reply came.
	Code               int
	ID, Status, Reason string
}

// Final reports whether the answer may never change.
func (a Answer) Final() bool {
	return a.Status == "succeeded" || a.Status == "rejected" || a.Status == "timed_out"
}

// Request is one basket under one idempotency key.
type Request struct {
	Key   string
	Items Units
	// Replaces has none of the SKUs of Items.
	Replaces Units
	// Told has the answers to each client that sent the request, in order.
	Told [][]Answer
}

// ID is the request's, or "" if no client was told one.
func (r *Request) ID() string {
	return r.first(func(answer Answer) bool { return answer.ID != "" }).ID
}

// Result is the first final answer, or the zero Answer.
func (r *Request) Result() Answer { return r.first(Answer.Final) }

func (r *Request) first(matches func(Answer) bool) Answer {
	for _, answers := range r.Told {
		for _, answer := range answers {
			if matches(answer) {
				return answer
			}
		}
	}
	return Answer{}
}

// Visit is all that one user did and was told.
type Visit struct {
	User     string
	Requests []*Request
	// Won is what a draw says that it put in the cart.
	Won Units
	// Cart is what the user saw once every request was final; nil if never read.
	Cart Units
	// Order is the user's order as last told, if there was a checkout.
	Order *Order
	// Ordered is what the user checked out, or with ByStaff what staff ordered for them.
	Ordered        Units
	ByStaff        bool
	Changes        []Change
	ReturnedToCart bool
	// Counted is the units that the visit added to the stock by counts.
	Counted Units
	// Released says that the user emptied the cart, or left it to lapse.
	Released bool
}

// Granted is what the user's requests have put in the cart so far.
func (v *Visit) Granted() Units {
	granted := Units{}
	granted.Add(v.Won)
	for _, request := range v.Requests {
		if request.Result().Status == "succeeded" {
			granted.Add(request.Items)
			granted = granted.Less(request.Replaces)
		}
	}
	return granted
}

// Stock is a product's counters.
type Stock struct {
	OnHand    int64 `json:"on_hand"`
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
	Locked    int64 `json:"locked"`
	Paid      int64 `json:"paid"`
	Shortfall int64 `json:"shortfall"`
}

// Event is an entry of the event feed.
type Event struct {
	Type      string `json:"type"`
	SKU       string `json:"sku"`
	RequestID string `json:"request_id"`
	UserID    string `json:"user_id"`
	DrawID    string `json:"draw_id"`
	// Delta is the change to the units on sale.
	Delta int64 `json:"delta"`
}

// Shop is the state after the run.
type Shop struct {
	// Stocked is what was put on the shelves before it.
	Stocked Units
	Stock   map[string]Stock
	Carts   map[string]Units // by user
	Orders  []Order
	Draws   []Draw
	Events  []Event // oldest first
}
