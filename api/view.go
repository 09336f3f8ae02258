package api

import (
	"net/http"
	"strconv"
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

func viewOf(item *cart.StatusItem) *requestView {
	view := &requestView{Result: wire.Result{
		ID: item.ID, Status: item.Status, Reason: item.Outcome.Reason, SKU: item.Outcome.SKU, DrawID: item.Outcome.DrawID, Lane: item.Lane,
		UserID: item.UserID, Source: item.Source, AcceptedAt: item.AcceptedAt.UTC(), TimedOutAt: item.TimedOutAt.UTC(),
	}}
	if item.Outcome.Reason == cart.SoldOut {
		view.MayReturn = new(item.Outcome.MayReturn)
	}
	return view
}

// answer answers a call that made a request.
func (s *Server) answer(c echo.Context, a *attempt) error {
	if a.Err != nil {
		return a.Err
	}
	item := &a.Item
	if item.ID != "" {
		c.Response().Header()[echo.HeaderLocation] = []string{wire.SubmitCartRequest.Path + "/" + item.ID}
	}
	if item.Status.Final() {
		return s.writeStatus(c, http.StatusOK, item)
	}
	return s.writeStatus(c, http.StatusAccepted, item)
}

func (s *Server) writeStatus(c echo.Context, status int, item *cart.StatusItem) error {
	view, retryAfter := s.statusView(item)
	if retryAfter > 0 {
		c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(retryAfter))
	}
	return web.JSON(c, status, view)
}

// statusView also says, if the status is not final, after how many seconds to ask again.
func (s *Server) statusView(item *cart.StatusItem) (view *requestView, retryAfter int) {
	if view = viewOf(item); item.Status.Final() {
		return view, 0
	}
	wait := s.results.EstimateWait(time.Now(), item)
	view.EstimatedWaitMs = new(wait.Milliseconds())
	return view, web.RetrySeconds(wait)
}
