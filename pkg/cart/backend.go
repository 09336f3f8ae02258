package cart

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// One call to a Backend carries at most this much, which bounds the locks that
// a transaction takes and how long it keeps them.
const (
	MaxBatchRequests = 512
	MaxBatchItems    = 4 * MaxItems
)

// Backend decides requests. An error never means a rejection: the outcome is
// unknown, and the same call is safe to make again.
type Backend interface {
	// Reserve decides requests in order, once per ID and nonce. A request that
	// was decided before gets its stored outcome.
	Reserve(ctx context.Context, lane Lane, requests []Request) ([]Outcome, error)
	// Settle returns each request's stored outcome, or else stores Failed.
	Settle(ctx context.Context, overdue []Acceptance) ([]Outcome, error)
	// State reports the room in each lane, and the availability of up to
	// MaxItems SKUs. With no SKUs it does not touch the database.
	State(ctx context.Context, skus []string) (BackendState, error)
	// Lower sets a cart line's quantity unless that would raise it. Refusals
	// are *Problem.
	Lower(ctx context.Context, change LineChange) (Lowered, error)
}

// BackendState is one backend instance's view of the moment.
type BackendState struct {
	// Room is how many requests of a lane the backend would start on now. It is
	// zero in an outage, a pause, or at the cap.
	Room map[Lane]int `json:"room"`
	// MaxPerSecond is the most requests that all instances together will decide
	// in a second. It is zero when there is no such cap.
	MaxPerSecond float64 `json:"max_per_second,omitzero"`
	// OutcomeRetentionMillis is how long it remembers outcomes. Older releases send none.
	OutcomeRetentionMillis int64 `json:"outcome_retention_ms,omitzero"`
	// Healthy says that the database answered lately.
	Healthy bool `json:"healthy"`
	// OwnProcedure says that a shop's procedure keeps the stock. Availability is
	// then inferred from the latest refusals, and only those SKUs are listed.
	OwnProcedure bool `json:"own_procedure,omitzero"`
	// Availability leaves out unknown SKUs.
	Availability []Availability `json:"availability,omitzero"`
}

// Availability is what early answers and product pages need to know of a product.
type Availability struct {
	SKU          string    `json:"sku"`
	Available    int64     `json:"available"`
	MayReturn    bool      `json:"may_return,omitzero"`
	SaleStartsAt time.Time `json:"sale_starts_at,omitzero"`
	SaleEndsAt   time.Time `json:"sale_ends_at,omitzero"`
	Withdrawn    bool      `json:"withdrawn,omitzero"`
	// DrawID is set while only that draw can take a unit.
	DrawID string `json:"draw_id,omitzero"`
}

// OnSale reports whether at is inside the sale window of a product that is not withdrawn.
func (a Availability) OnSale(at time.Time) bool {
	return !a.Withdrawn && !at.Before(a.SaleStartsAt) && (a.SaleEndsAt.IsZero() || at.Before(a.SaleEndsAt))
}

// LineChange asks for a cart line's new total.
type LineChange struct {
	UserID string `json:"user_id"`
	Item
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Lowered has either the cart after the change, as the client is to see it, or,
// when the change is a raise and nothing was done, the line's revision.
type Lowered struct {
	Cart         jsontext.Value `json:"cart,omitzero"`
	LineRevision int64          `json:"line_revision,omitzero"`
}
