package backend

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// proxyTimeout outlasts a wait on the event feed.
const proxyTimeout = web.MaxWait + 10*time.Second

// Proxy passes calls to the backend under the backend key. Whoever mounts it
// must have checked the caller's own key and route.
func (c *Client) Proxy(log *slog.Logger) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: c.transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawPath = strictlyEscaped(r.In.URL.RawPath)
			r.SetURL(c.base)
			r.Out.Header.Del("Cookie")
			c.authorize(r.Out)
		},
		ModifyResponse: c.inspect,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if !errors.Is(r.Context().Err(), context.Canceled) {
				log.Error("the backend did not answer", "error", err)
			}
			web.WriteProblem(w, unavailable())
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		timeout := proxyTimeout
		if slices.ContainsFunc(wire.Routes, func(route *wire.Route) bool { return route.Long && route.Path == r.URL.Path }) {
			timeout = wire.LongTimeout
		}
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		proxy.ServeHTTP(w, r.WithContext(ctx))
	})
}

// strictlyEscaped escapes what a client left raw, such as "|". Otherwise net/url
// would drop the raw path, and a %2F inside a name would become a separator.
func strictlyEscaped(rawPath string) string {
	segments := strings.Split(rawPath, "/")
	for i, segment := range segments {
		// The server has already refused a path with a bad escape.
		name, _ := url.PathUnescape(segment)
		segments[i] = url.PathEscape(name)
	}
	return strings.Join(segments, "/")
}
