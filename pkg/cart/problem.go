package cart

import (
	"fmt"
	"net/http"
	"time"
)

// Problem is an error that is meant for the client. Any other error is logged,
// and answered with a 500 that says nothing of its cause.
type Problem struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// RetryAfter, when set, becomes the Retry-After header.
	RetryAfter time.Duration `json:"-"`
}

func (p *Problem) Error() string { return p.Detail }

// Refuse makes a problem with a stable code.
func Refuse(status int, code, format string, args ...any) *Problem {
	return &Problem{Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid is a 400. The detail should name the field and the cause.
func Invalid(format string, args ...any) *Problem {
	return Refuse(http.StatusBadRequest, "invalid_request", format, args...)
}

// NotFound is a 404.
func NotFound(format string, args ...any) *Problem {
	return Refuse(http.StatusNotFound, "not_found", format, args...)
}

// Conflict is a 409.
func Conflict(code, format string, args ...any) *Problem {
	return Refuse(http.StatusConflict, code, format, args...)
}

// KeyReused is the 422 for an idempotency key that came with another body.
func KeyReused() *Problem {
	return Refuse(http.StatusUnprocessableEntity, "idempotency_key_reused",
		"Idempotency-Key was first used with another body; use a new key for a new call")
}

// Overloaded is a 503. It promises that the call changed nothing.
func Overloaded(retryAfter time.Duration, format string, args ...any) *Problem {
	problem := Refuse(http.StatusServiceUnavailable, "overloaded", format, args...)
	problem.RetryAfter = retryAfter
	return problem
}

// NotReady is the 503 of /readyz.
func NotReady(detail string) *Problem {
	return &Problem{Status: http.StatusServiceUnavailable, Code: "not_ready", Detail: detail, RetryAfter: time.Second}
}

// InDoubt makes a 500 of any error. It does not wrap it, as a cause that maps to
// a refusal would tell the client that nothing was stored.
func InDoubt(doing string, cause error) error { return fmt.Errorf("%s: %s", doing, cause.Error()) }
