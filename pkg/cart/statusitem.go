package cart

import "time"

// Status is how far a request has come.
type Status string

// A request goes from IsQueuing to TimedOut, or through IsRequested to
// Succeeded or Rejected.
const (
	IsQueuing   Status = "is_queuing"
	IsRequested Status = "is_requested"
	Succeeded   Status = "succeeded"
	Rejected    Status = "rejected"
	TimedOut    Status = "timed_out"
)

// Final reports whether the status can no longer change.
func (s Status) Final() bool {
	return s == Succeeded || s == Rejected || s == TimedOut
}

// Reason says why a request was rejected.
type Reason string

// The reasons.
const (
	SoldOut       Reason = "sold_out"
	LimitExceeded Reason = "limit_exceeded"
	NotOnSale     Reason = "not_on_sale"
	UnknownSKU    Reason = "unknown_sku"
	CartFull      Reason = "cart_full"
	CartChanged   Reason = "cart_changed"
	DrawOnly      Reason = "draw_only"
	Failed        Reason = "failed"
)

// Outcome is the backend's decision on a request. The zero value is success.
type Outcome struct {
	Reason Reason `json:"reason,omitzero"`
	// SKU is the item that caused the rejection.
	SKU string `json:"sku,omitzero"`
	// MayReturn says that sold-out units are in carts or unpaid orders.
	MayReturn bool `json:"may_return,omitzero"`
	// DrawID names the draw that keeps the SKU.
	DrawID string `json:"draw_id,omitzero"`
	// Forgotten means no decision at all: the request is older than the
	// backend's memory of outcomes, or that is damaged, so it may or may not have been reserved.
	// It must never be written to a status item.
	Forgotten bool `json:"forgotten,omitzero"`
}

// StatusItem is what the status store keeps of a request. The zero value stands for "none".
type StatusItem struct {
	Acceptance
	Status     Status
	Outcome    Outcome
	TimedOutAt time.Time
	// Volatile says that this status is in memory only. No client may be told
	// it; Statuses.Get puts it on disk. A final status item is never volatile.
	Volatile bool
	// JustTimedOut is set only for the one caller whose UpdateIfQueuing timed the
	// request out. Workers and API instances race to, and only the winner counts it.
	JustTimedOut bool
	// JustQueued is set by a Create that has queued the request too, as a store that
	// is also the queue can do in the same commit.
	JustQueued bool
}

// Exists reports whether the status item stands for a request.
func (s StatusItem) Exists() bool { return s.Status != "" }

// Queued is the status item that a request starts with.
func (a Acceptance) Queued() StatusItem { return StatusItem{Acceptance: a, Status: IsQueuing} }

// Claimed is the status item of a request that a worker has taken.
func (a Acceptance) Claimed() StatusItem { return StatusItem{Acceptance: a, Status: IsRequested} }

// Expired is the status item of a request that timed out at the given time.
func (a Acceptance) Expired(at time.Time) StatusItem {
	return StatusItem{Acceptance: a, Status: TimedOut, TimedOutAt: at}
}

// Decided is the status item of a request whose outcome the backend has committed.
func (a Acceptance) Decided(outcome Outcome) StatusItem {
	if outcome.Reason == "" {
		return StatusItem{Acceptance: a, Status: Succeeded}
	}
	return StatusItem{Acceptance: a, Status: Rejected, Outcome: outcome}
}
