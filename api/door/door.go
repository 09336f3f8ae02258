// Package door decides what happens to a request before anything is stored:
// refuse it, answer it early, or send it down a lane.
//
// It decides from snapshots in memory and the clock. The one thing that it may
// wait for is a fresh look at a product that it is about to call closed.
package door

import (
	"context"
	"net/http"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/control"
)

// admitShare of the timeout may go on waiting. A request let in with less to
// spare would time out as often as not.
const admitShare = 0.9

// Config sets up a Door.
type Config struct {
	// Hub must have joined as an API.
	Hub            *control.Hub
	Stock          *Stock
	RequestTimeout time.Duration
	// UserRateLimit is one user's new requests a minute. Zero is no limit.
	UserRateLimit int
}

// Door checks arriving requests.
type Door struct{ cfg Config }

// New returns a Door.
func New(cfg Config) *Door { return &Door{cfg: cfg} }

// Arrival is a request at the door.
type Arrival struct {
	UserID, Source string
	Items          []cart.Item
	// NoEarlyAnswer leaves it to the backend to say that it lost.
	NoEarlyAnswer bool
}

// Verdict is what the door makes of an arrival.
type Verdict struct {
	// Answer is Accepted to let it in, AtDoor with an Outcome, or else comes with
	// a Refusal.
	Answer  control.Answer
	Outcome cart.Outcome
	Refusal *cart.Problem

	Lane   cart.Lane
	HotSKU string
}

// Check decides on an arrival. It does not use up the user's rate: see Charge.
func (d *Door) Check(ctx context.Context, now time.Time, arrival Arrival) Verdict {
	marks := d.cfg.Hub.Marks()
	verdict := Verdict{Answer: control.Accepted, Lane: cart.Normal, HotSKU: HotSKU(now, marks, arrival.Items)}
	if verdict.HotSKU != "" {
		verdict.Lane = cart.Hot
	}
	if _, blocked := marks.Block(now, arrival.Source); blocked {
		return verdict.refuse(control.Blocked, cart.Refuse(http.StatusForbidden, "blocked", "source is blocked"))
	}
	if d.OverLimit(now, arrival.UserID) {
		return d.TooFast(now, arrival.UserID, verdict)
	}
	if !arrival.NoEarlyAnswer {
		for _, item := range arrival.Items {
			if outcome, lost := d.cfg.Stock.sureToLose(ctx, now, item, marks.IsHot(now, item.SKU)); lost {
				verdict.Answer, verdict.Outcome = control.AtDoor, outcome
				return verdict
			}
		}
	}
	allowed := time.Duration(admitShare * float64(d.cfg.RequestTimeout))
	if wait := d.cfg.Hub.Wait(now, verdict.Lane, now); wait > allowed {
		return Full(verdict, wait-allowed)
	}
	return verdict
}

// HotSKU returns a basket's partition key in the hot lane, or "" if nothing in it
// is hot. It is the lowest hot SKU, so that the order of the items does not matter.
func HotSKU(now time.Time, marks *control.Marks, items []cart.Item) (lowest string) {
	for _, item := range items {
		if marks.IsHot(now, item.SKU) && (lowest == "" || item.SKU < lowest) {
			lowest = item.SKU
		}
	}
	return lowest
}

// OverLimit reports whether the user has used up the minute's new requests.
func (d *Door) OverLimit(now time.Time, userID string) bool {
	return d.cfg.UserRateLimit > 0 && d.cfg.Hub.UserRequests(now, userID) >= d.cfg.UserRateLimit
}

// Charge uses up one of the user's new requests, or reports that none is left.
func (d *Door) Charge(now time.Time, userID string) bool {
	return d.cfg.UserRateLimit == 0 || d.cfg.Hub.ChargeUser(now, userID, d.cfg.UserRateLimit)
}

// Refund undoes a Charge for a request that turned out not to be new.
func (d *Door) Refund(userID string) {
	if d.cfg.UserRateLimit > 0 {
		d.cfg.Hub.RefundUser(userID)
	}
}

// TooFast turns a verdict into the 429.
func (d *Door) TooFast(now time.Time, userID string, verdict Verdict) Verdict {
	problem := cart.Refuse(http.StatusTooManyRequests, "rate_limited",
		"user_id has made its %d new requests of this minute", d.cfg.UserRateLimit)
	problem.RetryAfter = d.cfg.Hub.UserWait(now, userID)
	return verdict.refuse(control.RateLimited, problem)
}

// Full turns a verdict into the 503.
func Full(verdict Verdict, retryAfter time.Duration) Verdict {
	return verdict.refuse(control.Overloaded, cart.Overloaded(max(retryAfter, time.Second),
		"the %s lane could not decide a new request in time; it was not accepted", verdict.Lane))
}

func (v Verdict) refuse(answer control.Answer, problem *cart.Problem) Verdict {
	v.Answer, v.Refusal = answer, problem
	return v
}

// judge says whether an item is sure to lose, by a reading of its product. It
// checks in the backend's order, but knows nothing of limits per user. The backend
// judges a sale's window by accepted_at, which is this clock, so the two agree.
func judge(now time.Time, item cart.Item, r *reading) (outcome cart.Outcome, lost bool) {
	switch {
	case !r.known:
		return outcome, false
	case !r.OnSale(cart.Stamp(now)):
		return cart.Outcome{Reason: cart.NotOnSale, SKU: item.SKU}, true
	case item.Quantity > r.Available:
		return cart.Outcome{Reason: cart.SoldOut, SKU: item.SKU, MayReturn: r.MayReturn}, true
	}
	return outcome, false
}
