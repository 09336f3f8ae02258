package wire

import (
	"time"

	"cartq/pkg/cart"
)

// Mark says who made a product hot or blocked a source, and for how long.
type Mark struct {
	// By is "operator" or "automatic".
	By    string    `json:"by"`
	Since time.Time `json:"since"`
	// ExpiresAt is zero for a mark that stays until it is removed.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// HotProduct is a product whose requests take the hot lane.
type HotProduct struct {
	SKU string `json:"sku"`
	Mark
	RequestsPerMinute int64 `json:"requests_per_minute"`
}

// TopProduct is one of the most requested products.
type TopProduct struct {
	SKU               string `json:"sku"`
	RequestsPerMinute int64  `json:"requests_per_minute"`
	Hot               bool   `json:"hot"`
}

// Source is one of the busiest places that requests come from.
type Source struct {
	Source            string `json:"source"`
	RequestsPerMinute int64  `json:"requests_per_minute"`
	SuspectedBot      bool   `json:"suspected_bot"`
	Blocked           bool   `json:"blocked"`
}

// Block is a source whose cart requests are refused.
type Block struct {
	Source string `json:"source"`
	Mark
	Reason string `json:"reason,omitzero"`
}

// Exemption is a source that automatic blocking leaves alone for a while, as an operator unblocked it.
type Exemption struct {
	Source    string    `json:"source"`
	ExpiresAt time.Time `json:"expires_at"`
}

// AutoBlock is the switch that blocks suspected bots by itself.
type AutoBlock struct {
	Enabled bool `json:"enabled"`
	// Duration is how long each block lasts. Zero asks for the server's default.
	Duration Duration `json:"duration,omitzero"`
}

// Duration is a time.Duration that travels as text, such as "10m".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Parked is a queued record that a worker set aside, so as not to stall its shard.
type Parked struct {
	ID string `json:"id"`
	// Kind is "unreadable", "refused" or "forgotten".
	Kind       string    `json:"kind"`
	Lane       cart.Lane `json:"lane"`
	Shard      string    `json:"shard"`
	Sequence   string    `json:"sequence,omitzero"`
	RequestID  string    `json:"request_id,omitzero"`
	Cause      string    `json:"cause"`
	ParkedAt   time.Time `json:"parked_at"`
	ReplayedAt time.Time `json:"replayed_at,omitzero"`
	// SizeBytes is the size of the whole record, even if only its start was kept.
	SizeBytes int `json:"size_bytes"`
	// Preview is the record's first KiB as text.
	Preview string `json:"preview"`
}
