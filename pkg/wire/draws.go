package wire

import (
	"cmp"
	"slices"
	"time"

	"cartq/pkg/cart"
)

// MaxChoices is how many SKUs one entry may choose.
const MaxChoices = 20

// DrawSettings is what an operator sets of a draw.
type DrawSettings struct {
	SKUs    []string  `json:"skus"`
	OpensAt time.Time `json:"opens_at"`
	DrawsAt time.Time `json:"draws_at"`
	// EndsAt ends the line. Without it the line lasts until the draw is ended by hand.
	EndsAt time.Time `json:"ends_at,omitzero"`
	// HoldSeconds is how long a winner has to check out. The default is the product's.
	HoldSeconds int64 `json:"hold_seconds,omitzero"`
	// EntriesPerSource of each source come before all others. The default is 3.
	EntriesPerSource int64 `json:"entries_per_source,omitzero"`
}

// DrawState is how far a draw has come.
type DrawState string

// A draw is open until its winners hold their units, which is shortly after DrawsAt.
const (
	DrawScheduled DrawState = "scheduled"
	DrawOpen      DrawState = "open"
	DrawDrawn     DrawState = "drawn"
	DrawEnded     DrawState = "ended"
)

// Draw gives out products in an order that follows from its seed.
type Draw struct {
	ID string `json:"id"`
	DrawSettings
	State DrawState `json:"state"`
	// Entries counts withdrawn and disqualified ones too.
	Entries  int64  `json:"entries"`
	SeedHash string `json:"seed_hash"`
	// Seed is shown once the draw is drawn.
	Seed string `json:"seed,omitzero"`
}

// NewEntry enters a user for one unit of a draw.
type NewEntry struct {
	UserID string `json:"user_id"`
	// SKUs are the choices, best first.
	SKUs []string `json:"skus"`
	// Source is the best identity that the shop has of the person. The default is UserID.
	Source string `json:"source,omitzero"`
}

// Check reports the first field that is wrong whatever the draw.
func (e *NewEntry) Check() error {
	return cmp.Or(cart.CheckName("user_id", e.UserID), cart.CheckText("source", e.Source, cart.MaxNameBytes), CheckSKUs(e.SKUs, MaxChoices))
}

// CheckSKUs checks a draw's products, or an entry's choices.
func CheckSKUs(skus []string, most int) error {
	if len(skus) == 0 || len(skus) > most {
		return cart.Invalid("skus must have 1 to %d SKUs, not %d", most, len(skus))
	}
	for i, sku := range skus {
		if err := cart.CheckName("sku", sku); err != nil {
			return cart.Invalid("skus[%d]: %s", i, err)
		}
		if slices.Contains(skus[:i], sku) {
			return cart.Invalid("skus has %q twice", sku)
		}
	}
	return nil
}

// EntryStatus is what has become of an entry.
type EntryStatus string

// The statuses of an entry.
const (
	Entered      EntryStatus = "entered"
	Won          EntryStatus = "won"
	Waiting      EntryStatus = "waiting"
	Lost         EntryStatus = "lost"
	Withdrawn    EntryStatus = "withdrawn"
	Disqualified EntryStatus = "disqualified"
)

// EntryStatuses lists every status.
var EntryStatuses = []EntryStatus{Entered, Won, Waiting, Lost, Withdrawn, Disqualified}

// Entry is a user's entry in a draw.
type Entry struct {
	UserID string      `json:"user_id"`
	SKUs   []string    `json:"skus"`
	Status EntryStatus `json:"status"`
	// SKU is what it won.
	SKU string `json:"sku,omitzero"`
	// Position is its place among all of the draw's waiting entries, from 1.
	Position int64 `json:"position,omitzero"`
}

// ListedEntry is an entry with all that is needed to check the draw.
type ListedEntry struct {
	Entry
	Source    string    `json:"source"`
	EnteredAt time.Time `json:"entered_at"`
	// Late says that it was made after the draw closed.
	Late bool `json:"late,omitzero"`
	// LeftBeforeDraw says that it took none of its source's picks.
	LeftBeforeDraw bool `json:"left_before_draw,omitzero"`
	// DrawnAs is the user ID that gave it its place, if a merge has moved it since.
	DrawnAs string `json:"drawn_as,omitzero"`
	// PassedOver lists the choices that a limit forbade when its turn came.
	PassedOver []string `json:"passed_over,omitzero"`
}

// Disqualification names either a user or a source.
type Disqualification struct {
	UserID string `json:"user_id,omitzero"`
	Source string `json:"source,omitzero"`
	Reason string `json:"reason"`
}

// DisqualificationResult counts the entries of the user or source, which are all disqualified now.
type DisqualificationResult struct {
	Disqualified int64 `json:"disqualified"`
}

// DrawSummary counts a draw's entries.
type DrawSummary struct {
	Statuses map[EntryStatus]int64 `json:"statuses"`
	SKUs     []SKUEntries          `json:"skus"`
	// Sources has those with the most entries, of SourceCount in all.
	Sources     []SourceEntries `json:"sources"`
	SourceCount int64           `json:"source_count"`
}

// SKUEntries counts the entries that chose one product.
type SKUEntries struct {
	SKU         string `json:"sku"`
	FirstChoice int64  `json:"first_choice"`
	AnyChoice   int64  `json:"any_choice"`
	Won         int64  `json:"won"`
	Waiting     int64  `json:"waiting"`
}

// SourceEntries counts the entries of one source.
type SourceEntries struct {
	Source       string `json:"source"`
	Entries      int64  `json:"entries"`
	Won          int64  `json:"won"`
	Disqualified bool   `json:"disqualified,omitzero"`
}
