package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
)

// limited is a server whose key is "right". A call to /wait runs until release is closed.
type limited struct {
	*testing.T
	listener         *Listener
	running, release chan struct{}
}

func serveLimited(t *testing.T, maxConnections int) limited {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := limited{t, NewListener(tcp, maxConnections), make(chan struct{}), make(chan struct{})}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if Bearer(r) != "right" {
			_, _ = io.Copy(io.Discard, r.Body) // as signing in does
			WriteProblem(w, WrongKey(r, Bearer(r), BearerAdvice))
			return
		}
		if Authorized(r); r.URL.Path == "/wait" {
			s.running <- struct{}{}
			<-s.release
		}
	})
	stopped := make(chan error)
	go func() { stopped <- Serve(t.Context(), s.listener, nil, handler, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() { <-stopped })
	return s
}

func call(target, key string) string {
	return fmt.Sprintf("GET %s HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer %s\r\n\r\n", target, key)
}

func (s limited) send(text string) net.Conn {
	conn, err := net.Dial("tcp", s.listener.Addr().String())
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(conn, text) // the server may close it meanwhile
	return conn
}

func (s limited) expect(conn net.Conn, status int) {
	s.Helper()
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		s.Fatalf("no answer, want %d: %v", status, err)
	}
	if _ = answer.Body.Close(); answer.StatusCode != status {
		s.Fatalf("got %s, want %d", answer.Status, status)
	}
}

// expectOpen fails before the server's own timeouts could have closed any connection.
func (s limited) expectOpen(atMost int) {
	s.Helper()
	for deadline := time.Now().Add(headerTimeout / 2); ; time.Sleep(10 * time.Millisecond) {
		s.listener.mu.Lock()
		open := len(s.listener.open)
		s.listener.mu.Unlock()
		if open <= atMost {
			return
		} else if time.Now().After(deadline) {
			s.Fatalf("%d connections are open, want at most %d", open, atMost)
		}
	}
}

func TestWaitingConnectionsMakeRoomAndRunningCallsStay(t *testing.T) {
	for name, text := range map[string]string{
		"silent":          "",
		"half a URL":      "GET /v1/avail",
		"half a body":     "POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: 9\r\n\r\n{",
		"idle after call": call("/", "right"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const limit = 10
			s := serveLimited(t, limit)
			poll := s.send(call("/wait", "right"))
			<-s.running
			for range limit + 3 {
				s.send(text)
			}
			s.expect(s.send(call("/", "right")), http.StatusOK)
			s.expectOpen(limit)
			close(s.release)
			s.expect(poll, http.StatusOK)
		})
	}
}

func TestUnfinishedCallsShareABoundThatTheLongestRealOneFits(t *testing.T) {
	longest := call("/v1/availability?"+strings.Repeat("sku="+strings.Repeat("%FF", cart.MaxNameBytes)+"&", cart.MaxItems), "right")
	for name, text := range map[string]string{
		"a URL":        "GET /" + strings.Repeat("a", 390<<10),
		"a body":       "POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: 999999\r\n\r\n" + strings.Repeat("a", 390<<10),
		"many headers": "GET / HTTP/1.1\r\n" + strings.Repeat("a:\r\n", 4000),
	} {
		t.Run(name, func(t *testing.T) {
			s := serveLimited(t, MaxConnections)
			known := s.send(call("/", "right"))
			s.expect(known, http.StatusOK)
			_, _ = io.WriteString(known, longest[:100<<10])
			for range 80 {
				s.send(text)
			}
			s.expectOpen(45)
			_, _ = io.WriteString(known, longest[100<<10:])
			s.expect(known, http.StatusOK)
			s.expect(s.send(longest), http.StatusOK)
		})
	}
}

func TestATooLongURLIsRefused(t *testing.T) {
	s := serveLimited(t, MaxConnections)
	s.expect(s.send(call("/"+strings.Repeat("a", 410<<10), "right")), http.StatusRequestHeaderFieldsTooLarge)
}

func TestStrangersMakeRoomWithoutClosingAnIdleCaller(t *testing.T) {
	s := serveLimited(t, MaxConnections)
	caller := s.send(call("/", "right"))
	s.expect(caller, http.StatusOK)
	stranger := s.send(call("/", ""))
	s.expect(stranger, http.StatusUnauthorized)
	s.listener.mu.Lock()
	s.listener.strangers += maxStrangers - 1 // to spare the test as many sockets
	s.listener.mu.Unlock()

	s.expect(s.send(call("/", "right")), http.StatusOK)
	if _, err := io.ReadAll(stranger); err != nil {
		t.Errorf("the stranger's connection was not closed: %v", err)
	}
	_, _ = io.WriteString(caller, call("/", "right"))
	s.expect(caller, http.StatusOK)
}

func TestACallOverHTTP2IsKnownToItsConnection(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { Authorized(r) }))
	listener := NewListener(server.Listener, MaxConnections)
	server.Listener, server.EnableHTTP2 = listener, true
	followConnections(server.Config)
	server.StartTLS()
	defer server.Close()
	request, _ := http.NewRequestWithContext(context.Background(), http.MethodGet, server.URL, nil)
	answer, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = answer.Body.Close()
	listener.mu.Lock()
	defer listener.mu.Unlock()
	if answer.ProtoMajor != 2 || len(listener.open) != 1 || listener.strangers != 0 || listener.unfinishedBytes != 0 {
		t.Errorf("%s left %d open, %d strangers and %d bytes", answer.Proto, len(listener.open), listener.strangers, listener.unfinishedBytes)
	}
}
