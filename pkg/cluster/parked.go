package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

const (
	maxParked = 100
	// maxParkedBytes fits a document in base64, and any one request.
	maxParkedBytes = 256 << 10
	maxCauseBytes  = 500
	parkedFor      = 7 * 24 * time.Hour
	replayedFor    = time.Hour
	// recountAfter keeps a flood of bad records from listing the document store for each.
	recountAfter = 10 * time.Second
)

// ErrParkingFull means that a record was not kept, as too many are parked.
var ErrParkingFull = errors.New("too many records are parked; replay or delete some")

// Why a record was parked.
const (
	Unreadable = "unreadable" // not a record of this release
	Refused    = "refused"    // the backend keeps calling it invalid
	Forgotten  = "forgotten"  // older than the backend's memory of outcomes
)

// Parked is a record that a worker could not process. Its Preview is not stored.
type Parked struct {
	wire.Parked
	Data []byte `json:"data"`
}

// Parking keeps such records for an operator.
type Parking struct {
	in      *Instance
	records Kind[Parked]

	mu        sync.Mutex
	count     int // an estimate, as other instances park too
	countedAt time.Time
}

// NewParking returns an instance's way to the parked records.
func NewParking(in *Instance) *Parking {
	return &Parking{in: in, records: Kind[Parked]{Documents: in.Documents, Name: "parked", Field: "body"}}
}

// Count counts a record that could not be processed, whether or not Park then keeps it.
func (p *Parking) Count(kind string) { p.in.metrics.parked.WithLabelValues(kind).Inc() }

// Park keeps a record, filling in its ID, time and size. Parking a redelivered
// record again replaces it, if it has a Sequence.
func (p *Parking) Park(ctx context.Context, record Parked) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Sub(p.countedAt) > recountAfter {
		parked, err := p.List(ctx)
		if err != nil {
			return err
		}
		p.count, p.countedAt = len(parked), now
	}
	if p.count >= maxParked {
		return ErrParkingFull
	}

	record.ID = cart.RequestID(string(record.Lane)+"/"+record.Shard, record.Sequence)
	record.ParkedAt, record.SizeBytes = cart.Stamp(now), len(record.Data)
	record.Data = record.Data[:min(len(record.Data), maxParkedBytes)]
	record.Cause = strings.ToValidUTF8(record.Cause[:min(len(record.Cause), maxCauseBytes)], "?")
	if err := p.records.Put(ctx, record.ID, record, now.Add(parkedFor)); err != nil {
		return err
	}
	p.count++
	return nil
}

// List returns the parked records, newest first.
func (p *Parking) List(ctx context.Context) ([]Parked, error) {
	records, err := p.records.Values(ctx)
	slices.SortFunc(records, func(a, b Parked) int { return cmp.Or(b.ParkedAt.Compare(a.ParkedAt), strings.Compare(a.ID, b.ID)) })
	return records, err
}

// Replayed notes that a record was queued again. It stays listed for an hour.
func (p *Parking) Replayed(ctx context.Context, record Parked) (Parked, error) {
	record.ReplayedAt = cart.Stamp(time.Now())
	return record, p.records.Put(ctx, record.ID, record, record.ReplayedAt.Add(replayedFor))
}

// Discard deletes a parked record, if it is there.
func (p *Parking) Discard(ctx context.Context, id string) error { return p.records.Delete(ctx, id) }
