package api

import (
	"context"
	"errors"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
)

// submission is a request on its way into a lane.
type submission struct {
	request *cart.Request
	// stored says that it has a status item, and is only to be queued again.
	stored bool
}

// admission is what became of a submission.
type admission struct {
	// status item is what the request's ID has in the store. The request is new if the
	// nonces match.
	statusItem *cart.StatusItem
	err        error
}

var errOverLimit = errors.New("the user is over the rate limit")

// admit stores a batch of requests and then queues the new ones. Users are
// charged here, one request after another, so that parallel calls cannot all
// slip through the same gap in a limit.
func (s *Server) admit(ctx context.Context, lane cart.Lane, submissions []submission) []admission {
	now, admissions := time.Now(), make([]admission, len(submissions))
	requests := make([]cart.Request, 0, len(submissions))
	for i, sub := range submissions {
		switch {
		case sub.stored:
		case s.door.Charge(now, sub.request.UserID):
			requests = append(requests, *sub.request)
		default:
			admissions[i].err = errOverLimit
			s.waiters.nudge(sub.request.ID)
		}
	}
	statusItems, createErr := s.create(ctx, requests)

	queue, queuedBy := requests[:0], make([]int, 0, len(submissions))
	accepted := 0
	for i, sub := range submissions {
		admitted := &admissions[i]
		if admitted.err != nil {
			continue
		}
		if !sub.stored {
			if admitted.statusItem, statusItems = &statusItems[0], statusItems[1:]; !admitted.statusItem.Exists() {
				admitted.err = createErr
			}
			if admitted.err != nil || admitted.statusItem.Nonce != sub.request.Nonce {
				s.door.Refund(sub.request.UserID)
				s.waiters.nudge(sub.request.ID)
				continue
			}
			accepted++
		}
		queue, queuedBy = append(queue, *sub.request), append(queuedBy, i)
	}
	if len(queue) == 0 {
		return admissions
	}
	s.cfg.Hub.Accepted(now, lane, accepted)
	if err := s.cfg.Queue.Publish(ctx, lane, queue); err != nil {
		// A 500 and not a 202, because it is the client's retry that queues them.
		err = inDoubt("queue requests", err)
		for _, i := range queuedBy {
			admissions[i].err = err
		}
	} else if s.cfg.PollInterval > 0 {
		s.waiters.formConvoys(queue, func(i int) bool { return !submissions[queuedBy[i]].stored }, time.Now())
	}
	return admissions
}

// create always returns a status item per request. Its error is batch.ErrFull only if
// the requests without a status item were surely not stored.
func (s *Server) create(ctx context.Context, requests []cart.Request) ([]cart.StatusItem, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	statusItems, err := s.cfg.Statuses.Create(ctx, requests)
	if len(statusItems) != len(requests) {
		statusItems = make([]cart.StatusItem, len(requests))
	}
	if err != nil && !errors.Is(err, batch.ErrFull) {
		err = inDoubt("store requests", err)
	}
	return statusItems, err
}
