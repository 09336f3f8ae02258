package kinesis

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"github.com/vmware/vmware-go-kcl-v2/clientlibrary/checkpoint"
)

const (
	// leaseDuration is how long a dead worker's shards go unread. It leaves a
	// live one time for two renewals that get no answer.
	leaseDuration = 5 * time.Second
	// handoverDuration is how long a released lease is kept for the worker that
	// asked for it, which may be gone.
	handoverDuration = 3 * snapshotInterval
)

// snapshot is a stream's shards and leases, as one worker last saw them. It is
// never changed once made, and decides who should read what.
type snapshot struct {
	// began is from before the lease table was read, so what it shows was still
	// so at that time or later.
	began  time.Time
	shards map[string]types.Shard
	leases map[string]seenLease
}

// seenLease is a lease, and when this worker first saw its current Beat.
type seenLease struct {
	lease
	since time.Time
}

// next returns the snapshot that follows s, from reads made between began and ended.
func (s *snapshot) next(shards []types.Shard, leases []lease, began, ended time.Time) *snapshot {
	next := &snapshot{began: began, shards: map[string]types.Shard{}, leases: map[string]seenLease{}}
	for _, shard := range shards {
		next.shards[aws.ToString(shard.ShardId)] = shard
	}
	for _, found := range leases {
		since := ended
		if before, seen := s.leases[found.ShardID]; seen && before.Token == found.Token && before.Beat == found.Beat {
			since = before.since
		}
		next.leases[found.ShardID] = seenLease{found, since}
	}
	return next
}

// readable reports whether a shard has records left and its turn has come. To
// keep a product's order through a split or merge, every parent is read first.
func (s *snapshot) readable(id string) bool {
	unread := func(id string) bool {
		_, exists := s.shards[id] // a parent past the stream's retention is not listed
		return exists && s.leases[id].Checkpoint != checkpoint.ShardEnd
	}
	shard := s.shards[id]
	return unread(id) && !unread(aws.ToString(shard.ParentShardId)) && !unread(aws.ToString(shard.AdjacentParentShardId))
}

// holder returns the worker that has a shard or is about to, or "" if it is free.
func (s *snapshot) holder(id string) string {
	seen := s.leases[id]
	switch quiet := s.began.Sub(seen.since); {
	case seen.AssignedTo != "" && quiet < leaseDuration:
		return seen.AssignedTo
	case seen.AssignedTo == "" && quiet < handoverDuration:
		return seen.WantedBy
	default:
		return ""
	}
}

// mayTake reports whether worker, which is not reading a shard, may start to.
func (s *snapshot) mayTake(id, worker string) bool {
	holder := s.holder(id)
	return s.readable(id) && (holder == "" || holder == worker)
}

// awaits reports whether a shard that worker holds, or could take, is not among the reached.
func (s *snapshot) awaits(worker string, reached map[string]bool) bool {
	for id := range s.shards {
		if s.mayTake(id, worker) && !reached[id] {
			return true
		}
	}
	return false
}

// toAskFor picks a lease that worker should ask for: one of the busiest worker's,
// if that has at least two more. Free shards are taken first.
func (s *snapshot) toAskFor(worker string) (lease, bool) {
	load, unasked := map[string]int{}, map[string]lease{}
	for _, id := range slices.Sorted(maps.Keys(s.shards)) {
		seen, holder := s.leases[id], s.holder(id)
		switch {
		case !s.readable(id):
		case holder == "":
			return lease{}, false
		case seen.WantedBy != "":
			load[seen.WantedBy]++
		default:
			load[holder]++
			unasked[holder] = seen.lease
		}
	}
	busiest := worker
	for _, holder := range slices.Sorted(maps.Keys(unasked)) {
		if load[holder] > load[busiest] {
			busiest = holder
		}
	}
	return unasked[busiest], load[busiest] >= load[worker]+2
}
