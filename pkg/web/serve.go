package web

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
)

const (
	headerTimeout = 10 * time.Second
	// callTimeout bounds reading a call and writing its answer. It must outlast
	// MaxWait; imports and exports extend it for themselves.
	callTimeout = MaxWait + 15*time.Second
	// idleTimeout outlasts the 60 s of common load balancers, so that they close
	// an idle connection first and never send a call down a closing one.
	idleTimeout = 75 * time.Second
	// maxHeaderBytes fits /v1/availability with 1,000 of the longest SKUs, percent-encoded.
	maxHeaderBytes = 400 << 10
	// DrainTimeout is how long calls in flight get to finish on a stop.
	DrainTimeout = 15 * time.Second
	readyTimeout = 2 * time.Second
)

// Serve answers on listener until ctx ends, then lets the calls in flight finish.
// With a nil tlsConfig it serves plain HTTP.
func Serve(ctx context.Context, listener *Listener, tlsConfig *tls.Config, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         tlsConfig,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       callTimeout,
		WriteTimeout:      callTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	followConnections(server)
	failed := make(chan error, 1)
	go func() {
		if tlsConfig == nil {
			failed <- server.Serve(listener)
		} else {
			failed <- server.ServeTLS(listener, "", "")
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), DrainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		log.Warn("calls were still in flight after the drain; closing their connections")
		return server.Close()
	}
	return nil
}

// Extend gives one long call, such as an import, more time than others get.
func Extend(w http.ResponseWriter, by time.Duration) {
	controller, deadline := http.NewResponseController(w), time.Now().Add(by)
	// These fail only where there is no deadline to extend.
	_ = controller.SetReadDeadline(deadline)
	_ = controller.SetWriteDeadline(deadline)
}

// Health adds /healthz, which says that the process is up, and /readyz, which
// asks ready. They need no key, so ready's error is shown only if it is a
// *cart.Problem of status 503.
func Health(e *echo.Echo, ready func(context.Context) error) {
	ok := func(c echo.Context) error { return JSON(c, http.StatusOK, map[string]string{"status": "ok"}) }
	probes := []string{http.MethodGet, http.MethodHead}
	e.Match(probes, "/healthz", ok)
	e.Match(probes, "/readyz", func(c echo.Context) error {
		ctx, cancel := context.WithTimeout(c.Request().Context(), readyTimeout)
		defer cancel()
		err := ready(ctx)
		if err == nil {
			return ok(c)
		}
		if problem, shown := errors.AsType[*cart.Problem](err); shown && problem.Status == http.StatusServiceUnavailable {
			return problem
		}
		return cart.NotReady("something that this role depends on is not answering; see its log")
	})
}
