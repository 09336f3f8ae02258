package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Add registers a route of the API. Its handler runs after the guards, and only if
// the path and the query are well formed.
func Add(e *echo.Echo, route *wire.Route, handle echo.HandlerFunc, guards ...echo.MiddlewareFunc) {
	e.Add(route.Method, route.Path, func(c echo.Context) error {
		// Echo lets a last parameter swallow the rest of the path, which a proxy
		// might resolve to another route. A slash in a name comes percent-encoded.
		for _, value := range c.ParamValues() {
			if strings.Contains(value, "/") {
				return echo.ErrNotFound
			}
		}
		if err := checkQuery(c, route.Query); err != nil {
			return err
		}
		if route.Long {
			Extend(c.Response(), wire.LongTimeout)
		}
		return handle(c)
	}, guards...)
}

// checkQuery refuses a query that would otherwise be read as if part of it were not
// there. A dropped filter would list everything, and a dropped dry_run would import.
func checkQuery(c echo.Context, known map[string]bool) error {
	raw := c.Request().URL.RawQuery
	_, takesWait := known["wait"]
	if _, usual := onlyWait(raw); usual && takesWait || raw == "" {
		return nil
	}
	query, err := url.ParseQuery(raw)
	if err != nil {
		return cart.Invalid("the query cannot be read: it must be percent-encoded (write ; as %%3B and %% as %%25), with at most 10,000 parameters")
	}
	for name, values := range query {
		switch repeats, isKnown := known[name]; {
		case !isKnown:
			takes := cmp.Or(strings.Join(slices.Sorted(maps.Keys(known)), ", "), "none")
			return cart.Invalid("%.100q is not a query parameter of this route, which takes %s", name, takes)
		case len(values) > 1 && !repeats:
			return cart.Invalid("%s is given %d times in the query; it takes one value", name, len(values))
		// An empty cursor or prefix does mean "from the start".
		case name != "after" && name != "prefix" && slices.Contains(values, ""):
			return cart.Invalid("%s has no value in the query", name)
		}
	}
	return nil
}
