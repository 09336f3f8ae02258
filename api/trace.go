package api

import (
	"context"

	"github.com/labstack/echo/v4"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// traced runs a handler in a span, under the caller's trace if it sent one. With
// tracing off it is the handler itself.
func (s *Server) traced(name string, handle echo.HandlerFunc) echo.HandlerFunc {
	if s.cfg.Tracer == nil {
		return handle
	}
	return func(c echo.Context) error {
		r := c.Request()
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := s.cfg.Tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		c.SetRequest(r.WithContext(ctx))
		if err := handle(c); err != nil {
			c.Error(err) // now, so that the span has the status
		}
		status := c.Response().Status
		span.SetAttributes(attribute.String("http.route", c.Path()), attribute.Int("http.response.status_code", status))
		if status >= 500 {
			span.SetStatus(codes.Error, "")
		}
		return nil
	}
}

// traceParent is what carries a sampled trace through the queue.
func (s *Server) traceParent(ctx context.Context) string {
	if s.cfg.Tracer == nil || !trace.SpanContextFromContext(ctx).IsSampled() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}
