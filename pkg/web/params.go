package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
)

// MaxWait is the longest that ?wait= holds a call.
const MaxWait = 30 * time.Second

// Name returns a path parameter that is a SKU, user ID or the like, decoded and checked.
func Name(c echo.Context, param string) (string, error) {
	value := c.Param(param)
	// Echo routes on the raw path only when there is one, and never decodes it.
	if c.Request().URL.RawPath != "" {
		var err error
		if value, err = url.PathUnescape(value); err != nil {
			return "", cart.Invalid("%s is not properly percent-encoded", param)
		}
	}
	return value, cart.CheckName(param, value)
}

// CheckQuery refuses a query that would otherwise be read as if part of it were
// not there: a lost filter lists everything, and a lost dry_run is a real one.
func CheckQuery(c echo.Context) error {
	raw := c.Request().URL.RawQuery
	if _, usual := onlyWait(raw); usual || raw == "" {
		return nil
	}
	if strings.ContainsAny(raw, ";%") {
		if _, err := url.ParseQuery(raw); err != nil {
			return cart.Invalid("the query is not properly percent-encoded: write ; as %%3B and %% as %%25")
		}
	}
	for name, values := range c.QueryParams() {
		// An empty cursor or prefix does mean "from the start".
		if name != "after" && name != "prefix" && slices.Contains(values, "") {
			return cart.Invalid("%.100s has no value in the query", name)
		}
	}
	return nil
}

// onlyWait reads the query that nearly every call of a sale has, without making a map of it.
func onlyWait(rawQuery string) (wait string, only bool) {
	wait, only = strings.CutPrefix(rawQuery, "wait=")
	return wait, only && wait != "" && !strings.ContainsAny(wait, "&;%+")
}

// Wait returns ?wait=, a duration such as 5s or 250ms. It is zero when absent.
func Wait(c echo.Context) (time.Duration, error) {
	text, usual := onlyWait(c.Request().URL.RawQuery)
	if !usual {
		text = c.QueryParam("wait")
	}
	if text == "" {
		return 0, nil
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 || wait > MaxWait {
		return 0, cart.Invalid("wait must be a duration from 0s to %s, such as 5s or 250ms", MaxWait)
	}
	return wait, nil
}

// Flag returns a query parameter that is true or false. It is false when absent.
func Flag(c echo.Context, param string) (bool, error) {
	text := c.QueryParam(param)
	if text == "" {
		return false, nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, cart.Invalid("%s must be true or false", param)
	}
	return on, nil
}

// IdempotencyKey returns the header, checked. It is empty when absent.
func IdempotencyKey(c echo.Context) (string, error) {
	const header = "Idempotency-Key"
	key := c.Request().Header.Get(header)
	return key, cart.CheckText(header, key, cart.MaxKeyBytes)
}
