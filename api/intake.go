package api

import (
	"context"
	"errors"
	"time"

	"cartq/api/results"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
)

// submission is a request on its way into a lane.
type submission struct {
	request *cart.Request
	// stored says that it has a status item, and is only to be queued again.
	stored bool
	// wait, if set, is woken unless the request is accepted as a new one.
	wait *results.Wait
}

// receipt is what became of a submission. With errOverLimit or batch.ErrFull
// nothing was stored.
type receipt struct {
	// item is what the request's ID has in the store. The request is new if the nonces match.
	item *cart.StatusItem
	err  error
}

var errOverLimit = errors.New("the user is over the rate limit")

// storeAndQueue stores a batch of requests and then queues the new ones. Users are
// charged here, one request after another, so that parallel calls cannot together
// pass a limit.
func (s *Server) storeAndQueue(ctx context.Context, lane cart.Lane, submissions []submission) []receipt {
	now, receipts := time.Now(), make([]receipt, len(submissions))
	defer func() {
		for i, sub := range submissions {
			if sub.wait != nil && (receipts[i].err != nil || receipts[i].item.Nonce != sub.request.Nonce) {
				sub.wait.Wake()
			}
		}
	}()
	requests := make([]cart.Request, 0, len(submissions))
	for i, sub := range submissions {
		switch {
		case sub.stored:
		case s.policy.Users.Charge(now, sub.request.UserID):
			requests = append(requests, *sub.request)
		default:
			receipts[i].err = errOverLimit
		}
	}
	items, createErr := s.create(ctx, requests)

	queue, queuedBy := requests[:0], make([]*receipt, 0, len(submissions))
	accepted := 0
	for i, sub := range submissions {
		got := &receipts[i]
		if got.err != nil {
			continue
		}
		if !sub.stored {
			if got.item, items = &items[0], items[1:]; !got.item.Exists() {
				got.err = createErr
			}
			if got.item.Nonce != sub.request.Nonce {
				s.policy.Users.Refund(sub.request.UserID)
				continue
			}
			if accepted++; got.item.JustQueued {
				continue
			}
		}
		queue, queuedBy = append(queue, *sub.request), append(queuedBy, got)
	}
	if accepted > 0 {
		s.backlog.Accepted(now, lane, accepted)
	}
	if len(queue) == 0 {
		return receipts
	}
	if err := s.cfg.Queue.Publish(ctx, lane, queue); err != nil {
		// A 500 and not a 202, because it is the client's retry that queues them.
		for _, got := range queuedBy {
			got.err = cart.InDoubt("queue requests", err)
		}
	}
	return receipts
}

// create always returns a status item per request. Its error is batch.ErrFull only if
// the requests without one were surely not stored.
func (s *Server) create(ctx context.Context, requests []cart.Request) ([]cart.StatusItem, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	items, err := s.cfg.Statuses.Create(ctx, requests)
	if len(items) != len(requests) {
		items = make([]cart.StatusItem, len(requests))
	}
	if err != nil && !errors.Is(err, batch.ErrFull) {
		err = cart.InDoubt("store requests", err)
	}
	return items, err
}
