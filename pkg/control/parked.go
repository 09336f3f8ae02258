package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

const (
	maxParked = 100
	// MaxParkedBytes fits a document in base64, and any one request.
	MaxParkedBytes = 256 << 10
	maxCauseBytes  = 500
	parkedFor      = 7 * 24 * time.Hour
	replayedFor    = time.Hour
	// recountAfter keeps a flood of bad records from listing the document store for each.
	recountAfter = 10 * time.Second
)

// ErrParkingFull means that a record was not kept, as too many are parked.
var ErrParkingFull = errors.New("too many records are parked; replay or delete some")

// ParkedKind says why a record was parked.
type ParkedKind = string

// The kinds.
const (
	Unreadable ParkedKind = "unreadable" // not a record of this release
	Refused    ParkedKind = "refused"    // the backend keeps calling it invalid
	Forgotten  ParkedKind = "forgotten"  // older than the backend's memory of outcomes
)

// ParkedInfo describes a parked record. Its Preview is filled in only for an answer.
type ParkedInfo = wire.Parked

// Parked is a record that a worker could not process.
type Parked struct {
	ParkedInfo
	Data []byte `json:"data"`
}

// parking is an estimate of how many records are parked.
type parking struct {
	mu        sync.Mutex
	count     int
	countedAt time.Time
}

// CountParked counts a record that could not be processed, whether or not Park
// then manages to keep it.
func (h *Hub) CountParked(kind ParkedKind) { h.metrics.parked.WithLabelValues(kind).Inc() }

// Park keeps a record for an operator, filling in its ID, time and size. Parking
// a redelivered record again replaces it, if it has a Sequence.
func (h *Hub) Park(ctx context.Context, record Parked) error {
	now, lot := time.Now(), &h.parking
	lot.mu.Lock()
	defer lot.mu.Unlock()
	if now.Sub(lot.countedAt) > recountAfter {
		parked, err := h.ParkedRecords(ctx)
		if err != nil {
			return err
		}
		lot.count, lot.countedAt = len(parked), now
	}
	if lot.count >= maxParked {
		return ErrParkingFull
	}

	record.ID = cart.RequestID(string(record.Lane)+"/"+record.Shard, record.Sequence)
	record.ParkedAt, record.SizeBytes = now.UTC().Truncate(time.Millisecond), len(record.Data)
	record.Data = record.Data[:min(len(record.Data), MaxParkedBytes)]
	record.Cause = strings.ToValidUTF8(record.Cause[:min(len(record.Cause), maxCauseBytes)], "?")
	if err := put(ctx, h.cfg.Documents, parkedKind, record.ID, record, now.Add(parkedFor)); err != nil {
		return err
	}
	lot.count++
	return nil
}

// ParkedRecords lists the parked records, newest first.
func (h *Hub) ParkedRecords(ctx context.Context) ([]Parked, error) {
	records, err := list[Parked](ctx, h.cfg.Documents, parkedKind)
	return slices.SortedFunc(maps.Values(records), func(a, b Parked) int {
		return cmp.Or(b.ParkedAt.Compare(a.ParkedAt), strings.Compare(a.ID, b.ID))
	}), err
}

// Replayed notes that a record was queued again. It stays listed for an hour.
func (h *Hub) Replayed(ctx context.Context, record Parked) (Parked, error) {
	record.ReplayedAt = time.Now().UTC().Truncate(time.Millisecond)
	return record, put(ctx, h.cfg.Documents, parkedKind, record.ID, record, record.ReplayedAt.Add(replayedFor))
}

// DiscardParked deletes a parked record, if it is there.
func (h *Hub) DiscardParked(ctx context.Context, id string) error {
	return remove(ctx, h.cfg.Documents, parkedKind, id)
}
