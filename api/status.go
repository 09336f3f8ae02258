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

// resolve waits for a status item to become final, and updates it to a status that the
// client may be told. It ends a request that is overdue. Without a waiter it
// does not wait.
func (s *Server) resolve(ctx context.Context, statusItem *cart.StatusItem, w *waiter, wait time.Duration) (err error) {
	now := time.Now()
	if w != nil && s.cfg.PollInterval > 0 {
		s.waiters.schedule(w, &statusItem.Acceptance, now, s.cfg.Hub.Wait(now, statusItem.Lane, statusItem.AcceptedAt))
	}
	for until := now.Add(wait); !statusItem.Status.Final(); now = time.Now() {
		pause := overdueAt(statusItem).Sub(now)
		if pause <= 0 {
			if s.endOverdue(ctx, statusItem); statusItem.Status.Final() {
				break
			}
			pause = overduePause
		}
		if w == nil || !now.Before(until) || s.waiters.released() {
			break
		}
		if final := w.await(min(pause, until.Sub(now)), s.waiters.stopped, ctx.Done()); final.Exists() {
			*statusItem = final
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.reread(ctx, statusItem)
	}
	if statusItem.Volatile {
		*statusItem, err = s.read(ctx, statusItem.ID)
	}
	return err
}

// read returns a status item that is on disk, or the zero StatusItem.
func (s *Server) read(ctx context.Context, id string) (cart.StatusItem, error) {
	statusItem, err := s.reads.Do(ctx, id)
	if err != nil && !statusItem.Exists() {
		return statusItem, inDoubt("read a status", err)
	}
	if statusItem.Status == cart.Rejected {
		s.stock.Observe(time.Now(), []cart.StatusItem{statusItem})
	}
	return statusItem, nil
}

// reread updates a status item if it can. The known one is still true to tell.
func (s *Server) reread(ctx context.Context, statusItem *cart.StatusItem) {
	if latest, err := s.read(ctx, statusItem.ID); err == nil && latest.Exists() {
		*statusItem = latest
	}
}

func overdueAt(statusItem *cart.StatusItem) time.Time {
	if statusItem.Status == cart.IsRequested {
		return statusItem.Deadline.Add(settleAfter)
	}
	return statusItem.Deadline
}

// endOverdue leaves the status item unchanged if it cannot be ended now.
func (s *Server) endOverdue(ctx context.Context, statusItem *cart.StatusItem) {
	if statusItem.Status == cart.IsQueuing {
		// The status item exists whenever the outcome is known, and the batch has logged any error.
		if stored, _ := s.expirations.Do(ctx, statusItem.Acceptance); stored.Exists() {
			*statusItem = stored
		}
	}
	if statusItem.Status == cart.IsRequested && !time.Now().Before(overdueAt(statusItem)) {
		if settled, _ := s.settlements.Do(ctx, statusItem.Acceptance); settled.Exists() {
			*statusItem = settled
		}
	}
}

// expire times out the requests that no worker has claimed.
func (s *Server) expire(ctx context.Context, overdue []cart.Acceptance) ([]cart.StatusItem, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	wanted := make([]cart.StatusItem, len(overdue))
	for i := range overdue {
		wanted[i] = overdue[i].Expired(now)
	}
	stored, err := s.cfg.Statuses.UpdateIfQueuing(ctx, wanted)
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
func (s *Server) settle(ctx context.Context, overdue []cart.Acceptance) ([]cart.StatusItem, error) {
	outcomes, err := s.cfg.Backend.Settle(ctx, overdue)
	if err != nil {
		s.warn("settle overdue requests", err)
		return nil, err
	}
	statusItems := make([]cart.StatusItem, len(overdue))
	var decided []cart.StatusItem
	for i, outcome := range outcomes {
		if !outcome.Forgotten {
			statusItems[i] = overdue[i].Decided(outcome)
			decided = append(decided, statusItems[i])
		}
	}
	if err := s.cfg.Statuses.Finish(ctx, decided); err != nil {
		s.warn("record settled requests", err)
		return nil, err
	}
	s.Notify(decided)
	return statusItems, nil
}

// warn logs, now and then, a failure that no client is shown.
func (s *Server) warn(doing string, err error) {
	if err != nil {
		s.complain.Do(func() { s.log.Warn("cannot "+doing, "error", err) })
	}
}
