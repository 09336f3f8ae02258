package api

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/labstack/echo/v4"

	"cartq/api/admission"
	"cartq/api/results"
	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// attempt is a client's try at making a cart request, and what has come of it so far.
type attempt struct {
	admission.Arrival
	key          string // Idempotency-Key
	operation    string
	lineRevision int64

	results.Result
	verdict admission.Verdict
	nonce   int64 // zero until it is accepted
	intake  batch.Call[submission, receipt]
}

// idempotency is an attempt's Idempotency-Key and Idempotency-Retry.
type idempotency struct {
	key   string
	retry bool
}

func readIdempotency(c echo.Context) (idempotency, error) {
	key, err := web.IdempotencyKey(c)
	retry, retryErr := strconv.ParseBool(cmp.Or(c.Request().Header.Get("Idempotency-Retry"), "false"))
	if err == nil && retryErr != nil {
		err = cart.Invalid("Idempotency-Retry must be true or false")
	}
	return idempotency{key, retry}, err
}

// newAttempt checks what every way of making a request has in common.
func newAttempt(operation, userID, source string, once idempotency) (*attempt, error) {
	a := spareAttempts.Get().(*attempt)
	a.UserID, a.Source, a.NoEarlyAnswer = userID, cmp.Or(source, userID), once.retry && once.key != ""
	a.operation, a.key, a.ID = operation, once.key, cart.RequestID(userID, once.key)
	return a, cmp.Or(cart.CheckName("user_id", userID), cart.CheckText("source", source, cart.MaxNameBytes))
}

// spareAttempts would otherwise be most of the garbage of a request that is answered early.
var spareAttempts = sync.Pool{New: func() any { return new(attempt) }}

// recycle is for when the call has been answered.
func (a *attempt) recycle() {
	*a = attempt{}
	spareAttempts.Put(a)
}

// basketAttempt checks a basket, and makes the attempt to add it.
func basketAttempt(basket wire.Basket, once idempotency) (*attempt, error) {
	a, err := newAttempt("add", basket.UserID, basket.Source, once)
	items, itemsErr := cart.SumItems(basket.Items)
	replaces, replacesErr := cart.SumReplaces(basket.Replaces)
	a.Items, a.Replaces = items, replaces
	for _, item := range replaces {
		// Units that are given up and asked for again need not be available.
		a.NoEarlyAnswer = a.NoEarlyAnswer || slices.ContainsFunc(items, func(asked cart.Item) bool { return asked.SKU == item.SKU })
	}
	return a, cmp.Or(err, itemsErr, replacesErr)
}

// fingerprint is how a retry is told from another use of its key.
func (a *attempt) fingerprint() int64 {
	parts := append(make([]string, 0, 8), a.operation, a.Source)
	for _, item := range a.Items {
		parts = append(parts, item.SKU, strconv.FormatInt(item.Quantity, 10))
	}
	for _, item := range a.Replaces {
		parts = append(parts, item.SKU, strconv.FormatInt(-item.Quantity, 10))
	}
	return cart.Fingerprint(parts...)
}

func (a *attempt) unanswered() bool { return a.Err == nil && !a.Item.Exists() }

func filter(attempts []*attempt, keep func(*attempt) bool) (kept []*attempt) {
	for _, a := range attempts {
		if keep(a) {
			kept = append(kept, a)
		}
	}
	return kept
}

func resultsOf(attempts []*attempt) []*results.Result {
	all := make([]*results.Result, len(attempts))
	for i, a := range attempts {
		all[i] = &a.Result
	}
	return all
}
