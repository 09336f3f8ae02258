package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"cartq/api/door"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/control"
)

// decisionGrace is how long every call waits for a worker in this process.
// Telling the client is_queuing would cost a commit, just as the result does.
const decisionGrace = 25 * time.Millisecond

// submit takes a call through the door and into the queue, and returns what to
// tell the client. An early answer has no ID.
func (s *Server) submit(ctx context.Context, made *call) (*cart.StatusItem, error) {
	now := time.Now()
	s.cfg.Hub.Seen(now, made.Source, made.Items)
	for firstTry := true; ; firstTry = false {
		verdict := s.door.Check(ctx, now, made.Arrival)
		if verdict.Answer == control.Accepted {
			switch statusItem, err := s.accept(ctx, made, now, verdict); {
			case errors.Is(err, errOverLimit):
				verdict = s.door.TooFast(now, made.UserID, verdict)
			case errors.Is(err, batch.ErrFull):
				verdict = door.Full(verdict, time.Second)
			default:
				return statusItem, err
			}
		}

		// Whatever the door says, a retry gets its own result.
		if earlier, err := s.retry(ctx, made); earlier != nil || err != nil {
			return earlier, err
		}
		// The user's retries are charged until the store shows them to be retries.
		if verdict.Answer == control.RateLimited && firstTry && !s.door.OverLimit(now, made.UserID) {
			continue
		}
		if verdict.Answer == control.AtDoor && !s.door.Charge(now, made.UserID) {
			verdict = s.door.TooFast(now, made.UserID, verdict)
		}
		s.cfg.Hub.Answered(now, verdict.Answer, 1)
		if verdict.Refusal != nil {
			return nil, verdict.Refusal
		}
		return &cart.StatusItem{Acceptance: cart.Acceptance{Lane: verdict.Lane}, Status: cart.Rejected, Outcome: verdict.Outcome}, nil
	}
}

// accept stores and queues a request, and waits for it. With errOverLimit or
// batch.ErrFull it has stored nothing.
func (s *Server) accept(ctx context.Context, made *call, now time.Time, verdict door.Verdict) (*cart.StatusItem, error) {
	acceptedAt := cart.Stamp(now)
	request := cart.Request{
		Acceptance: cart.Acceptance{
			ID: made.id, Nonce: 1 + rand.Int64N(1<<63-1), Fingerprint: made.fingerprint,
			UserID: made.UserID, Source: made.Source, Lane: verdict.Lane, LineRevision: made.lineRevision,
			AcceptedAt: acceptedAt, Deadline: acceptedAt.Add(s.cfg.RequestTimeout).Truncate(time.Millisecond),
		},
		Items: made.Items, HotSKU: verdict.HotSKU, Trace: s.traceParent(ctx),
	}
	w := s.waiterFor(made) // before the worker can have anything to tell
	defer s.waiters.leave(w)
	admitting := s.intake[verdict.Lane].Start(submission{request: &request})
	var decided cart.StatusItem
	if s.cfg.PollInterval == 0 && w != nil && !admitting.Refused() {
		// Waiting for the decision first lets most calls sleep once instead of twice.
		// It is too brief to be worth watching two more channels, one of which all calls share.
		decided = w.await(decisionGrace, nil, nil)
	}
	admitted, err := admitting.Wait(ctx)
	if err = cmp.Or(err, admitted.err); err != nil {
		return nil, err
	}
	statusItem := admitted.statusItem
	if statusItem.Nonce != request.Nonce {
		if err := s.resume(ctx, made, statusItem); err != nil {
			return nil, err
		}
	}
	if decided.Nonce == statusItem.Nonce {
		*statusItem = decided
	}
	return statusItem, s.resolve(ctx, statusItem, w, made.wait)
}

// retry waits for the request that the call's key already has. It returns nil if there is none.
func (s *Server) retry(ctx context.Context, made *call) (*cart.StatusItem, error) {
	if made.key == "" || s.cfg.MayExist != nil && !s.cfg.MayExist(made.id) {
		return nil, nil
	}
	earlier, err := s.read(ctx, made.id)
	if err != nil || !earlier.Exists() {
		return nil, err
	}
	statusItem, w := new(earlier), s.waiterFor(made)
	defer s.waiters.leave(w)
	if err := s.resume(ctx, made, statusItem); err != nil {
		return nil, err
	}
	if !statusItem.Status.Final() && w != nil {
		// It may have become final before there was a waiter to tell.
		s.reread(ctx, statusItem)
	}
	return statusItem, s.resolve(ctx, statusItem, w, made.wait)
}

// resume checks that a call is a true retry of a status item. If that still waits it
// is queued again, as the first attempt may have died before it could be. Each
// instance does so once, and not for a blocked source, so retries cannot fill a shard.
func (s *Server) resume(ctx context.Context, made *call, statusItem *cart.StatusItem) error {
	now := time.Now()
	if statusItem.Fingerprint != made.fingerprint {
		return cart.KeyReused()
	}
	if statusItem.Status != cart.IsQueuing || !now.Before(statusItem.Deadline) {
		return nil
	}
	if _, blocked := s.cfg.Hub.Marks().Block(now, made.Source); blocked {
		return nil
	}
	if done, _ := s.requeued.ContainsOrAdd(statusItem.Nonce, struct{}{}); done {
		return nil
	}
	request := cart.Request{Acceptance: statusItem.Acceptance, Items: made.Items, Trace: s.traceParent(ctx)}
	if statusItem.Lane == cart.Hot {
		if request.HotSKU = door.HotSKU(now, s.cfg.Hub.Marks(), made.Items); request.HotSKU == "" {
			request.HotSKU = made.Items[0].SKU // it has cooled meanwhile
		}
	}
	// A caller who hangs up must not count as a failure, as the request is queued all the same.
	admitted, err := s.intake[statusItem.Lane].Do(context.WithoutCancel(ctx), submission{request: &request, stored: true})
	if err = cmp.Or(err, admitted.err); err != nil {
		s.requeued.Remove(statusItem.Nonce)
		return inDoubt("queue a retry", err)
	}
	return nil
}

// waiterFor returns nil if the call will not wait. With the worker in this
// process every call may, for decisionGrace.
func (s *Server) waiterFor(made *call) *waiter {
	if made.wait == 0 && s.cfg.PollInterval > 0 {
		return nil
	}
	return s.waiters.join(made.id)
}

// inDoubt makes a 500 of any error. It does not wrap it, as a cause that maps to
// a refusal would tell the client that nothing was stored.
func inDoubt(doing string, cause error) error {
	return fmt.Errorf("%s: %s", doing, cause.Error())
}
