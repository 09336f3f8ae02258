package console

import (
	"crypto/hmac"
	"crypto/rand"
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
	tokenVersion    = "v2"
)

// session is what a token says. The token is signed with the admin key that signed
// in, so every instance that has the key accepts it, and removing the key ends it.
type session struct {
	key, id string
	expiry  time.Time
}

func (s session) token() string {
	text := tokenVersion + "." + strconv.FormatInt(s.expiry.Unix(), 10) + "." + s.id
	mac := hmac.New(sha256.New, []byte(s.key))
	mac.Write([]byte("cartq console session " + text))
	return text + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// adminKeys start and sign the sessions. None may be blank, as anyone could sign with that.
type adminKeys []string

func (keys adminKeys) startSession(key string, now time.Time) (token string, ok bool) {
	if !web.NewKeys(keys...).Has(key) {
		return "", false
	}
	return session{key, rand.Text(), now.Add(sessionLifetime)}.token(), true
}

// readSession returns the session of the call's cookie, if that is rightly signed and has not expired.
func (keys adminKeys) readSession(r *http.Request, now time.Time) (_ session, ok bool) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return session{}, false
	}
	expiryText, rest, _ := strings.Cut(strings.TrimPrefix(cookie.Value, tokenVersion+"."), ".")
	id, _, _ := strings.Cut(rest, ".")
	expiry, err := strconv.ParseInt(expiryText, 10, 64)
	if err != nil || now.Unix() >= expiry {
		return session{}, false
	}
	for _, key := range keys {
		if found := (session{key, id, time.Unix(expiry, 0)}); hmac.Equal([]byte(cookie.Value), []byte(found.token())) {
			return found, true
		}
	}
	return session{}, false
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
