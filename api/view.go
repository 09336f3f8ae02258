package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// requestView is a cart request as clients see it. Its own fields hide those of
// the Result, so that false and 0 are written where they apply.
type requestView struct {
	wire.Result
	MayReturn       *bool  `json:"may_return,omitzero"`
	EstimatedWaitMs *int64 `json:"estimated_wait_ms,omitzero"`
}

func viewOf(t *cart.StatusItem) *requestView {
	view := &requestView{Result: wire.Result{
		ID: t.ID, Status: t.Status, Reason: t.Outcome.Reason, SKU: t.Outcome.SKU, Lane: t.Lane,
		UserID: t.UserID, Source: t.Source, AcceptedAt: t.AcceptedAt.UTC(), TimedOutAt: t.TimedOutAt.UTC(),
	}}
	if t.Outcome.Reason == cart.SoldOut {
		view.MayReturn = new(t.Outcome.MayReturn)
	}
	return view
}

// answer answers a call that made a request.
func (s *Server) answer(c echo.Context, statusItem *cart.StatusItem) error {
	if statusItem.ID != "" {
		c.Response().Header()[echo.HeaderLocation] = []string{wire.SubmitCartRequest.Path + "/" + statusItem.ID}
	}
	if statusItem.Status.Final() {
		return s.writeStatusItem(c, http.StatusOK, statusItem)
	}
	return s.writeStatusItem(c, http.StatusAccepted, statusItem)
}

func (s *Server) writeStatusItem(c echo.Context, status int, statusItem *cart.StatusItem) error {
	view := viewOf(statusItem)
	if !statusItem.Status.Final() {
		wait := s.estimateWait(time.Now(), statusItem)
		view.EstimatedWaitMs = new(wait.Milliseconds())
		web.SetRetryAfter(c.Response(), wait)
	}
	return web.JSON(c, status, view)
}

// estimateWait never points past the moment when asking would end the request.
func (s *Server) estimateWait(now time.Time, statusItem *cart.StatusItem) time.Duration {
	var wait time.Duration
	if statusItem.Status == cart.IsQueuing {
		wait = s.cfg.Hub.Wait(now, statusItem.Lane, statusItem.AcceptedAt)
	}
	if wait == 0 {
		// With no rate to go by, what has taken long will likely take longer.
		wait = now.Sub(statusItem.AcceptedAt) / 2
	}
	return max(0, min(wait, overdueAt(statusItem).Sub(now)))
}
