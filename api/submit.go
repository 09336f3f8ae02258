package api

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/api/door"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/control"
	"cartq/pkg/web"
)

// decisionGrace is how long every call waits for a worker in this process.
// Telling the client is_queuing would cost a commit, just as the result does.
const decisionGrace = 25 * time.Millisecond

// submit takes a call through the door and into the queue, and answers it.
func (s *Server) submit(c echo.Context, made *call) error {
	ctx, now := c.Request().Context(), time.Now()
	s.cfg.Hub.Seen(now, made.Source, made.Items)
	for firstTry := true; ; firstTry = false {
		verdict := s.door.Check(ctx, now, made.Arrival)
		if verdict.Answer == control.Accepted {
			switch err := s.accept(c, made, now, verdict); {
			case errors.Is(err, errOverLimit):
				verdict = s.door.TooFast(verdict)
			case errors.Is(err, batch.ErrFull):
				verdict = door.Full(verdict, time.Second)
			default:
				return err
			}
		}

		// Whatever the door says, a retry gets its own result.
		earlier, err := s.earlierAttempt(ctx, made)
		if err != nil {
			return err
		}
		if earlier.Exists() {
			return s.answerRetry(c, made, earlier)
		}
		// The user's retries are charged until the store shows them to be retries.
		if verdict.Answer == control.RateLimited && firstTry && !s.door.OverLimit(now, made.UserID) {
			continue
		}
		s.cfg.Hub.Answered(now, verdict.Answer, 1)
		if verdict.Refusal != nil {
			return verdict.Refusal
		}
		return web.JSON(c, http.StatusOK, earlyView(verdict))
	}
}

// accept stores and queues a request, and answers it. With errOverLimit or
// batch.ErrFull it has stored nothing and answered nothing.
func (s *Server) accept(c echo.Context, made *call, now time.Time, verdict door.Verdict) error {
	ctx, acceptedAt := c.Request().Context(), now.UTC().Truncate(time.Millisecond)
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
	var decided cart.Ticket
	if s.cfg.PollInterval == 0 && w != nil && !admitting.Refused() {
		// Waiting for the decision first lets most calls sleep once instead of twice.
		decided, _ = s.waiters.await(ctx, w, decisionGrace)
	}
	admitted, err := admitting.Wait(ctx)
	switch {
	case err != nil:
		return err
	case admitted.err != nil:
		return admitted.err
	case admitted.ticket.Nonce != request.Nonce:
		if err := s.resume(ctx, made, admitted.ticket); err != nil {
			return err
		}
	}
	if decided.Nonce == admitted.ticket.Nonce {
		return s.answer(c, decided, w, made.wait)
	}
	return s.answer(c, *admitted.ticket, w, made.wait)
}

// earlierAttempt returns the ticket that the call's key already has, if any.
func (s *Server) earlierAttempt(ctx context.Context, made *call) (cart.Ticket, error) {
	if made.key == "" {
		return cart.Ticket{}, nil
	}
	return s.read(ctx, made.id)
}

func (s *Server) answerRetry(c echo.Context, made *call, earlier cart.Ticket) error {
	ctx, w := c.Request().Context(), s.waiterFor(made)
	defer s.waiters.leave(w)
	if err := s.resume(ctx, made, &earlier); err != nil {
		return err
	}
	if !earlier.Status.Final() && w != nil {
		// It may have become final before there was a waiter to tell.
		earlier = s.reread(ctx, earlier)
	}
	return s.answer(c, earlier, w, made.wait)
}

// resume checks that a call is a true retry of a ticket. If that still waits it
// is queued again, as the first attempt may have died before it could be.
func (s *Server) resume(ctx context.Context, made *call, ticket *cart.Ticket) error {
	now := time.Now()
	if ticket.Fingerprint != made.fingerprint {
		return cart.KeyReused()
	}
	if ticket.Status != cart.IsQueuing || !now.Before(ticket.Deadline) {
		return nil
	}
	request := cart.Request{Acceptance: ticket.Acceptance, Items: made.Items, Trace: s.traceParent(ctx)}
	if ticket.Lane == cart.Hot {
		if request.HotSKU = door.HotSKU(now, s.cfg.Hub.Marks(), made.Items); request.HotSKU == "" {
			request.HotSKU = made.Items[0].SKU // it has cooled meanwhile
		}
	}
	admitted, err := s.intake[ticket.Lane].Do(ctx, submission{request: &request, stored: true})
	if err != nil {
		return inDoubt("queue a retry", err)
	}
	return admitted.err
}

// waiterFor returns nil if the call will not wait. With the worker in this
// process every call may, for decisionGrace.
func (s *Server) waiterFor(made *call) *waiter {
	if made.wait == 0 && s.cfg.PollInterval > 0 {
		return nil
	}
	return s.waiters.join(made.id)
}

func (s *Server) answer(c echo.Context, ticket cart.Ticket, w *waiter, wait time.Duration) error {
	ticket, err := s.resolve(c.Request().Context(), ticket, w, wait)
	if err != nil {
		return err
	}
	c.Response().Header()[echo.HeaderLocation] = []string{requestsPath + "/" + ticket.ID}
	if ticket.Status.Final() {
		return s.writeTicket(c, http.StatusOK, &ticket)
	}
	return s.writeTicket(c, http.StatusAccepted, &ticket)
}

// inDoubt makes a 500 of any error. It does not wrap it, as a cause that maps to
// a refusal would tell the client that nothing was stored.
func inDoubt(doing string, cause error) error {
	return fmt.Errorf("%s: %s", doing, cause.Error())
}
