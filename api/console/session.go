package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/web"
)

const (
	cookieName = "cartq_console"
	// sessionLifetime covers a shift on call.
	sessionLifetime = 12 * time.Hour
	tokenVersion    = "v1."
)

// sessions keeps no state. A token is its expiry, signed with the admin key
// that signed in, so every instance that has the key accepts the token, and
// removing the key ends its sessions.
type sessions struct {
	keys    []string
	digests web.Keys
}

func newSessions(adminKeys []string) sessions {
	s := sessions{digests: web.NewKeys(adminKeys...)}
	for _, key := range adminKeys {
		// Anyone could sign with a blank key.
		if key = strings.TrimSpace(key); key != "" {
			s.keys = append(s.keys, key)
		}
	}
	return s
}

func (s sessions) start(key string, now time.Time) (token string, ok bool) {
	if !s.digests.Has(key) {
		return "", false
	}
	return sign(key, now.Add(sessionLifetime).Unix()), true
}

// keyOf returns the key that signed an unexpired token.
func (s sessions) keyOf(token string, now time.Time) (key string, ok bool) {
	claimed, _, _ := strings.Cut(strings.TrimPrefix(token, tokenVersion), ".")
	expiry, err := strconv.ParseInt(claimed, 10, 64)
	if err != nil || now.Unix() >= expiry {
		return "", false
	}
	for _, key := range s.keys {
		if hmac.Equal([]byte(token), []byte(sign(key, expiry))) {
			return key, true
		}
	}
	return "", false
}

func sign(key string, expiry int64) string {
	claim := tokenVersion + strconv.FormatInt(expiry, 10)
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("cartq console session " + claim))
	return claim + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func setCookie(c echo.Context, token string, maxAgeSeconds int) {
	r := c.Request()
	c.SetCookie(&http.Cookie{
		Name:     cookieName,
		Value:    token,
		Path:     prefix,
		MaxAge:   maxAgeSeconds,
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
		// Origin tells what the browser used, also behind a proxy that ends TLS.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}
