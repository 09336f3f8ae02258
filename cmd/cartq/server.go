package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"cartq/pkg/web"
)

const maxMetricsConnections = 100

// serverFlags are those of every role.
type serverFlags struct {
	Listen        string `default:"127.0.0.1:${port}" help:"Where to answer."`
	TLSCert       string `and:"tls" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate."`
	TLSKey        string `and:"tls" placeholder:"FILE" help:"The certificate's private key."`
	MetricsListen string `placeholder:"ADDRESS" help:"Where to serve /metrics and /debug/pprof. They need no key, so keep this address private. Off by default."`
}

// server is one role's process: its listeners, its metrics and its background work.
type server struct {
	log      *slog.Logger
	metrics  *prometheus.Registry
	tracing  tracing
	tls      *tls.Config
	listener net.Listener
	private  net.Listener // nil without --metrics-listen
	// waitingCalls is how many calls may wait for a result, each on a connection.
	waitingCalls int
	// draining counts what has work to finish after a stop: the HTTP server, and any worker.
	draining sync.WaitGroup
}

// listen binds the addresses first, so that a taken port fails before anything
// else has started.
func (f *serverFlags) listen(ctx context.Context, role string, log *slog.Logger) (_ *server, err error) {
	s := &server{log: log, metrics: prometheus.NewRegistry()}
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if f.TLSCert != "" || f.TLSKey != "" {
		certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		s.tls = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	if s.tracing, err = startTracing(ctx, role, log); err != nil {
		return nil, err
	}
	var config net.ListenConfig
	if s.listener, err = config.Listen(ctx, "tcp", f.Listen); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if f.MetricsListen != "" {
		if s.private, err = config.Listen(ctx, "tcp", f.MetricsListen); err != nil {
			return nil, errors.Join(fmt.Errorf("--metrics-listen: %w", err), s.listener.Close())
		}
	}
	return s, nil
}

// run serves handler beside the tasks until ctx ends or one of them fails, and
// returns when all have stopped.
func (s *server) run(ctx context.Context, handler http.Handler, tasks ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	s.log.Info("listening", "address", s.listener.Addr().String(), "version", version)
	listener := web.NewListener(s.listener, web.MaxConnections+s.waitingCalls)
	serve := s.drains(func(ctx context.Context) error { return web.Serve(ctx, listener, s.tls, handler, s.log) })
	group.Go(func() error { return serve(ctx) })
	if s.private != nil {
		s.log.Info("serving metrics", "address", s.private.Addr().String())
		group.Go(func() error {
			return web.Serve(ctx, web.NewListener(s.private, maxMetricsConnections), nil, s.privateRoutes(), s.log)
		})
	}
	for _, task := range tasks {
		group.Go(func() error {
			if err := task(ctx); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	err := group.Wait()
	s.tracing.flush()
	s.log.Info("stopped")
	return err
}

// drains counts a task, which must then be run, in s.draining.
func (s *server) drains(task func(context.Context) error) func(context.Context) error {
	s.draining.Add(1)
	return func(ctx context.Context) error {
		defer s.draining.Done()
		return task(ctx)
	}
}

func (s *server) privateRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))
	// Not /debug/pprof/cmdline: keys may have been given as flags.
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}
