package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// traceFlushTimeout is how long a collector that is down can delay a stop.
const traceFlushTimeout = 2 * time.Second

// tracing exports a role's spans. The zero value is off.
type tracing struct {
	tracer   trace.Tracer // nil when off
	provider *sdktrace.TracerProvider
}

// startTracing is configured by OpenTelemetry's own variables, and is off unless
// they name an endpoint.
func startTracing(ctx context.Context, role string, log *slog.Logger) (tracing, error) {
	endpoint := otlpSetting("ENDPOINT")
	if endpoint == "" {
		return tracing{}, nil
	}
	// Given either of these mistakes, the exporter would start and lose every span.
	if to, err := url.Parse(endpoint); err != nil || to.Host == "" || to.Scheme != "http" && to.Scheme != "https" {
		return tracing{}, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318")
	}
	if protocol := otlpSetting("PROTOCOL"); protocol != "" && protocol != "http/protobuf" {
		return tracing{}, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, not %q", protocol)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing failed", "error", err) }))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "cartq-"+role), attribute.String("service.version", version)),
		resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		return tracing{}, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return tracing{}, fmt.Errorf("starting the trace exporter: %w", err)
	}
	// The batcher's queue is bounded, and drops spans rather than hold up a request.
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	log.Info("exporting traces")
	return tracing{tracer: provider.Tracer("cartq"), provider: provider}, nil
}

// flush sends the spans that are still waiting, and ends the export.
func (t tracing) flush() {
	if t.provider == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), traceFlushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

// otlpSetting reads an exporter variable, whose form for traces comes first.
func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}
