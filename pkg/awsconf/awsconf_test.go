package awsconf

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

func TestLoadNamesTheMissingRegion(t *testing.T) {
	for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	if _, err := Load(t.Context()); err == nil || !strings.Contains(err.Error(), "AWS_REGION") {
		t.Errorf("got %v", err)
	}
}

func TestACallGoesOutInOneWrite(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer server.Close()
	var writes atomic.Int32
	client := Tune(aws.Config{HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			return countingConn{conn, &writes}, err
		}
	})}).HTTPClient
	// Like the SDK's, this reader is of no type that net/http knows.
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, io.MultiReader(strings.NewReader("{}")))
	request.ContentLength = 2
	answer, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if echoed, _ := io.ReadAll(answer.Body); string(echoed) != "{}" || writes.Load() != 1 {
		t.Errorf("%q arrived in %d writes", echoed, writes.Load())
	}
}

func TestCallsUseHTTP1WhereHTTP2IsOffered(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	client := Tune(aws.Config{HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		transport.TLSClientConfig.RootCAs.AddCert(server.Certificate())
	})}).HTTPClient
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	answer, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if answer.ProtoMajor != 1 {
		t.Errorf("the call used %s", answer.Proto)
	}
}

type countingConn struct {
	net.Conn
	writes *atomic.Int32
}

func (c countingConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

func TestDrainGivesUpInBoundedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, began := 0, time.Now()
		err := Drain(t.Context(), func() (int, error) { calls++; return 1, nil })
		if took := time.Since(began); err == nil || calls != maxPartialAttempts || took == 0 || took > 4*time.Second {
			t.Errorf("%d calls in %s ended with %v", calls, took, err)
		}
	})
}

func TestDrainDoesNotRepeatWhatTheSDKHasRetried(t *testing.T) {
	calls, failure := 0, errors.New("out of attempts")
	if err := Drain(t.Context(), func() (int, error) { calls++; return 1, failure }); !errors.Is(err, failure) || calls != 1 {
		t.Errorf("%d calls ended with %v", calls, err)
	}
}
