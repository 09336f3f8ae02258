package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// call is one API call, over all its attempts.
type call struct {
	route  *wire.Route
	names  []string // fill in the route's path, in order
	query  url.Values
	header http.Header
	// body is sent as JSON. stream is sent as it is, so its call cannot be retried.
	body   any
	stream io.Reader
	// wait is sent as ?wait=, and lengthens the deadline.
	wait time.Duration
	once bool
	key  string

	// mayHaveArrived is set once an attempt got no answer and so may have taken effect.
	mayHaveArrived bool
	// askAgainAt is when a poll may follow this call's answer.
	askAgainAt time.Time
}

// wholeCatalogTime is how long a call that goes through every product may take.
const wholeCatalogTime = 30 * time.Minute

// to starts a call of a route.
func to(route *wire.Route, names ...string) *call { return &call{route: route, names: names} }

func (c *call) path() string {
	segments, names := strings.Split(c.route.Path, "/"), c.names
	for i := range segments {
		if strings.HasPrefix(segments[i], ":") {
			segments[i], names = segment(names[0]), names[1:]
		}
	}
	return strings.Join(segments, "/")
}

func (c *call) with(body any) *call {
	c.body = body
	return c
}

// keyed gives a POST or PATCH the idempotency key that makes it safe to repeat.
func (c *call) keyed(options []Option) *call {
	for _, option := range options {
		option(c)
	}
	if c.key == "" {
		c.key = rand.Text()
	}
	return c
}

// where sets the query from pairs of names and values, and leaves out the empty values.
func (c *call) where(pairs ...string) *call {
	c.query = url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			c.query.Set(pairs[i], pairs[i+1])
		}
	}
	return c
}

// waiting asks the server to hold the call for at most wait.
func (c *call) waiting(wait time.Duration) *call {
	c.wait = wait
	return c
}

// noRetry sends the call only once.
func (c *call) noRetry() *call {
	c.once = true
	return c
}

// segment escapes a SKU, user ID or the like as one segment of a path.
func segment(name string) string {
	if name == "." || name == ".." { // a proxy would resolve these if they were not escaped
		return strings.Repeat("%2E", len(name))
	}
	return url.PathEscape(name)
}

// fetch makes a call and decodes its answer.
func fetch[T any](ctx context.Context, c *Client, call *call) (T, error) {
	var answer T
	err := c.do(ctx, call, decodeInto(&answer))
	return answer, err
}

func decodeInto[T any](answer *T) func(io.Reader) error {
	return func(body io.Reader) error {
		*answer = *new(T) // an earlier attempt may have filled part of it
		return json.UnmarshalRead(body, answer)
	}
}

func (c *Client) newRequest(ctx context.Context, call *call) (*http.Request, error) {
	path := call.path()
	if strings.Contains(path+"/", "//") {
		return nil, cart.Invalid("a SKU, ID or source cannot be empty")
	}
	values := url.Values{}
	maps.Copy(values, call.query)
	if call.wait > 0 {
		values.Set("wait", call.wait.String())
	}
	target := c.url + path
	if len(values) > 0 {
		target += "?" + values.Encode()
	}
	header, body := http.Header{"Authorization": {c.authorization}}, call.stream
	maps.Copy(header, call.header)
	if call.body != nil {
		data, err := json.Marshal(call.body)
		if err != nil {
			return nil, cart.Invalid("the call cannot be written as JSON: %v", err)
		}
		body = bytes.NewReader(data)
		header.Set("Content-Type", "application/json")
	}
	if call.key != "" {
		if err := cart.CheckText("the idempotency key", call.key, cart.MaxKeyBytes); err != nil {
			return nil, err
		}
		header.Set("Idempotency-Key", call.key)
		if call.mayHaveArrived {
			header.Set("Idempotency-Retry", "true")
		}
	}
	request, err := http.NewRequestWithContext(ctx, call.route.Method, target, body)
	if err != nil {
		return nil, cart.Invalid("%v", err)
	}
	// With GetBody, net/http would itself resend a keyed call whose connection
	// broke, and without Idempotency-Retry.
	request.Header, request.GetBody = header, nil
	return request, nil
}

// attempt sends the call once. read, if not nil, takes the body of a success.
func (c *Client) attempt(ctx context.Context, call *call, read func(io.Reader) error) error {
	timeout := c.timeout + call.wait
	if call.route.Long {
		timeout += wholeCatalogTime
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := c.newRequest(ctx, call)
	if err != nil {
		return err
	}
	asked := time.Now()
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return readProblem(response)
	}
	call.askAgainAt = nextPoll(asked, retryAfter(response.Header))
	if read == nil {
		// The body is not needed, but reading it lets the next call reuse the connection.
		_, _ = io.CopyN(io.Discard, response.Body, maxProblemBytes)
		return nil
	}
	if err := read(response.Body); err != nil {
		return fmt.Errorf("reading the answer to %s %s: %w", call.route.Method, call.path(), err)
	}
	return nil
}
