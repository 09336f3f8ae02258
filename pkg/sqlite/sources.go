package sqlite

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"cartq/pkg/cart"
)

// recentRequests is how far back BySource sees. An index on disk would cost
// every request a write, for a question that is asked a few times a sale.
const recentRequests = 128 << 10

// recentSources is a ring of the latest requests. It holds no pointers, so the
// garbage collector skips it.
type recentSources struct {
	ring  []sourcedID
	added int
}

type sourcedID struct {
	source     uint64
	acceptedAt int64
	id         [32]byte
}

func (r *recentSources) add(a *cart.Acceptance) {
	if r.ring == nil {
		r.ring = make([]sourcedID, recentRequests)
	}
	slot := &r.ring[r.added%recentRequests]
	slot.source, slot.acceptedAt = xxhash.Sum64String(a.Source), a.AcceptedAt.UnixMicro()
	copy(slot.id[:], a.ID)
	r.added++
}

// find returns the IDs of a source's requests, newest first.
func (r *recentSources) find(source string, limit int) (ids []string) {
	hash := xxhash.Sum64String(source)
	var found []*sourcedID
	for n := r.added - 1; n >= max(0, r.added-recentRequests); n-- {
		if slot := &r.ring[n%recentRequests]; slot.source == hash {
			found = append(found, slot)
		}
	}
	slices.SortStableFunc(found, func(a, b *sourcedID) int { return cmp.Compare(b.acceptedAt, a.acceptedAt) })
	for _, slot := range found[:min(limit, len(found))] {
		ids = append(ids, string(slot.id[:]))
	}
	return ids
}
