package api

import (
	"context"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/control"
)

const (
	// settleAfter gives a living worker time to finish what it claimed at the last
	// moment, and covers the difference between clocks.
	settleAfter = 5 * time.Second
	// overduePause spaces the attempts to end an overdue request while the store or
	// the backend is down.
	overduePause = 500 * time.Millisecond
)

// resolve waits for a ticket to become final, and updates it to a status that the
// client may be told. It ends a request that is overdue. Without a waiter it
// does not wait.
func (s *Server) resolve(ctx context.Context, ticket *cart.Ticket, w *waiter, wait time.Duration) (err error) {
	now := time.Now()
	if w != nil && s.cfg.PollInterval > 0 {
		s.waiters.schedule(w, &ticket.Acceptance, now, s.cfg.Hub.Wait(now, ticket.Lane, ticket.AcceptedAt))
	}
	for until := now.Add(wait); !ticket.Status.Final(); now = time.Now() {
		pause := overdueAt(ticket).Sub(now)
		if pause <= 0 {
			if s.endOverdue(ctx, ticket); ticket.Status.Final() {
				break
			}
			pause = overduePause
		}
		if w == nil || !now.Before(until) || s.waiters.released() {
			break
		}
		if final := w.await(min(pause, until.Sub(now)), s.waiters.stopped, ctx.Done()); final.Exists() {
			*ticket = final
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.reread(ctx, ticket)
	}
	if ticket.Volatile {
		*ticket, err = s.read(ctx, ticket.ID)
	}
	return err
}

// read returns a ticket that is on disk, or the zero Ticket.
func (s *Server) read(ctx context.Context, id string) (cart.Ticket, error) {
	ticket, err := s.reads.Do(ctx, id)
	if err != nil && !ticket.Exists() {
		return ticket, inDoubt("read a status", err)
	}
	if ticket.Status == cart.Rejected {
		s.stock.Observe(time.Now(), []cart.Ticket{ticket})
	}
	return ticket, nil
}

// reread updates a ticket if it can. The known one is still true to tell.
func (s *Server) reread(ctx context.Context, ticket *cart.Ticket) {
	if latest, err := s.read(ctx, ticket.ID); err == nil && latest.Exists() {
		*ticket = latest
	}
}

func overdueAt(ticket *cart.Ticket) time.Time {
	if ticket.Status == cart.IsRequested {
		return ticket.Deadline.Add(settleAfter)
	}
	return ticket.Deadline
}

// endOverdue leaves the ticket unchanged if it cannot be ended now.
func (s *Server) endOverdue(ctx context.Context, ticket *cart.Ticket) {
	if ticket.Status == cart.IsQueuing {
		// The ticket exists whenever the outcome is known, and the batch has logged any error.
		if stored, _ := s.expirations.Do(ctx, ticket.Acceptance); stored.Exists() {
			*ticket = stored
		}
	}
	if ticket.Status == cart.IsRequested && !time.Now().Before(overdueAt(ticket)) {
		if settled, _ := s.settlements.Do(ctx, ticket.Acceptance); settled.Exists() {
			*ticket = settled
		}
	}
}

// expire times out the requests that no worker has claimed.
func (s *Server) expire(ctx context.Context, overdue []cart.Acceptance) ([]cart.Ticket, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	wanted := make([]cart.Ticket, len(overdue))
	for i := range overdue {
		wanted[i] = overdue[i].Expired(now)
	}
	stored, err := s.cfg.Statuses.Leave(ctx, wanted)
	s.warn("time out overdue requests", err)
	expired := map[string]bool{}
	for i := range stored {
		if stored[i].TimedOutAt.Equal(now) {
			expired[stored[i].ID] = true
		}
	}
	s.cfg.Hub.Answered(now, control.TimedOut, len(expired))
	s.Notify(stored)
	return stored, err
}

// settle ends claimed requests whose worker has gone, with the backend's word.
func (s *Server) settle(ctx context.Context, overdue []cart.Acceptance) ([]cart.Ticket, error) {
	outcomes, err := s.cfg.Backend.Settle(ctx, overdue)
	if err != nil {
		s.warn("settle overdue requests", err)
		return nil, err
	}
	tickets := make([]cart.Ticket, len(overdue))
	var decided []cart.Ticket
	for i, outcome := range outcomes {
		if !outcome.Forgotten {
			tickets[i] = overdue[i].Decided(outcome)
			decided = append(decided, tickets[i])
		}
	}
	if err := s.cfg.Statuses.Finish(ctx, decided); err != nil {
		s.warn("record settled requests", err)
		return nil, err
	}
	s.Notify(decided)
	return tickets, nil
}

// warn logs, now and then, a failure that no client is shown.
func (s *Server) warn(doing string, err error) {
	if err != nil {
		s.complain.Do(func() { s.log.Warn("cannot "+doing, "error", err) })
	}
}
