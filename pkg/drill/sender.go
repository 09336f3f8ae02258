package drill

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	dialTimeout = 10 * time.Second
	// wait is how long the server holds a call for the result. It also bounds
	// how long a cancelled load takes to stop.
	wait        = "?wait=5s"
	callTimeout = 20 * time.Second
	// resultTimeout is how long a request is polled before it counts as Unknown.
	resultTimeout = time.Minute
	// pollPause keeps a server that ignores wait from being polled in a tight loop.
	pollPause = 50 * time.Millisecond
	// maxIdle is well under the idle timeout of servers and load balancers, so
	// that no call goes down a connection that is being closed.
	maxIdle = 4 * time.Second
)

// Shopper asks for one unit of a product.
type Shopper struct {
	SKU string
	// UserID is new and random when empty.
	UserID string
	// Source defaults to the user ID.
	Source string
}

func (s Shopper) appendBody(body []byte, beforeSKU, afterSKU string) ([]byte, error) {
	if s.UserID == "" {
		s.UserID = RandomName()
	}
	var userErr, sourceErr, skuErr error
	body, userErr = jsontext.AppendQuote(append(body, `{"user_id":`...), s.UserID)
	if s.Source != "" {
		body, sourceErr = jsontext.AppendQuote(append(body, `,"source":`...), s.Source)
	}
	body, skuErr = jsontext.AppendQuote(append(body, beforeSKU...), s.SKU)
	return append(body, afterSKU...), cmp.Or(userErr, sourceErr, skuErr)
}

// Sender makes calls as cheaply as it can, and never retries one, so that no
// failure is hidden. It is safe for concurrent use, and opens a connection for
// each call in flight.
type Sender struct {
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	address string
	base    string // the URL's path
	headers string // from the end of the request's target to the last fixed header

	mu   sync.Mutex
	idle []*conn
	err  error
}

// NewSender returns a sender for the server at an http or https URL. A nil
// tlsConfig trusts the system's roots.
func NewSender(serverURL, key string, tlsConfig *tls.Config) (*Sender, error) {
	u, err := url.Parse(serverURL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("the server's URL must start with http:// or https:// and name a host")
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New("the key contains a control character")
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	s := &Sender{
		dial:    dialer.DialContext,
		address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])),
		base:    strings.TrimRight(u.EscapedPath(), "/"),
		headers: " HTTP/1.1\r\nHost: " + u.Host + "\r\nAuthorization: Bearer " + key + "\r\n",
	}
	if u.Scheme == "https" {
		s.dial = (&tls.Dialer{NetDialer: dialer, Config: tlsConfig}).DialContext
	}
	return s, nil
}

// Add submits a request under a new random idempotency key, and returns once
// its result is known. Random keys and users land all over the server's
// indexes, as real ones do; sequential ones would flatter it.
func (s *Sender) Add(ctx context.Context, shopper Shopper) Outcome {
	body, err := shopper.appendBody(make([]byte, 0, 256), `,"items":[{"sku":`, `,"quantity":1}]}`)
	if err != nil {
		return s.lost(err)
	}
	giveUpAt := time.Now().Add(resultTimeout)
	var got answer
	status, err := s.call(ctx, http.MethodPost, "/v1/cart-requests"+wait, body, &got)
	for err == nil && status < http.StatusMultipleChoices && !got.status().Final() {
		if !cart.IsRequestID(got.ID) {
			return s.lost(errors.New("the answer has neither a result nor a request ID"))
		}
		if time.Now().After(giveUpAt) || pause.For(ctx, pollPause) != nil {
			return Unknown
		}
		status, err = s.call(ctx, http.MethodGet, "/v1/cart-requests/"+got.ID+wait, nil, &got)
		if err == nil && status != http.StatusOK {
			// Unlike a refused submit, this says nothing of the request.
			err = fmt.Errorf("a poll was answered with %d %s", status, got.Code)
		}
	}
	if err != nil {
		return s.lost(err)
	}
	outcome := got.outcome(status)
	if outcome == Unknown {
		return s.lost(fmt.Errorf("a submit was answered with %d %s", status, got.Code))
	}
	return outcome
}

// Enter enters a shopper in a draw, whose ID must be percent-encoded.
func (s *Sender) Enter(ctx context.Context, drawID string, shopper Shopper) Outcome {
	body, err := shopper.appendBody(make([]byte, 0, 256), `,"skus":[`, `]}`)
	if err != nil {
		return s.lost(err)
	}
	return s.byStatus(s.call(ctx, http.MethodPost, "/v1/draws/"+drawID+"/entries", body, nil))
}

// Get fetches a path, which must be percent-encoded, and discards the answer.
func (s *Sender) Get(ctx context.Context, path string) Outcome {
	return s.byStatus(s.call(ctx, http.MethodGet, path, nil, nil))
}

func (s *Sender) byStatus(status int, err error) Outcome {
	switch {
	case err != nil:
		return s.lost(err)
	case status != http.StatusOK:
		return httpOutcome(status)
	}
	return Succeeded
}

// Err returns the first error that made an outcome Unknown.
func (s *Sender) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close closes the idle connections. The sender can still be used.
func (s *Sender) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.idle {
		_ = c.socket.Close()
	}
	s.idle = nil
}

func (s *Sender) lost(err error) Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	return Unknown
}

func (s *Sender) call(ctx context.Context, method, path string, body []byte, into *answer) (status int, err error) {
	c, err := s.take(ctx)
	if err != nil {
		return 0, err
	}
	defer s.release(c)
	c.request = appendAll(c.request[:0], method, " ", s.base, path, s.headers)
	if body != nil {
		c.request = appendAll(c.request, "Content-Type: application/json\r\nIdempotency-Key: ", RandomName(),
			"\r\nContent-Length: ", strconv.Itoa(len(body)), "\r\n")
	}
	c.request = append(append(c.request, "\r\n"...), body...)
	if status, err = c.exchange(callTimeout); err != nil || into == nil {
		return status, err
	}
	if status == http.StatusOK && into.skim(c.body.Bytes()) {
		return status, nil
	}
	// A proxy's error page is not JSON; its status is then all there is to know.
	if err := json.Unmarshal(c.body.Bytes(), into); err != nil && status < http.StatusMultipleChoices {
		return status, fmt.Errorf("the answer is not a cart request: %w", err)
	}
	return status, nil
}

func (s *Sender) take(ctx context.Context) (*conn, error) {
	for c := s.latestIdle(); c != nil; c = s.latestIdle() {
		if time.Since(c.usedAt) < maxIdle {
			return c, nil
		}
		_ = c.socket.Close()
	}
	// A call that has been started is made even if the load stops meanwhile.
	socket, err := s.dial(context.WithoutCancel(ctx), "tcp", s.address)
	if err != nil {
		return nil, err
	}
	return &conn{socket: socket, reader: bufio.NewReader(socket)}, nil
}

func (s *Sender) latestIdle() *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return nil
	}
	c := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return c
}

func (s *Sender) release(c *conn) {
	if c.spent {
		_ = c.socket.Close()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, c)
}

// RandomName returns about 25 random letters and digits, for a user or a key.
func RandomName() string {
	const base = 36
	var buf [26]byte
	return string(strconv.AppendUint(strconv.AppendUint(buf[:0], rand.Uint64(), base), rand.Uint64(), base))
}

func appendAll(buf []byte, parts ...string) []byte {
	for _, part := range parts {
		buf = append(buf, part...)
	}
	return buf
}
