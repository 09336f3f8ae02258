package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
)

// requestView is a cart request as clients see it.
type requestView struct {
	ID              string      `json:"id,omitzero"`
	Status          cart.Status `json:"status"`
	Reason          cart.Reason `json:"reason,omitzero"`
	SKU             string      `json:"sku,omitzero"`
	MayReturn       *bool       `json:"may_return,omitzero"`
	Lane            cart.Lane   `json:"lane"`
	UserID          string      `json:"user_id,omitzero"`
	Source          string      `json:"source,omitzero"`
	AcceptedAt      time.Time   `json:"accepted_at,omitzero"`
	TimedOutAt      time.Time   `json:"timed_out_at,omitzero"`
	EstimatedWaitMS *int64      `json:"estimated_wait_ms,omitzero"`
}

func viewOf(t *cart.Ticket) *requestView {
	view := &requestView{
		ID: t.ID, Status: t.Status, Reason: t.Outcome.Reason, SKU: t.Outcome.SKU, Lane: t.Lane,
		UserID: t.UserID, Source: t.Source, AcceptedAt: t.AcceptedAt.UTC(), TimedOutAt: t.TimedOutAt.UTC(),
	}
	if t.Outcome.Reason == cart.SoldOut {
		view.MayReturn = new(t.Outcome.MayReturn)
	}
	return view
}

// answer answers a call that made a request.
func (s *Server) answer(c echo.Context, ticket *cart.Ticket) error {
	if ticket.ID != "" {
		c.Response().Header()[echo.HeaderLocation] = []string{requestsPath + "/" + ticket.ID}
	}
	if ticket.Status.Final() {
		return s.writeTicket(c, http.StatusOK, ticket)
	}
	return s.writeTicket(c, http.StatusAccepted, ticket)
}

func (s *Server) writeTicket(c echo.Context, status int, ticket *cart.Ticket) error {
	view := viewOf(ticket)
	if !ticket.Status.Final() {
		wait := s.estimateWait(time.Now(), ticket)
		view.EstimatedWaitMS = new(wait.Milliseconds())
		web.SetRetryAfter(c.Response(), wait)
	}
	return web.JSON(c, status, view)
}

// estimateWait never points past the moment when asking would end the request.
func (s *Server) estimateWait(now time.Time, ticket *cart.Ticket) time.Duration {
	var wait time.Duration
	if ticket.Status == cart.IsQueuing {
		wait = s.cfg.Hub.Wait(now, ticket.Lane, ticket.AcceptedAt)
	}
	if wait == 0 {
		// With no rate to go by, what has taken long will likely take longer.
		wait = now.Sub(ticket.AcceptedAt) / 2
	}
	return max(0, min(wait, overdueAt(ticket).Sub(now)))
}
