package admission

import (
	"time"

	"cartq/pkg/cart"
)

// The makers of marks.
const (
	byOperator = "operator"
	automatic  = "automatic"
)

type markType string

const (
	hotMark   markType = "hot"
	blockMark markType = "block"
	// A pardon keeps automatic blocking off a source that an operator unblocked.
	pardonMark markType = "pardon"
	// The one auto-block mark overrides Settings.AutoBlock.
	autoBlockMark markType = "auto-block"
)

// markID includes the maker, so that an automatic mark can never overwrite an operator's.
type markID struct {
	Type markType `json:"type"`
	By   string   `json:"by"`
	// Name is a SKU or a source.
	Name string `json:"name"`
}

func (id markID) key() string { return string(id.Type) + "/" + id.By + "/" + id.Name }

// Mark says that a product is hot, or that a source is blocked.
type Mark struct {
	markID
	Since time.Time `json:"since"`
	// ExpiresAt is zero for a mark that stays until it is removed.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Reason    string    `json:"reason,omitzero"`
	// BlockSeconds is the setting of an auto-block mark; zero is off.
	BlockSeconds float64 `json:"block_seconds,omitzero"`
}

func newMark(id markID, now time.Time, lasts time.Duration) Mark {
	mark := Mark{markID: id, Since: cart.Stamp(now)}
	if lasts > 0 {
		mark.ExpiresAt = mark.Since.Add(lasts)
	}
	return mark
}

func (m Mark) lapsed(now time.Time) bool { return !m.ExpiresAt.IsZero() && !now.Before(m.ExpiresAt) }
