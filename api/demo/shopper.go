package demo

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/web"
)

const cookieName = "cartq_shopper"

// forShopper tells handle who is shopping, and answers with what it returns.
// A refusal by cartq goes to the page as it is.
func forShopper(handle func(c echo.Context, userID string) (any, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		answer, err := handle(c, shopper(c))
		if _, undecided := errors.AsType[*client.Undecided](err); undecided {
			return cart.Refuse(http.StatusBadGateway, "undecided", "the call may yet take effect; send it again with the same key")
		}
		return web.Reply(c, answer, err)
	}
}

// shopper stands in for a shop's sessions. cartq believes any user ID that it
// is given, so the ID is derived from a secret and never taken from the browser.
func shopper(c echo.Context) (userID string) {
	cookie, err := c.Cookie(cookieName)
	if err != nil {
		cookie = &http.Cookie{Name: cookieName, Value: rand.Text(), Path: prefix, HttpOnly: true, SameSite: http.SameSiteStrictMode}
		c.SetCookie(cookie)
	}
	digest := sha256.Sum256([]byte(cookie.Value))
	return "guest-" + hex.EncodeToString(digest[:8])
}

// source is the shopper's address. Behind a proxy, take the one that it reports,
// but never a header that a browser can set.
func source(c echo.Context) string {
	return echo.ExtractIPDirect()(c.Request())
}
