package main

import (
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
)

const callerTrace, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"

// tracedCaller sends its calls as part of callerTrace.
type tracedCaller struct{}

func (tracedCaller) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Traceparent", "00-"+callerTrace+"-"+callerSpan+"-01")
	return http.DefaultTransport.RoundTrip(r)
}

// collector receives OTLP over HTTP, and keeps the latest span of each service and name.
type collector struct {
	url   string
	mu    sync.Mutex
	spans map[[2]string]*tracepb.Span
}

func startCollector(t *testing.T) *collector {
	c := &collector{spans: map[[2]string]*tracepb.Span{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export tracepb.TracesData // the same on the wire as an export request
		body, err := io.ReadAll(r.Body)
		if err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &export) != nil {
			t.Errorf("the collector cannot read a call to %s", r.URL.Path)
		}
		for _, batch := range export.ResourceSpans {
			c.keep(batch)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *collector) keep(batch *tracepb.ResourceSpans) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var service string
	for _, attribute := range batch.Resource.Attributes {
		if attribute.Key == "service.name" {
			service = attribute.Value.GetStringValue()
		}
	}
	for _, scope := range batch.ScopeSpans {
		for _, span := range scope.Spans {
			c.spans[[2]string{service, span.Name}] = span
		}
	}
}

// child returns a span, which must be in callerTrace and under parent.
func (c *collector) child(t *testing.T, service, name, parent string) *tracepb.Span {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	span := c.spans[[2]string{service, name}]
	if hex.EncodeToString(span.GetTraceId()) != callerTrace || hex.EncodeToString(span.GetParentSpanId()) != parent {
		t.Fatalf("%s has no span %q in the caller's trace under %s; the collector has %v", service, name, parent, c.spans)
	}
	return span
}

// addTraced reserves one unit within callerTrace, and returns the request's ID.
func addTraced(t *testing.T, url, adminKey string) string {
	t.Helper()
	shop, err := client.New(client.Config{URL: url, Key: adminKey, Transport: tracedCaller{}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := shop.Import(t.Context(), strings.NewReader("sku,name,unit_price,on_hand\nMUG,Mug,9.50,1\n"), client.ImportOptions{}); err != nil {
		t.Fatal(err)
	}
	result, err := shop.Add(t.Context(), client.Basket{UserID: "ann", Items: []client.Item{{SKU: "MUG", Quantity: 1}}})
	if err != nil || result.Status != cart.Succeeded {
		t.Fatalf("adding to the cart: %+v, %v", result, err)
	}
	return result.ID
}

func TestOneTraceFollowsARequestThroughTheStream(t *testing.T) {
	collector := startCollector(t)
	// With an hour between batches, only the flush on stop can deliver the spans.
	env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.url, "OTEL_BSP_SCHEDULE_DELAY=3600000"}
	roles, err := localstack.StartRoles(t.Context(), localstack.RolesOptions{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	stop := sync.OnceValue(roles.Stop)
	t.Cleanup(func() { _ = stop() })
	id := addTraced(t, roles.URL, roles.AdminKey)
	if err := stop(); err != nil {
		t.Fatal(err)
	}

	submit := collector.child(t, "cartq-api", "submit", callerSpan)
	decide := collector.child(t, "cartq-worker", "decide", hex.EncodeToString(submit.SpanId))
	collector.child(t, "cartq-storedproc", "inventory", hex.EncodeToString(decide.SpanId))
	if !strings.Contains(decide.String(), id) {
		t.Errorf("the worker's span does not name request %s: %v", id, decide)
	}
}

func TestServeTracesARequest(t *testing.T) {
	collector := startCollector(t)
	env := []string{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + collector.url + "/v1/traces", "OTEL_SERVICE_NAME=checkout"}
	serve, err := localstack.StartServe(t.Context(), localstack.ServeOptions{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	stop := sync.OnceValue(serve.Stop)
	t.Cleanup(func() { _ = stop() })
	addTraced(t, serve.URL, serve.AdminKey)
	if err := stop(); err != nil {
		t.Fatal(err)
	}

	submit := collector.child(t, "checkout", "submit", callerSpan)
	collector.child(t, "checkout", "decide", hex.EncodeToString(submit.SpanId))
}

func TestTracingStaysOffWithoutAUsableEndpoint(t *testing.T) {
	for _, test := range []struct{ name, endpoint, protocol, wantError string }{
		{"no endpoint", "", "grpc", ""},
		{"no scheme", "127.0.0.1:4318", "", "ENDPOINT"},
		{"gRPC", "http://127.0.0.1:4317", "grpc", "PROTOCOL"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
			t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "")
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", test.endpoint)
			t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", test.protocol)
			got, err := startTracing(t.Context(), "api", slog.New(slog.DiscardHandler))
			if got.tracer != nil {
				t.Error("tracing is on")
			}
			if (err != nil) != (test.wantError != "") || err != nil && !strings.Contains(err.Error(), test.wantError) {
				t.Errorf("got error %v, want one about %q", err, test.wantError)
			}
		})
	}
}
