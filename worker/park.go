package worker

import (
	"context"
	"errors"
	"net/http"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/wire"
)

const (
	// refusalsToPark keeps one odd answer, such as from a backend that is being
	// replaced, from parking a good request.
	refusalsToPark = 3
	// parkTimeout bounds how long a document store that is down may hold up a shard.
	parkTimeout = 3 * time.Second
)

// isRefusal reports whether the backend objects to the requests themselves.
// Any other error, a wrong key included, says nothing about them.
func isRefusal(err error) bool {
	problem, ok := errors.AsType[*cart.Problem](err)
	return ok && (problem.Status == http.StatusBadRequest ||
		problem.Status == http.StatusRequestEntityTooLarge ||
		problem.Status == http.StatusUnprocessableEntity)
}

// suspicion is the search for the request that makes the backend refuse a chunk.
type suspicion struct {
	limit    int    // of a chunk; zero when there is no search
	id       string // the request that was refused alone
	refusals int
}

func (s *suspicion) narrow(room int) int {
	if s.limit == 0 {
		return room
	}
	return min(room, s.limit)
}

// isolate halves a refused chunk until one request is refused alone, and parks
// that one. It stays is_requested until the API settles it.
func (j *job) isolate(ctx context.Context, chunk []cart.Request, refusal error) error {
	s := &j.suspect
	if s.limit = max(1, len(chunk)/2); len(chunk) > 1 {
		return nil
	}
	if s.id != chunk[0].ID {
		s.id, s.refusals = chunk[0].ID, 0
	}
	if s.refusals++; s.refusals < refusalsToPark {
		return refusal
	}
	j.parkRequests(ctx, cluster.Refused, refusal.Error(), chunk)
	j.claimed, j.suspect = j.claimed[1:], suspicion{}
	return nil
}

func (j *job) parkRequests(ctx context.Context, kind string, cause string, requests []cart.Request) {
	records := make([]cluster.Parked, len(requests))
	for i := range requests {
		records[i].Parked = wire.Parked{Kind: kind, RequestID: requests[i].ID, Cause: cause}
		// A request that came out of a record goes back into one.
		records[i].Data, _ = cart.EncodeRecord(requests[i : i+1])
	}
	j.park(ctx, records)
}

func (j *job) parkUnreadable(ctx context.Context, unreadable []cart.Unreadable) {
	records := make([]cluster.Parked, len(unreadable))
	for i, record := range unreadable {
		records[i].Parked = wire.Parked{Kind: cluster.Unreadable, Sequence: record.Sequence, Cause: record.Cause}
		records[i].Data = record.Data
	}
	j.park(ctx, records)
}

// park keeps records for an operator. If it cannot, the shard moves on all the
// same: the deadline or a settlement still ends their requests.
func (j *job) park(ctx context.Context, records []cluster.Parked) {
	if len(records) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, parkTimeout)
	defer cancel()
	for _, record := range records {
		record.Lane, record.Shard = j.lane, j.shard
		j.parking.Count(record.Kind)
		var notKept error
		// The loop's own error is notKept again.
		_ = j.persist(ctx, "park", func(ctx context.Context) error {
			if notKept = j.parking.Park(ctx, record); errors.Is(notKept, cluster.ErrParkingFull) {
				return nil
			}
			return notKept
		})
		log := j.cfg.Cluster.Log.With("kind", record.Kind, "lane", j.lane, "shard", j.shard,
			"sequence", record.Sequence, "request_id", record.RequestID, "cause", record.Cause)
		if notKept != nil {
			log.Error("dropped a record that could be neither processed nor parked", "error", notKept)
		} else {
			log.Error("parked a record; see GET /v1/admin/parked")
		}
	}
}
