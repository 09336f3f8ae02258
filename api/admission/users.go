package admission

import (
	"net/http"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

// Users limits each user's new requests a minute.
type Users struct {
	limit    int // zero is none
	requests counter
}

func newUsers(cfg Config) *Users {
	elsewhere := func(now time.Time) map[string]int { return cfg.Cluster.Elsewhere(now).Users }
	return &Users{cfg.UserRateLimit, counter{newTally(time.Minute, talliedShoppers), elsewhere}}
}

// OverLimit reports whether the user has used up the minute's new requests.
func (u *Users) OverLimit(now time.Time, userID string) bool {
	return u.limit > 0 && u.requests.total(now, userID) >= u.limit
}

// Charge uses up one of the user's new requests, or reports that none is left.
func (u *Users) Charge(now time.Time, userID string) bool {
	if u.limit == 0 {
		return true
	}
	_, charged := u.requests.add(now, userID, u.limit-u.requests.elsewhere(now)[userID])
	return charged
}

// Refund undoes a Charge for a request that turned out not to be new.
func (u *Users) Refund(userID string) { u.requests.undo(userID) }

// TooFast turns a verdict into the 429.
func (u *Users) TooFast(now time.Time, userID string, verdict Verdict) Verdict {
	problem := cart.Refuse(http.StatusTooManyRequests, "rate_limited", "user_id has made its %d new requests of this minute", u.limit)
	problem.RetryAfter = u.requests.nextLapse(now, userID)
	return verdict.refuse(cluster.RateLimited, problem)
}
