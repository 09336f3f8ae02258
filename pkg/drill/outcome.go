package drill

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
)

// Outcome is how a call ended: one of the constants, a rejection's reason, or
// the code of a refusal such as rate_limited.
type Outcome string

// The outcomes that checks depend on.
const (
	Succeeded = Outcome(cart.Succeeded)
	SoldOut   = Outcome(cart.SoldOut)
	TimedOut  = Outcome(cart.TimedOut)
	// SoldOutEarly is a rejection that came with no ID, so nothing was stored.
	SoldOutEarly = SoldOut + early
	// Unknown means that no result arrived. The request may hold a unit.
	Unknown Outcome = "unknown"
	// NotSent is a call that fell due, but found no free connection before the
	// load's time was up.
	NotSent Outcome = "not_sent"

	early = "_at_door"
)

// answer is a cart request or a problem document.
type answer struct {
	ID string `json:"id"`
	// Status is a string in a cart request, and a number in a problem.
	Status jsontext.Value `json:"status"`
	Reason Outcome        `json:"reason"`
	Code   Outcome        `json:"code"`
}

var (
	succeededValue  = jsontext.Value(`"` + Succeeded + `"`)
	succeededMember = append([]byte(`"status":`), succeededValue...)
)

// skim reads the usual answer without decoding it. No text inside a string can
// look like a member, as its quotes are escaped.
func (a *answer) skim(body []byte) bool {
	if !bytes.Contains(body, succeededMember) {
		return false
	}
	*a = answer{Status: succeededValue}
	return true
}

func (a *answer) status() cart.Status {
	return cart.Status(strings.Trim(string(a.Status), `"`))
}

func (a *answer) outcome(httpStatus int) Outcome {
	switch {
	case httpStatus == http.StatusServiceUnavailable && a.Code != "":
		return a.Code // cartq's own 503 promises that nothing was accepted
	case httpStatus >= http.StatusInternalServerError:
		return Unknown
	case a.Code != "":
		return a.Code
	case httpStatus >= http.StatusMultipleChoices:
		return httpOutcome(httpStatus)
	case a.status() != cart.Rejected:
		return Outcome(a.status())
	case a.ID == "":
		return a.Reason + early
	}
	return a.Reason
}

func httpOutcome(status int) Outcome { return Outcome("http_" + strconv.Itoa(status)) }
