// Package awsconf is what the DynamoDB and Kinesis adapters share: SDK settings
// that suit a caller in a hurry, retries of partly failed calls, and the making
// of tables.
package awsconf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"cartq/pkg/pause"
)

const (
	// attemptTimeout leaves a request time for another attempt before its
	// deadline. The SDK's default is to wait for ever.
	attemptTimeout = 3 * time.Second
	maxAttempts    = 4
	// maxPartialAttempts spans about two seconds, as throttling is by the second.
	maxPartialAttempts = 8
	// idleConnections replaces the SDK's 10, beyond which each of a batch's
	// parallel calls would pay for a TLS handshake.
	idleConnections = 512
)

// The SDK's own backoff would spend seconds on a call that takes milliseconds.
var backoff = pause.Backoff{First: 25 * time.Millisecond, Longest: 500 * time.Millisecond}

// Load reads the SDK's usual settings and tunes them.
func Load(ctx context.Context) (aws.Config, error) {
	// The client is given here so that the calls that fetch credentials get its timeout too.
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(attemptTimeout)))
	if err != nil {
		return cfg, fmt.Errorf("read the AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return cfg, errors.New("no AWS region is set; set AWS_REGION")
	}
	return Tune(cfg), nil
}

// Tune sets the connection pool, the timeout and the retries.
func Tune(cfg aws.Config) aws.Config {
	// A client from Load is kept, as it may carry AWS_CA_BUNDLE.
	client, made := cfg.HTTPClient.(*awshttp.BuildableClient)
	if !made {
		client = awshttp.NewBuildableClient()
	}
	transport := client.GetTransport()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 2*idleConnections, idleConnections
	// Kinesis offers HTTP/2, where a timeout leaves a dead connection open for the next
	// attempt too. The copied transport still has HTTP/2 in its TLS settings.
	transport.Protocols, transport.TLSNextProto, transport.TLSClientConfig.NextProtos = new(http.Protocols), nil, nil
	transport.Protocols.SetHTTP1(true)
	// Not the SDK's client: each service would copy it, pool and all, and behind its
	// wrapper a timeout costs a goroutine a call. Neither service redirects.
	cfg.HTTPClient = oneWrite{&http.Client{
		Transport: transport, Timeout: attemptTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts = maxAttempts
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return backoff.After(attempt), nil })
			// One throttled batch would empty the token bucket, and end all retries.
			o.RateLimiter = ratelimit.None
		})
	}
	return cfg
}

// oneWrite sends a call's header and body together. net/http does that only for a
// body that it knows to be in memory, and the SDK's wrapper hides that; the second
// packet costs both ends a system call.
type oneWrite struct{ aws.HTTPClient }

func (c oneWrite) Do(request *http.Request) (*http.Response, error) {
	if request.ContentLength > 0 {
		body := make([]byte, request.ContentLength)
		if _, err := io.ReadFull(request.Body, body); err != nil {
			return nil, err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return c.HTTPClient.Do(request)
}

// Drain repeats a batch call, which reports how many of its items were handed
// back, until none is. An error ends it: the SDK has retried that already.
func Drain(ctx context.Context, call func() (handedBack int, err error)) error {
	for attempt := 1; ; attempt++ {
		left, err := call()
		switch {
		case err != nil || left == 0:
			return err
		case attempt == maxPartialAttempts:
			return fmt.Errorf("%d items were still refused after %d attempts", left, attempt)
		}
		if err := pause.For(ctx, backoff.After(attempt)); err != nil {
			return err
		}
	}
}
