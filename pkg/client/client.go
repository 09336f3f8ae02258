// Package client calls a cartq server. Most storefronts need only [Client.Add],
// [Client.Cart], [Client.CreateOrder] and [Client.SetOrderStatus].
//
// Its import path is cartq/pkg/client. go get cannot fetch a module that is named
// plain cartq, so depend on a checkout:
//
//	go mod edit -require=cartq@v0.0.0 -replace=cartq=../cartq
//	go mod tidy
//
// Calls carry an idempotency key where they need one, and are retried with it.
// A refusal by the server is a [*Problem]. A keyed change that may or may not
// have happened is an [*Undecided]. A PUT or DELETE that failed in any other way
// than a refusal may have happened too, and is safe to repeat.
package client

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cartq/pkg/wire"
)

const (
	// defaultAttempts spans about ten seconds, enough for a server to restart.
	defaultAttempts = 8
	defaultTimeout  = 15 * time.Second
	// idleConnections is far above net/http's two, as each call that waits
	// keeps a connection busy.
	idleConnections = 1024
)

// Config says how to reach a server. Only URL and Key are required.
type Config struct {
	// URL is the server's address, such as http://127.0.0.1:8080.
	URL string
	// Key is a storefront key, or an admin key for the operator's calls.
	Key string
	// Attempts is how often a call is tried: 8 by default, 1 for no retries.
	Attempts int
	// Timeout bounds one attempt, on top of any wait it asks for: 15 s by default.
	Timeout time.Duration
	// Transport replaces the default connection pool.
	Transport http.RoundTripper
	// Alone picks, by their context, the calls of Add that must not share a batch.
	// A batch reaches Transport with no caller's context, so pick those whose values
	// Transport needs, such as a sampled trace.
	Alone func(context.Context) bool
}

// Client is safe for concurrent use. Share one, as it pools connections.
type Client struct {
	url            string
	authorization  string
	attempts       int
	timeout        time.Duration
	http           *http.Client
	alone          func(context.Context) bool
	submits, polls *batcher
}

// New checks the configuration. It does not connect.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.URL)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" || strings.ContainsAny(config.URL, "?#") {
		return nil, fmt.Errorf("the server's URL must look like http://127.0.0.1:8080, not %q", config.URL)
	}
	transport := config.Transport
	if transport == nil {
		transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: idleConnections,
			IdleConnTimeout:     45 * time.Second, // under the server's and a load balancer's
		}
	}
	c := &Client{
		alone:         config.Alone,
		url:           strings.TrimRight(config.URL, "/"),
		authorization: "Bearer " + strings.TrimSpace(config.Key),
		attempts:      cmp.Or(config.Attempts, defaultAttempts),
		timeout:       cmp.Or(config.Timeout, defaultTimeout),
		http: &http.Client{
			Transport: transport,
			// Following a redirect would turn a POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	c.submits, c.polls = newBatcher(c, wire.SubmitCartRequests, "requests"), newBatcher(c, wire.GetCartRequests, "ids")
	return c, nil
}

// Close drops the idle connections. The client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Ready asks once whether the server and what it depends on are up.
func (c *Client) Ready(ctx context.Context) error {
	return c.do(ctx, to(&wire.Route{Method: http.MethodGet, Path: "/readyz"}).noRetry(), nil)
}

// An Option changes one call that takes an idempotency key.
type Option func(*call)

// WithKey sets the idempotency key in place of a random one. Derive it from the
// shopper's action, such as a form's token, and a double click acts once.
func WithKey(key string) Option { return func(c *call) { c.key = key } }

// Resume repeats a call that ended as an [*Undecided], given its Key, and so
// learns what became of it.
func Resume(key string) Option {
	return func(c *call) { c.key, c.mayHaveArrived = key, true }
}
