package web

import (
	"io/fs"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
)

// pagePolicy lets a page use its own files and call its own origin, and no
// more. Trusted Types make it an error to parse a string as markup.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Pages serves files to browsers under prefix, such as /console. Everything on
// e gets a strict content security policy, and is closed to other sites.
func Pages(e *echo.Echo, prefix string, files fs.FS) {
	e.Pre(guardPages)
	e.GET(prefix, func(c echo.Context) error { return c.Redirect(http.StatusFound, prefix+"/") })
	e.Match([]string{http.MethodGet, http.MethodHead}, prefix+"/*", echo.WrapHandler(http.StripPrefix(prefix, http.FileServerFS(files))))
}

func guardPages(next echo.HandlerFunc) echo.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", pagePolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if origins.Check(c.Request()) != nil {
			return CrossSite()
		}
		return next(c)
	}
}

// CrossSite is the 403 for a call that another site made a browser send.
func CrossSite() *cart.Problem {
	return cart.Refuse(http.StatusForbidden, "cross_site", "only this server's own pages may make this call")
}

// Mount sends calls for prefix and the paths below it to handler, and the rest to next.
func Mount(prefix string, handler, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, found := strings.CutPrefix(r.URL.Path, prefix); found && (rest == "" || rest[0] == '/') {
			handler.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}
