package api

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"cartq/api/results"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

// submit takes attempts through admission and into the queue, and waits up to limit
// for their results. It leaves in each one's Result what to tell the client. An
// early answer's status item has no ID.
func (s *Server) submit(ctx context.Context, attempts []*attempt, limit time.Duration, progress func()) {
	now, wait := time.Now(), s.results.NewWait(limit, progress)
	defer wait.Close()
	wait.AllowGrace()
	for _, a := range attempts {
		s.policy.Count(now, a.Arrival)
	}
	s.enter(ctx, now, wait, attempts)
	// A user's retries are charged until the store shows them to be retries, so a
	// new request that came among them gets a second chance.
	s.enter(ctx, now, wait, filter(attempts, func(a *attempt) bool {
		return a.unanswered() && a.verdict.Answer == cluster.RateLimited && !s.policy.Users.OverLimit(now, a.UserID)
	}))
	s.resumeRetries(ctx, attempts)
	for _, a := range attempts {
		if a.unanswered() {
			s.turnAway(now, a)
		}
	}
	wait.Await(ctx, resultsOf(attempts))
}

// enter stores and queues the attempts that admission lets in. Afterwards an attempt
// has its own status item, that of an earlier attempt, an error, or only its verdict.
func (s *Server) enter(ctx context.Context, now time.Time, wait *results.Wait, attempts []*attempt) {
	admitted := filter(attempts, func(a *attempt) bool {
		a.verdict = s.policy.Check(ctx, now, a.Arrival)
		return a.verdict.Answer == cluster.Accepted
	})
	for _, a := range admitted {
		wait.Expect(&a.Result)
		a.intake = s.intake[a.verdict.Lane].Start(submission{request: s.accept(ctx, now, a), wait: wait})
	}
	if len(admitted) == 1 && !admitted[0].HasNeighbours && !admitted[0].intake.Refused() {
		wait.SleepWhileStored(ctx, s.cfg.RequestTimeout)
	}
	for _, a := range admitted {
		got, err := a.intake.Wait(ctx)
		switch err = cmp.Or(err, got.err); {
		case err == nil:
			a.Item = *got.item
		case errors.Is(err, errOverLimit):
			a.verdict = s.policy.Users.TooFast(now, a.UserID, a.verdict)
		case errors.Is(err, batch.ErrFull):
			a.verdict = a.verdict.Full(time.Second)
		default:
			a.Err = err
		}
	}
	// Whatever the verdict, a retry gets the result of its first attempt.
	findEarlier(ctx, wait, attempts)
}

// accept makes the request that an attempt stands for.
func (s *Server) accept(ctx context.Context, now time.Time, a *attempt) *cart.Request {
	a.nonce = 1 + rand.Int64N(1<<63-1)
	acceptedAt := cart.Stamp(now)
	return &cart.Request{
		Acceptance: cart.Acceptance{
			ID: a.ID, Nonce: a.nonce, Fingerprint: a.fingerprint(),
			UserID: a.UserID, Source: a.Source, Lane: a.verdict.Lane, LineRevision: a.lineRevision,
			AcceptedAt: acceptedAt, Deadline: cart.Stamp(acceptedAt.Add(s.cfg.RequestTimeout)),
		},
		Items: a.Items, Replaces: a.Replaces, HotSKU: a.verdict.HotSKU, Trace: s.traceParent(ctx),
	}
}

// findEarlier gives each unanswered attempt the request that its key already has, if any.
func findEarlier(ctx context.Context, wait *results.Wait, attempts []*attempt) {
	wait.Find(ctx, resultsOf(filter(attempts, func(a *attempt) bool { return a.unanswered() && a.key != "" })))
}

// resumeRetries checks that each attempt that met an earlier request is a true retry
// of it. A request that still waits is queued again, as the first attempt may have
// died between storing and queueing it.
func (s *Server) resumeRetries(ctx context.Context, attempts []*attempt) {
	var requeued []*attempt
	for _, a := range attempts {
		if !a.Item.Exists() || a.Item.Nonce == a.nonce {
			continue
		}
		now, earlier := time.Now(), &a.Item.Acceptance
		if earlier.Fingerprint != a.fingerprint() {
			a.Err = cart.KeyReused()
		} else if a.Item.Status == cart.IsQueuing && now.Before(earlier.Deadline) && s.policy.AllowRequeue(now, earlier) {
			request := &cart.Request{Acceptance: *earlier, Items: a.Items, Replaces: a.Replaces, Trace: s.traceParent(ctx)}
			if earlier.Lane == cart.Hot {
				request.HotSKU = cmp.Or(s.policy.Products.HotSKU(now, a.Items), a.Items[0].SKU) // it may have cooled since
			}
			a.intake, requeued = s.intake[earlier.Lane].Start(submission{request: request, stored: true}), append(requeued, a)
		}
	}
	for _, a := range requeued {
		// A caller who hangs up is no failure, as the request is queued all the same.
		if got, err := a.intake.Wait(context.WithoutCancel(ctx)); cmp.Or(err, got.err) != nil {
			s.policy.RequeueFailed(&a.Item.Acceptance)
			a.Err = cart.InDoubt("queue a retry", cmp.Or(err, got.err))
		}
	}
}

// turnAway gives an attempt that stored nothing its refusal or its early answer.
func (s *Server) turnAway(now time.Time, a *attempt) {
	if a.verdict.Answer == cluster.Early && !s.policy.Users.Charge(now, a.UserID) {
		a.verdict = s.policy.Users.TooFast(now, a.UserID, a.verdict)
	}
	s.cfg.Cluster.Answered(now, a.verdict.Answer, 1)
	if a.verdict.Refusal != nil {
		a.Err = a.verdict.Refusal
		return
	}
	a.Item = cart.StatusItem{Acceptance: cart.Acceptance{Lane: a.verdict.Lane}, Status: cart.Rejected, Outcome: a.verdict.Outcome}
}
