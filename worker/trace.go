package worker

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"cartq/pkg/cart"
)

// startSpans continues the trace of each request in a chunk that has one. A call
// has only one parent, so the returned context carries the first of the spans.
func (j *job) startSpans(ctx context.Context, chunk []cart.Request) (context.Context, func([]cart.Outcome, error)) {
	if j.cfg.Tracer == nil {
		return ctx, func([]cart.Outcome, error) {}
	}
	spans, callCtx := map[int]trace.Span{}, ctx
	for i := range chunk {
		if chunk[i].Trace == "" {
			continue
		}
		parent := propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": chunk[i].Trace})
		traced, span := j.cfg.Tracer.Start(parent, "decide", trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(
			attribute.String("cartq.request_id", chunk[i].ID),
			attribute.String("cartq.lane", string(j.lane)),
			attribute.String("cartq.shard", j.shard),
			attribute.Int("cartq.batch_requests", len(chunk)),
		))
		if spans[i] = span; len(spans) == 1 {
			callCtx = traced
		}
	}
	return callCtx, func(outcomes []cart.Outcome, err error) {
		for i, span := range spans {
			if err != nil {
				span.SetStatus(codes.Error, "the backend did not decide")
			} else if reason := outcomes[i].Reason; reason != "" {
				span.SetAttributes(attribute.String("cartq.reason", string(reason)))
			}
			span.End()
		}
	}
}
