// Package proxy stands between cartq's roles and what they call, and makes the
// emulators misbehave in the ways that the real services do.
package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"cartq/localstack"
)

// Service is what a call is for.
type Service string

// The services.
const (
	DynamoDB Service = "DynamoDB"
	Kinesis  Service = "Kinesis"
	Backend  Service = "backend"
	CQL      Service = "CQL"
)

// Call is one HTTP request, or one CQL statement, on its way.
type Call struct {
	Caller  string
	Service Service
	// Op is AWS's name for the operation, or the backend's for an internal call.
	Op   string
	Body []byte

	method, uri string
	header      http.Header
}

// Reply is the answer to a Call. The zero value drops the connection.
type Reply struct {
	Status int
	Body   []byte
	header http.Header
}

// Next passes a call on, through the remaining rules to its service.
type Next func(Call) Reply

// Rule answers a call, usually by way of next.
type Rule func(call Call, next Next) Reply

// Proxy applies its rules to the calls of all its listeners.
type Proxy struct {
	client     *http.Client
	statements statements

	mu           sync.Mutex // guards the fields below
	rules        []*Rule    // replaced, never changed in place
	listeners    []*httptest.Server
	cqlListeners []net.Listener
}

// New returns a proxy with no rule and no listener.
func New() *Proxy {
	return &Proxy{client: &http.Client{
		Timeout:   time.Minute,
		Transport: &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true},
	}}
}

// Add puts a rule in force until remove is called. A later rule sees a call first.
func (p *Proxy) Add(rule Rule) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append([]*Rule{&rule}, p.rules...)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rules = slices.DeleteFunc(slices.Clone(p.rules), func(r *Rule) bool { return r == &rule })
	}
}

// AWS returns endpoints for one caller that lead to the given ones.
func (p *Proxy) AWS(caller string, to localstack.Endpoints) localstack.Endpoints {
	return localstack.Endpoints{DynamoDB: p.Listen(caller, DynamoDB, to.DynamoDB), Kinesis: p.Listen(caller, Kinesis, to.Kinesis)}
}

// connection is the context key of a connection's target, as an *atomic.Int64.
type connection struct{}

// Listen returns a loopback URL for one caller of a service. Like a Kubernetes Service,
// it gives each connection the next target in turn, passing over those that are down.
func (p *Proxy) Listen(caller string, service Service, targets ...string) string {
	listener := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := r.Context().Value(connection{}).(*atomic.Int64)
		forward := func(call Call) (reply Reply) {
			for range targets {
				var err error
				if reply, err = p.send(targets[int(target.Load())%len(targets)], call); !errors.Is(err, syscall.ECONNREFUSED) {
					break
				}
				target.Add(1)
			}
			return reply
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		call := Call{Caller: caller, Service: service, Body: body, method: r.Method, uri: r.RequestURI, header: r.Header}
		if _, op, isAWS := strings.Cut(r.Header.Get("X-Amz-Target"), "."); isAWS {
			call.Op = op
		} else if op, internal := strings.CutPrefix(r.URL.Path, "/internal/v1/"); internal {
			call.Op, _, _ = strings.Cut(op, "/")
		}
		p.through(forward)(call).write(w)
	}))
	var turn atomic.Int64
	listener.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		target := new(atomic.Int64)
		target.Store(turn.Add(1))
		return context.WithValue(ctx, connection{}, target)
	}
	listener.Start()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners = append(p.listeners, listener)
	return listener.URL
}

// Close closes the listeners and waits for the calls in flight.
func (p *Proxy) Close() {
	p.mu.Lock()
	listeners := p.listeners
	for _, listener := range p.cqlListeners {
		_ = listener.Close() // its connections end with their callers
	}
	p.mu.Unlock()
	for _, listener := range listeners {
		listener.Close()
	}
	p.client.CloseIdleConnections()
}

func (p *Proxy) through(next Next) Next {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, rule := range slices.Backward(p.rules) {
		inner := next
		next = func(call Call) Reply { return (*rule)(call, inner) }
	}
	return next
}

// send does not depend on the caller's connection: as on a real network, a call
// is applied even if its caller has died since.
func (p *Proxy) send(target string, call Call) (Reply, error) {
	request, err := http.NewRequestWithContext(context.Background(), call.method, target+call.uri, bytes.NewReader(call.Body))
	if err != nil {
		return Reply{}, err
	}
	request.Header = call.header
	response, err := p.client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{}, err
	}
	if response.Close { // net/http has taken the header out
		response.Header.Set("Connection", "close")
	}
	return Reply{Status: response.StatusCode, Body: body, header: response.Header}, nil
}

func (r Reply) write(w http.ResponseWriter) {
	if r.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), r.header)
	// A rule may have changed the body.
	w.Header().Del("Content-Length")
	w.Header().Del("X-Amz-Crc32")
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body) // the caller may be dead
}
