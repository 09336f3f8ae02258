package api

import (
	"cmp"
	"slices"
	"strconv"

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
	fingerprint  int64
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
func newAttempt(userID, source string, once idempotency) (*attempt, error) {
	a := &attempt{
		Arrival: admission.Arrival{UserID: userID, Source: cmp.Or(source, userID), NoEarlyAnswer: once.retry && once.key != ""},
		key:     once.key, Result: results.Result{ID: cart.RequestID(userID, once.key)},
	}
	return a, cmp.Or(cart.CheckName("user_id", userID), cart.CheckName("source", a.Source))
}

// basketAttempt checks a basket, and makes the attempt to add it.
func basketAttempt(basket wire.Basket, once idempotency) (*attempt, error) {
	a, err := newAttempt(basket.UserID, basket.Source, once)
	items, itemsErr := cart.SumItems(basket.Items)
	replaces, replacesErr := cart.SumReplaces(basket.Replaces)
	a.setItems("add", items, replaces...)
	return a, cmp.Or(err, itemsErr, replacesErr)
}

// setItems sets the basket, and the fingerprint by which a retry is known.
func (a *attempt) setItems(operation string, items []cart.Item, replaces ...cart.Item) {
	parts := append(make([]string, 0, 8), operation, a.Source)
	for _, item := range items {
		parts = append(parts, item.SKU, strconv.FormatInt(item.Quantity, 10))
	}
	for _, item := range replaces {
		parts = append(parts, item.SKU, strconv.FormatInt(-item.Quantity, 10))
		// Units that are given up and asked for again need not be available.
		a.NoEarlyAnswer = a.NoEarlyAnswer || slices.ContainsFunc(items, func(asked cart.Item) bool { return asked.SKU == item.SKU })
	}
	a.Items, a.Replaces, a.fingerprint = items, replaces, cart.Fingerprint(parts...)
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
