package drill

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func senderFor(t *testing.T, server *httptest.Server, path string) *Sender {
	t.Helper()
	t.Cleanup(server.Close)
	sender, err := NewSender(server.URL+path, "key", server.Client().Transport.(*http.Transport).TLSClientConfig)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sender.Close)
	return sender
}

func TestAddNamesTheOutcome(t *testing.T) {
	id := cart.RequestID("user", "key")
	queued := `{"id":"` + id + `","status":"is_queuing"}`
	says := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for name, test := range map[string]struct {
		submit, poll http.HandlerFunc
		want         Outcome
	}{
		"at once":        {says(200, `{"id":"a","status":"succeeded"}`), nil, Succeeded},
		"rejected":       {says(200, `{"id":"a","status":"rejected","reason":"sold_out"}`), nil, SoldOut},
		"early":          {says(200, `{"status":"rejected","reason":"sold_out"}`), nil, SoldOutEarly},
		"after a poll":   {says(202, queued), says(200, `{"status":"timed_out"}`), TimedOut},
		"poll refused":   {says(202, queued), says(503, `{"status":503,"code":"overloaded"}`), Unknown},
		"too fast":       {says(429, `{"status":429,"code":"rate_limited"}`), nil, "rate_limited"},
		"overloaded":     {says(503, `{"status":503,"code":"overloaded"}`), nil, "overloaded"},
		"server error":   {says(500, `{"status":500,"code":"internal_error"}`), nil, Unknown},
		"proxy's page":   {says(403, `<html>`), nil, "http_403"},
		"not cartq":      {says(200, `{}`), nil, Unknown},
		"chunked":        {says(200, strings.Repeat(" ", 10_000)+`{"status":"succeeded"}`), nil, Succeeded},
		"endless answer": {says(200, strings.Repeat(" ", maxAnswerBytes)+`{"status":"succeeded"}`), nil, Unknown},
		"hung up":        {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, nil, Unknown},
		"closing": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Connection", "close")
			fmt.Fprint(w, `{"status":"succeeded"}`)
		}, nil, Succeeded},
	} {
		t.Run(name, func(t *testing.T) {
			mux := http.NewServeMux()
			mux.Handle("POST /v1/cart-requests", test.submit)
			if test.poll != nil {
				mux.Handle("GET /v1/cart-requests/"+id, test.poll)
			}
			sender := senderFor(t, httptest.NewServer(mux), "")
			for range 2 { // the second shows what the first left of the connection
				if got := sender.Add(t.Context(), Shopper{SKU: "A"}); got != test.want {
					t.Errorf("got %q, want %q (%v)", got, test.want, sender.Err())
				}
			}
		})
	}
}

func TestEachRequestHasANewUserAndKeyOnOneHTTPSConnection(t *testing.T) {
	const sku = `a "quoted" 靴`
	var (
		seen        sync.Map
		connections atomic.Int32
	)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var basket client.Basket
		if err := json.UnmarshalRead(r.Body, &basket); err != nil || basket.Items[0] != (cart.Item{SKU: sku, Quantity: 1}) {
			t.Errorf("got %+v, %v", basket, err)
		}
		if r.URL.Path != "/shop/v1/cart-requests" || r.Header.Get("Authorization") != "Bearer key" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		for _, name := range []string{basket.UserID, r.Header.Get("Idempotency-Key")} {
			if _, repeated := seen.LoadOrStore(name, true); repeated {
				t.Errorf("%q came twice", name)
			}
		}
		_, _ = io.WriteString(w, `{"status":"succeeded"}`)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.StartTLS()
	sender := senderFor(t, server, "/shop/")
	for range 20 {
		if got := sender.Add(t.Context(), Shopper{SKU: sku}); got != Succeeded {
			t.Fatalf("got %q: %v", got, sender.Err())
		}
	}
	if connections.Load() != 1 {
		t.Errorf("%d connections were opened", connections.Load())
	}

	distrustful, err := NewSender(server.URL, "key", nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := distrustful.Add(t.Context(), Shopper{SKU: sku}); got != Unknown || !strings.Contains(distrustful.Err().Error(), "certificate") {
		t.Errorf("an untrusted certificate gave %q, %v", got, distrustful.Err())
	}
}

func TestNewSenderRefusesBadSettings(t *testing.T) {
	for url, key := range map[string]string{"127.0.0.1:1": "key", "ftp://127.0.0.1": "key", "http://127.0.0.1:1": "two\r\nlines"} {
		if _, err := NewSender(url, key, nil); err == nil {
			t.Errorf("URL %q with key %q was accepted", url, key)
		}
	}
}
