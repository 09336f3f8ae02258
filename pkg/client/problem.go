package client

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
)

// Problem is the server's refusal of a call: an HTTP status, a stable code, and
// a detail that names the cause.
type Problem = cart.Problem

// CodeUnexpectedAnswer is the code of a failure that came without a problem
// document, as from a proxy or from something that is not cartq.
const CodeUnexpectedAnswer = "unexpected_answer"

// Code returns the code of the [*Problem] in err, such as "cart_empty", or "".
func Code(err error) string {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Code
	}
	return ""
}

// Undecided says that a change may or may not have happened: the context ended
// or the attempts ran out before the answer came. Repeat the call with
// Resume(Key) to find out; it will not act twice.
type Undecided struct {
	Key string
	// Err is the last failure.
	Err error
}

func (u *Undecided) Error() string { return "the outcome is not known: " + u.Err.Error() }

func (u *Undecided) Unwrap() error { return u.Err }

// maxProblemBytes has room for all the faults that an import lists.
const maxProblemBytes = 2 << 20

func readProblem(response *http.Response) *Problem {
	var problem Problem
	if json.UnmarshalRead(io.LimitReader(response.Body, maxProblemBytes), &problem) != nil || problem.Code == "" {
		problem = Problem{Code: CodeUnexpectedAnswer, Detail: "the answer was " + response.Status + ", and not from cartq"}
	}
	problem.Status, problem.RetryAfter = response.StatusCode, retryAfter(response.Header)
	return &problem
}

// retryAfter reads the header in either of its forms. It is zero when absent.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}
