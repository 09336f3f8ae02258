// Package backend reaches the inventory backend over HTTP.
package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"go.opentelemetry.io/otel/propagation"

	"cartq/pkg/cart"
)

const (
	// callTimeout covers the backend's wait for a slot and one transaction.
	callTimeout = 15 * time.Second
	// stateTimeout is short, as a worker asks before each batch.
	stateTimeout = 2 * time.Second
	dialTimeout  = 2 * time.Second
	// idleTimeout is under the backend's, so that it is this end that closes.
	idleTimeout     = 30 * time.Second
	idleConnections = 256
	maxAnswerBytes  = 8 << 20
)

// Client is a cart.Backend at a URL. It makes one attempt a call: the worker and
// the storefront are the ones who retry.
type Client struct {
	// Reopen, if set before the first call, is told the SKUs that a call may have
	// put back on sale. Nil stands for all of them.
	Reopen func(skus []string)

	base      *url.URL
	key       string
	transport *http.Transport
}

// New returns a client for the backend at baseURL.
func New(baseURL, key string) (*Client, error) {
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the backend's URL is not of the form http://host:port")
	}
	return &Client{base: base, key: key, transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     idleTimeout,
	}}, nil
}

// Reserve implements cart.Backend.
func (c *Client) Reserve(ctx context.Context, lane cart.Lane, requests []cart.Request) ([]cart.Outcome, error) {
	record, err := cart.EncodeRecord(requests)
	if err != nil {
		return nil, err
	}
	return c.decide(ctx, "reserve/"+string(lane), record, len(requests))
}

// Settle implements cart.Backend.
func (c *Client) Settle(ctx context.Context, overdue []cart.Acceptance) ([]cart.Outcome, error) {
	return c.decide(ctx, "settle", overdue, len(overdue))
}

func (c *Client) decide(ctx context.Context, path string, body any, requests int) ([]cart.Outcome, error) {
	outcomes, err := post[[]cart.Outcome](ctx, c, path, body, callTimeout)
	if err == nil && len(outcomes) != requests {
		return nil, fmt.Errorf("the backend gave %d outcomes for %d requests", len(outcomes), requests)
	}
	return outcomes, err
}

// State implements cart.Backend.
func (c *Client) State(ctx context.Context, skus []string) (cart.BackendState, error) {
	return post[cart.BackendState](ctx, c, "state", skus, stateTimeout)
}

// Lower implements cart.Backend.
func (c *Client) Lower(ctx context.Context, change cart.LineChange) (cart.Lowered, error) {
	return post[cart.Lowered](ctx, c, "lower", change, callTimeout)
}

// post sends a []byte as it is, and any other body as JSON.
func post[Answer any](ctx context.Context, c *Client, path string, body any, timeout time.Duration) (answer Answer, err error) {
	data, encoded := body.([]byte)
	if !encoded {
		if data, err = json.Marshal(body); err != nil {
			return answer, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath("internal/v1", path).String(), bytes.NewReader(data))
	if err != nil {
		return answer, err
	}
	c.authorize(request)
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return answer, fmt.Errorf("%w: %w", unavailable(), err)
	}
	defer func() { _ = response.Body.Close() }()
	if err := c.inspect(response); err != nil {
		return answer, fmt.Errorf("%w: %w", unavailable(), err)
	}
	reader := io.LimitReader(response.Body, maxAnswerBytes)
	if response.StatusCode == http.StatusOK {
		err := json.UnmarshalRead(reader, &answer)
		return answer, err
	}
	problem := &cart.Problem{}
	if json.UnmarshalRead(reader, problem) != nil || problem.Code == "" {
		return answer, fmt.Errorf("the backend's URL answered %s, and not as cartq does", response.Status)
	}
	if problem.Status == http.StatusServiceUnavailable {
		problem.RetryAfter = time.Second
	}
	return answer, problem
}

func unavailable() *cart.Problem {
	return cart.Refuse(http.StatusBadGateway, "backend_unavailable",
		"the inventory did not answer; the call may or may not have taken effect, so retry it with the same Idempotency-Key")
}

func (c *Client) authorize(request *http.Request) {
	request.Header.Set("Authorization", "Bearer "+c.key)
}

// inspect sees every answer first. It keeps a wrong backend key from reaching a
// storefront as a 401 about its own.
func (c *Client) inspect(response *http.Response) error {
	c.takeReopened(response.Header)
	if response.StatusCode == http.StatusUnauthorized {
		return errors.New("the backend refused this role's CARTQ_BACKEND_KEY")
	}
	return nil
}
