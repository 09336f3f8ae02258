//go:build cassandra

package cassandra

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cartq/localstack"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

func TestAKeyspaceThatIsNotSafeIsRefused(t *testing.T) {
	for _, test := range []struct {
		change, cause string
		is            error
	}{
		{"ALTER KEYSPACE ks WITH durable_writes = false", "durable_writes", schema.ErrRefused},
		{"ALTER KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 0}", "lightweight transactions", schema.ErrRefused},
		// This stands for any server that answers the first serial statement with a refusal.
		{"ALTER TABLE ks.cartq_head DROP version", "lightweight transaction", schema.ErrRefused},
		{"UPDATE ks.cartq_head SET datacenter = 'paris' WHERE id = 0 IF EXISTS", "paris", schema.ErrRefused},
		{"UPDATE ks.cartq_head SET version = 3 WHERE id = 0 IF EXISTS", "version 3", schema.ErrNewer},
		{"UPDATE ks.cartq_head SET version = 1 WHERE id = 0 IF EXISTS", "version 1", schema.ErrRefused},
	} {
		t.Run(test.cause, func(t *testing.T) {
			t.Parallel()
			url := newKeyspace(t)
			setUp(t, url)
			check(t, node.Exec(t.Context(), strings.Replace(test.change, " ks", " "+localstack.Keyspace(url), 1)))
			if err := open(t, url).Connect(t.Context()); !errors.Is(err, test.is) || !strings.Contains(err.Error(), test.cause) {
				t.Errorf("got %v, want %v with %q", err, test.is, test.cause)
			}
		})
	}
}

func TestANodeThatSyncsOnlyPeriodicallyIsRefused(t *testing.T) {
	url, _, _ := strings.Cut(newKeyspace(t), "?periodic_sync=accept")
	if err := open(t, url).Setup(t.Context()); !errors.Is(err, schema.ErrRefused) || !strings.Contains(err.Error(), "commitlog_sync") {
		t.Errorf("got %v", err)
	}
}

func TestABackendWaitsForSetup(t *testing.T) {
	url := newKeyspace(t)
	s := open(t, url)
	err := s.Connect(t.Context())
	if err == nil || errors.Is(err, schema.ErrRefused) || !strings.Contains(err.Error(), "cartq setup") {
		t.Fatalf("got %v, want an error that names cartq setup and lets the backend try again", err)
	}
	_, err = s.Read(t.Context(), rules.Scope{})
	want(t, "whether a read fails meanwhile", err != nil, true)
	setUp(t, url)
	check(t, s.Connect(t.Context()))
}

// The node has no certificate, so a proxy in front of it speaks TLS.
func TestTLSChecksTheNodesCertificate(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	proxy := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certified.TLS.Certificates}))(t)
	defer proxy.Close()
	go func() {
		for client, err := proxy.Accept(); err == nil; client, err = proxy.Accept() {
			if server, err := net.Dial("tcp", node.Addresses[0]); err == nil {
				go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
				go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
			}
		}
	}()
	url := strings.Replace(newKeyspace(t), node.Addresses[0], proxy.Addr().String(), 1)
	setUp(t, url+"&tls_ca="+authority)
	for _, options := range []string{"&tls=true", "&tls_server_name=another&tls_ca=" + authority} {
		if err := open(t, url+options).Connect(t.Context()); err == nil || !strings.Contains(err.Error(), "certificate") {
			t.Errorf("with %s: got %v, want an error about the certificate", options, err)
		}
	}
}
