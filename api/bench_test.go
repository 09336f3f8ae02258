package api_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// discard is a response writer that keeps only the status.
type discard struct {
	header http.Header
	status int
}

func (d *discard) Header() http.Header         { return d.header }
func (d *discard) Write(p []byte) (int, error) { return len(p), nil }
func (d *discard) WriteHeader(status int)      { d.status = status }

// BenchmarkSubmit is the path of a request without the network: 256 callers, a
// new shopper each time, one SKU.
func BenchmarkSubmit(b *testing.B) {
	for name, units := range map[string]int{"in stock": 1e9, "sold out": 0} {
		b.Run(name, func(b *testing.B) {
			s := openShop(b)
			s.stock("shoe", units)
			var users atomic.Int64
			b.SetParallelism(max(1, 256/runtime.GOMAXPROCS(0)))
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				w := &discard{header: http.Header{}}
				r := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/v1/cart-requests?wait=30s", nil)
				r.Header.Set("Authorization", "Bearer "+storefrontKey)
				r.Header.Set("Idempotency-Key", "k")
				for pb.Next() {
					user := strconv.FormatInt(users.Add(1), 10)
					r.Body = io.NopCloser(strings.NewReader(`{"user_id":"` + user + `","items":[{"sku":"shoe","quantity":1}]}`))
					if s.server.Handler().ServeHTTP(w, r); w.status != http.StatusOK {
						b.Errorf("status %d", w.status)
						return
					}
				}
			})
		})
	}
}

// BenchmarkAdd is the path through the Go client's batches, with 1,024 callers. The
// CPU time, of client and server together, is steadier than the clock on a busy machine.
func BenchmarkAdd(b *testing.B) {
	cpuTime := func() int64 {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	for name, units := range map[string]int{"in stock": 1e9, "sold out": 0} {
		b.Run(name, func(b *testing.B) {
			s := openShop(b)
			s.stock("shoe", units)
			cartq, err := client.New(client.Config{URL: s.url, Key: storefrontKey})
			must(b, err)
			b.SetParallelism(max(1, 1024/runtime.GOMAXPROCS(0)))
			b.ReportAllocs()
			b.ResetTimer()
			before := cpuTime()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if _, err := cartq.Add(b.Context(), client.Basket{UserID: drill.RandomName(), Items: []client.Item{{SKU: "shoe", Quantity: 1}}}); err != nil {
						b.Error(err)
						return
					}
				}
			})
			b.ReportMetric(float64(cpuTime()-before)/float64(b.N), "cpu-ns/op")
		})
	}
}
