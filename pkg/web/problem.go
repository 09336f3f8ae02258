// Package web holds what the roles' HTTP servers share: problem documents,
// keys, decoding, paging and serving.
package web

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
)

// New returns an Echo that answers every error with a problem document.
func New(log *slog.Logger) *echo.Echo {
	e := echo.New()
	e.HTTPErrorHandler = func(err error, c echo.Context) {
		r := c.Request()
		if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
			text := strings.ToLower(http.StatusText(routing.Code))
			err = cart.Refuse(routing.Code, strings.ReplaceAll(text, " ", "_"), "%s %.200s: %s", r.Method, r.URL.EscapedPath(), text)
		}
		LogFailure(log, c, err)
		if !c.Response().Committed {
			WriteProblem(c.Response(), AsProblem(err))
		}
	}
	return e
}

// LogFailure logs an error if it is the server's fault, and reports whether it did.
func LogFailure(log *slog.Logger, c echo.Context, err error) bool {
	r, status := c.Request(), AsProblem(err).Status
	clientLeft := errors.Is(r.Context().Err(), context.Canceled)
	failed := (status == http.StatusInternalServerError || status == http.StatusBadGateway) && !clientLeft
	if failed {
		log.Error("call failed", "method", r.Method, "route", c.Path(), "error", err)
	}
	return failed
}

// AsProblem is what a client is told of an error.
func AsProblem(err error) *cart.Problem {
	if problem, ok := errors.AsType[*cart.Problem](err); ok {
		return problem
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return TooLarge(tooLarge.Limit)
	}
	if errors.Is(err, batch.ErrFull) {
		return cart.Overloaded(time.Second, "too many calls are waiting; try again shortly")
	}
	// It says nothing of the cause, which may hold SQL or an address.
	return cart.Refuse(http.StatusInternalServerError, "internal_error",
		"the call may or may not have taken effect; retry it with the same Idempotency-Key")
}

// TooLarge is the 413.
func TooLarge(limitBytes int64) *cart.Problem {
	return cart.Refuse(http.StatusRequestEntityTooLarge, "body_too_large", "the body is larger than the limit of %d bytes", limitBytes)
}

// WriteProblem answers with an RFC 9457 document.
func WriteProblem(w http.ResponseWriter, problem *cart.Problem) {
	if problem.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(RetrySeconds(problem.RetryAfter)))
	}
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.Status)
	// A failed write means that the client has gone.
	_ = json.MarshalWrite(w, DocumentOf(problem))
}

// ProblemDocument is a problem as RFC 9457 has it.
type ProblemDocument struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// DocumentOf returns what a client is sent of a problem.
func DocumentOf(problem *cart.Problem) *ProblemDocument {
	return &ProblemDocument{"about:blank", http.StatusText(problem.Status), problem.Status, problem.Code, strings.ToValidUTF8(problem.Detail, "?")}
}

// RetrySeconds rounds a wait up to whole seconds, and at least one.
func RetrySeconds(wait time.Duration) int { return max(1, int(math.Ceil(wait.Seconds()))) }
