package api

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/api/door"
	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// call is a client's attempt to make a cart request.
type call struct {
	door.Arrival
	key          string // Idempotency-Key
	id           string
	fingerprint  int64
	lineRevision int64
	wait         time.Duration
}

// newCall reads what the two routes that make a request have in common.
func newCall(c echo.Context, userID, source string) (call, error) {
	made := call{Arrival: door.Arrival{UserID: userID, Source: cmp.Or(source, userID)}}
	var waitErr, keyErr, retryErr error
	made.wait, waitErr = web.Wait(c)
	made.key, keyErr = web.IdempotencyKey(c)
	if retry := c.Request().Header.Get("Idempotency-Retry"); retry != "" {
		again, err := strconv.ParseBool(retry)
		if err != nil {
			retryErr = cart.Invalid("Idempotency-Retry must be true or false")
		}
		made.NoEarlyAnswer = again && made.key != ""
	}
	made.id = cart.RequestID(userID, made.key)
	return made, cmp.Or(cart.CheckName("user_id", userID), cart.CheckName("source", made.Source), waitErr, keyErr, retryErr)
}

// setItems sets the basket, and the fingerprint by which a retry is known.
func (c *call) setItems(operation string, items []cart.Item) {
	parts := append(make([]string, 0, 8), operation, c.Source)
	for _, item := range items {
		parts = append(parts, item.SKU, strconv.FormatInt(item.Quantity, 10))
	}
	c.Items, c.fingerprint = items, cart.Fingerprint(parts...)
}

func (s *Server) postRequest(c echo.Context) error {
	var body wire.Basket
	if err := web.Decode(c, &body); err != nil {
		return err
	}
	made, err := newCall(c, body.UserID, body.Source)
	if err != nil {
		return err
	}
	items, err := cart.SumItems(body.Items)
	if err != nil {
		return err
	}
	made.setItems("add", items)
	return s.submitAndAnswer(c, &made)
}

func (s *Server) submitAndAnswer(c echo.Context, made *call) error {
	statusItem, err := s.submit(c.Request().Context(), made)
	if err != nil {
		return err
	}
	return s.answer(c, statusItem)
}

func (s *Server) getRequest(c echo.Context) error {
	wait, err := web.Wait(c)
	if err != nil {
		return err
	}
	ctx, id := c.Request().Context(), c.Param("id")
	if !cart.IsRequestID(id) {
		return errNoSuchRequest
	}
	var w *waiter
	if wait > 0 {
		w = s.waiters.join(id)
		defer s.waiters.leave(w)
	}
	statusItem, err := s.read(ctx, id)
	if err != nil {
		return err
	}
	if !statusItem.Exists() {
		return errNoSuchRequest
	}
	if err := s.resolve(ctx, &statusItem, w, wait); err != nil {
		return err
	}
	return s.writeStatusItem(c, http.StatusOK, &statusItem)
}

var errNoSuchRequest = cart.NotFound("id names no cart request; it may be older than the status retention")

// patchLine lowers a line at once, or queues a raise.
func (s *Server) patchLine(c echo.Context) error {
	made, err := readLineChange(c)
	if err != nil {
		return err
	}
	// An earlier attempt may have raised the line, and this one would then look like a lowering.
	earlier, err := s.retry(c.Request().Context(), &made)
	if err != nil {
		return err
	}
	if earlier != nil {
		return s.answer(c, earlier)
	}

	ctx, cancel := context.WithTimeout(c.Request().Context(), callTimeout)
	defer cancel()
	lowered, err := s.cfg.Backend.Lower(ctx, cart.LineChange{UserID: made.UserID, Item: made.Items[0], IdempotencyKey: made.key})
	if lowered.LineRevision != 0 && err == nil {
		made.lineRevision = lowered.LineRevision
		return s.submitAndAnswer(c, &made)
	}
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, echo.MIMEApplicationJSON, lowered.Cart)
}

func readLineChange(c echo.Context) (call, error) {
	var body struct {
		Quantity int64  `json:"quantity"`
		Source   string `json:"source"`
	}
	userID, userErr := web.Name(c, "user_id")
	sku, skuErr := web.Name(c, "sku")
	if err := cmp.Or(userErr, skuErr, web.Decode(c, &body)); err != nil {
		return call{}, err
	}
	made, err := newCall(c, userID, body.Source)
	made.setItems("raise", []cart.Item{{SKU: sku, Quantity: body.Quantity}})
	// The quantity is a total, and only the backend knows how much of it is new.
	made.NoEarlyAnswer = true
	return made, cmp.Or(err, cart.CheckRange("quantity", body.Quantity, 1, cart.MaxQuantity))
}
