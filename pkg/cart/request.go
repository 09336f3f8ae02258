// Package cart is the vocabulary that the three roles share: a request, its
// status item and outcome, the errors clients see, and the adapters' interfaces.
package cart

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"time"
)

// Lane is one of the two queues. Hot products get their own, so that they
// cannot hold up everything else.
type Lane string

// The lanes.
const (
	Hot    Lane = "hot"
	Normal Lane = "normal"
)

// Lanes lists every lane.
var Lanes = [...]Lane{Hot, Normal}

// Item is a quantity of one product.
type Item struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

// Acceptance is what the API fixes when it accepts a request. It leaves out the
// basket, so that a status item stays under DynamoDB's 1 KB write unit.
type Acceptance struct {
	ID string `json:"id"`
	// Nonce tells apart two uses of one idempotency key, when the first was
	// forgotten in between. Claims match it, and outcomes are keyed by it.
	Nonce int64 `json:"nonce"`
	// Fingerprint digests the body, to notice a key reused for another one.
	Fingerprint int64     `json:"fingerprint"`
	UserID      string    `json:"user_id"`
	Source      string    `json:"source"`
	Lane        Lane      `json:"lane"`
	AcceptedAt  time.Time `json:"accepted_at"`
	Deadline    time.Time `json:"deadline"`
	// LineRevision, when not zero, makes the request a raise: its one item is
	// the new total of a cart line that must still be at this revision.
	LineRevision int64 `json:"line_revision,omitzero"`
}

// Request is an accepted basket on its way to the backend.
type Request struct {
	Acceptance
	// Items names each SKU once.
	Items []Item `json:"items"`
	// Replaces are held units to give up if the request succeeds. It names each SKU once.
	Replaces []Item `json:"replaces,omitzero"`
	// HotSKU is the partition key in the hot lane.
	HotSKU string `json:"hot_sku,omitzero"`
	// Trace is a W3C traceparent, when tracing is on.
	Trace string `json:"trace,omitzero"`
}

// Size is how many items a request names.
func (r *Request) Size() int { return len(r.Items) + len(r.Replaces) }

// idBytes keeps the chance of any collision negligible at billions of requests.
const idBytes = 16

// RequestID names the request that a user makes with an idempotency key, so
// that every API instance sends a retry to the same status item. Without a key
// the ID is random.
func RequestID(userID, key string) string {
	if key == "" {
		key = rand.Text()
	}
	sum := digest(userID, key)
	return hex.EncodeToString(sum[:idBytes])
}

// IsRequestID reports whether RequestID could have returned id.
func IsRequestID(id string) bool {
	raw, err := hex.DecodeString(id)
	return err == nil && len(raw) == idBytes && hex.EncodeToString(raw) == id
}

// Fingerprint digests the parts of a call. Fingerprints are stored, so the
// function must never change.
func Fingerprint(parts ...string) int64 {
	sum := digest(parts...)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// digest prefixes each part with its length, so that ("ab", "c") and
// ("a", "bc") differ.
func digest(parts ...string) [sha256.Size]byte {
	buf := make([]byte, 0, 256)
	for _, part := range parts {
		buf = append(binary.AppendUvarint(buf, uint64(len(part))), part...)
	}
	return sha256.Sum256(buf)
}

// Stamp returns a time as it is stored: in UTC, to the millisecond.
func Stamp(at time.Time) time.Time { return at.UTC().Truncate(time.Millisecond) }
