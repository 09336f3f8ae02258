package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
)

// Keys is a set of bearer keys. It keeps digests only, so that no log line can
// leak a key and a comparison takes the same time whatever the key's length.
type Keys [][sha256.Size]byte

// CleanKeys trims the keys and drops the blank ones, which anyone could give.
func CleanKeys(keys []string) (clean []string) {
	for _, key := range keys {
		if key = strings.TrimSpace(key); key != "" {
			clean = append(clean, key)
		}
	}
	return clean
}

// NewKeys returns the set of the given keys, less blank ones.
func NewKeys(keys ...string) (set Keys) {
	for _, key := range CleanKeys(keys) {
		set = append(set, sha256.Sum256([]byte(key)))
	}
	return set
}

// Has reports in constant time whether key is in the set.
func (k Keys) Has(key string) bool {
	sum := sha256.Sum256([]byte(key))
	found := 0
	for i := range k {
		found |= subtle.ConstantTimeCompare(k[i][:], sum[:])
	}
	return found == 1
}

// Bearer returns the key in the Authorization header, or "".
func Bearer(r *http.Request) string {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}

// BearerAdvice is the detail of a 401 for a call to the API.
const BearerAdvice = `Authorization must be "Bearer" and a valid key`

// Require lets through only calls that bear one of the keys.
func Require(keys Keys) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if !keys.Has(Bearer(c.Request())) {
				// Never a 429: the API would pass that on as if its own caller had a wrong key.
				return cart.Refuse(http.StatusUnauthorized, "unauthorized", BearerAdvice)
			}
			Authorized(c.Request())
			return next(c)
		}
	}
}
