// Package console serves the operator's pages at /console. They hold no key:
// signing in sets a cookie, and their calls reach the API with the key that the
// cookie was made from.
package console

import (
	"embed"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/web"
)

const (
	prefix = "/console"
	// scriptHeader marks the calls of the console's scripts. No other origin can
	// set it, not even another port of this host, which SameSite would let in.
	scriptHeader = "Cartq-Console"
)

//go:embed static
var static embed.FS

type console struct {
	api      http.Handler
	keys     adminKeys
	signOuts signOuts
	log      *slog.Logger
}

// Handler adds the console to api. Any of the admin keys signs in.
func Handler(api http.Handler, keys []string, documents cart.Documents, log *slog.Logger) http.Handler {
	c := &console{api: api, keys: web.CleanKeys(keys), log: log}
	c.signOuts.kind = cluster.Kind[struct{}]{Documents: documents, Name: "console-sign-out"}
	e := web.New(log)
	web.Pages(e, prefix, echo.MustSubFS(static, "static"))
	e.POST(prefix+"/session", c.signIn, fromScript)
	e.GET(prefix+"/session", c.showSession, fromScript)
	e.DELETE(prefix+"/session", c.signOut, fromScript)
	e.Any(prefix+"/api", c.forward, fromScript)
	return web.Mount(prefix, e, api)
}

func fromScript(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Request().Header.Get(scriptHeader) == "" {
			return web.CrossSite()
		}
		return next(c)
	}
}

func (con *console) signIn(c echo.Context) error {
	var body struct {
		Key string `json:"key"`
	}
	if err := web.Decode(c, &body); err != nil {
		return err
	}
	token, ok := con.keys.startSession(strings.TrimSpace(body.Key), time.Now())
	if !ok {
		return web.WrongKey(c.Request(), body.Key, "that is not an admin key of this server")
	}
	setCookie(c, token, int(sessionLifetime.Seconds()))
	return c.NoContent(http.StatusNoContent)
}

func (con *console) showSession(c echo.Context) error {
	_, signedIn := con.keyOf(c.Request())
	return web.JSON(c, http.StatusOK, map[string]bool{"signed_in": signedIn})
}

// signOut leaves the cookie if it cannot end the session, so that it can be tried again.
func (con *console) signOut(c echo.Context) error {
	if session, ok := con.keys.readSession(c.Request(), time.Now()); ok {
		if err := con.signOuts.add(c.Request().Context(), session); err != nil {
			con.log.Warn("cannot store a sign-out", "error", err)
			return cart.NotReady("you are still signed in, as the sign-out could not be stored; try again")
		}
	}
	setCookie(c, "", -1)
	return c.NoContent(http.StatusNoContent)
}

// forward makes the API call that ?to= names. The path travels in the query
// because browsers resolve a SKU such as ".." in a path, however it is escaped.
func (con *console) forward(c echo.Context) error {
	key, signedIn := con.keyOf(c.Request())
	if !signedIn {
		return cart.Refuse(http.StatusUnauthorized, "signed_out", "sign in to the console with an admin key")
	}
	to := c.QueryParam("to")
	target, err := url.ParseRequestURI(to)
	if err != nil || !strings.HasPrefix(to, "/v1/") {
		return cart.Invalid("to must be a path under /v1/")
	}
	call := c.Request().Clone(c.Request().Context())
	call.URL, call.RequestURI = target, to
	call.Header.Del("Cookie")
	call.Header.Set("Authorization", "Bearer "+key)
	con.api.ServeHTTP(c.Response().Writer, call)
	return nil
}

func (con *console) keyOf(r *http.Request) (key string, signedIn bool) {
	now := time.Now()
	session, ok := con.keys.readSession(r, now)
	return session.key, ok && !con.signOuts.has(r.Context(), session, now)
}
