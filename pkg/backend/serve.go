package backend

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Serve wraps the backend's handler with what a Client expects of it: the answer can
// name reopened SKUs, and the caller's trace goes on. tracer is nil when tracing is off.
func Serve(next http.Handler, tracer trace.Tracer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := context.WithValue(r.Context(), answerHeaderKey{}, w.Header())
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.Header))
		// A call that is in no trace starts none, as most such calls only ask for room.
		if tracer != nil && trace.SpanContextFromContext(ctx).IsValid() {
			var span trace.Span
			ctx, span = tracer.Start(ctx, "inventory", trace.WithSpanKind(trace.SpanKindServer))
			defer span.End()
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
