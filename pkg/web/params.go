package web

import (
	"net/url"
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
