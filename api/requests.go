package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/api/results"
	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

func (s *Server) postRequest(c echo.Context) error {
	var body wire.Basket
	if err := web.Decode(c, &body); err != nil {
		return err
	}
	once, keyErr := readIdempotency(c)
	limit, waitErr := web.Wait(c)
	a, err := basketAttempt(body, once)
	defer a.recycle()
	if err = cmp.Or(err, keyErr, waitErr); err != nil {
		return err
	}
	s.submit(c.Request().Context(), []*attempt{a}, limit, nil)
	return s.answer(c, a)
}

func (s *Server) getRequest(c echo.Context) error {
	limit, err := web.Wait(c)
	if err != nil {
		return err
	}
	result := &results.Result{ID: c.Param("id")}
	if s.lookUp(c.Request().Context(), []*results.Result{result}, limit, nil); result.Err != nil {
		return result.Err
	}
	return s.writeStatus(c, http.StatusOK, &result.Item)
}

// lookUp reads requests by their IDs, and waits up to limit for them to be final.
func (s *Server) lookUp(ctx context.Context, all []*results.Result, limit time.Duration, progress func()) {
	wait := s.results.NewWait(limit, progress)
	defer wait.Close()
	wait.Find(ctx, slices.DeleteFunc(slices.Clone(all), func(result *results.Result) bool { return !cart.IsRequestID(result.ID) }))
	for _, result := range all {
		if result.Err == nil && !result.Item.Exists() {
			result.Err = cart.NotFound("id names no cart request; it may be older than the status retention")
		}
	}
	wait.Await(ctx, all)
}

// patchLine lowers a line at once, or queues a raise.
func (s *Server) patchLine(c echo.Context) error {
	a, err := readLineChange(c)
	limit, waitErr := web.Wait(c)
	if err = cmp.Or(err, waitErr); err != nil {
		return err
	}
	// An earlier attempt may have raised the line, and this one would then look like a lowering.
	ctx, attempts, wait := c.Request().Context(), []*attempt{a}, s.results.NewWait(limit, nil)
	findEarlier(ctx, wait, attempts)
	s.resumeRetries(ctx, attempts)
	wait.Await(ctx, resultsOf(attempts))
	if wait.Close(); !a.unanswered() {
		return s.answer(c, a)
	}

	lowering, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	lowered, err := s.cfg.Backend.Lower(lowering, cart.LineChange{UserID: a.UserID, Item: a.Items[0], IdempotencyKey: a.key})
	if err != nil {
		return err
	}
	if a.lineRevision = lowered.LineRevision; a.lineRevision == 0 {
		return c.Blob(http.StatusOK, echo.MIMEApplicationJSON, lowered.Cart)
	}
	s.submit(ctx, attempts, limit, nil)
	return s.answer(c, a)
}

func readLineChange(c echo.Context) (*attempt, error) {
	var body struct {
		Quantity int64  `json:"quantity"`
		Source   string `json:"source"`
	}
	userID, userErr := web.Name(c, "user_id")
	sku, skuErr := web.Name(c, "sku")
	if err := cmp.Or(userErr, skuErr, web.Decode(c, &body)); err != nil {
		return nil, err
	}
	once, keyErr := readIdempotency(c)
	a, err := newAttempt("raise", userID, body.Source, once)
	a.Items = []cart.Item{{SKU: sku, Quantity: body.Quantity}}
	// The quantity is a total, and only the backend knows how much of it is new.
	a.NoEarlyAnswer = true
	return a, cmp.Or(err, keyErr, cart.CheckRange("quantity", body.Quantity, 1, cart.MaxQuantity))
}
