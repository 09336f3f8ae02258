package e2e

import (
	"context"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/client"
	"cartq/pkg/sqlite"
)

// runCartq runs a command to its end, with no settings from the environment.
func runCartq(t *testing.T, args ...string) (output string, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, must(localstack.Binary())(t), args...)
	command.Env, command.Dir = []string{"AWS_EC2_METADATA_DISABLED=true", "CARTQ_LISTEN=127.0.0.1:0"}, t.TempDir()
	out, err := command.CombinedOutput()
	return string(out), err
}

func TestAServerRefusesToStartWrongly(t *testing.T) {
	t.Parallel()
	const key = "sixteen-letters!"
	running := startServe(t)
	for want, args := range map[string][]string{
		"in use by another cartq":                 {"serve", "--data", running.Data},
		"CARTQ_STOREFRONT_KEY is not set":         {"api"},
		"CARTQ_BACKEND_KEY is not set":            {"worker"},
		"no built-in key":                         {"storedproc", "--backend-key", " , "},
		"--database is required":                  {"storedproc", "--backend-key", key},
		"--status-retention, must be from 24h":    {"storedproc", "--backend-key", key, "--outcome-retention", "1h"},
		"CARTQ_ADMIN_KEY has a key of fewer":      {"serve", "--admin-key", key + ",hunter2"},
		"CARTQ_STOREFRONT_KEY has a key of fewer": {"api", "--storefront-key", "a"},
		"CARTQ_BACKEND_KEY has a key of fewer":    {"storedproc", "--backend-key", "a"},
		"--cart-hold must be":                     {"serve", "--cart-hold", "0s"},
		"must outlast --status-retention":         {"serve", "--outcome-retention", "1h"},
		"--demo needs a loopback":                 {"serve", "--demo", "--listen", "shop.invalid:8080"},
		"postgres://":                             {"serve", "--database", "postgres://user:hunter2@[bad"},
	} {
		output, err := runCartq(t, args...)
		if err == nil || !strings.Contains(output, want) || strings.Contains(output, "hunter2") {
			t.Errorf("cartq %v: %v\n%s\nwant a failure that says %q", args, err, output, want)
		}
	}
}

func TestABackupOfARunningStoreCanBeServed(t *testing.T) {
	t.Parallel()
	ctx, original, copied := t.Context(), startServe(t), filepath.Join(t.TempDir(), "copy")
	api := must(client.New(client.Config{URL: original.URL, Key: original.AdminKey}))(t)
	must(api.Import(ctx, strings.NewReader("sku,name,unit_price,on_hand\nA,Thing,2.50,5\n"), client.ImportOptions{}))(t)
	basket := client.Basket{UserID: "u", Items: []client.Item{{SKU: "A", Quantity: 2}}}
	before := must(api.Add(ctx, basket, client.WithKey("k")))(t)

	if output, err := runCartq(t, "backup", "--data", original.Data, copied); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if output, err := runCartq(t, "backup", "--data", original.Data, copied); err == nil {
		t.Errorf("a second backup overwrote the first\n%s", output)
	}

	restored := must(localstack.StartServe(ctx, localstack.ServeOptions{Data: copied}))(t)
	defer func() { check(t, restored.Stop()) }()
	api = must(client.New(client.Config{URL: restored.URL, Key: restored.AdminKey}))(t)
	again, product := must(api.Add(ctx, basket, client.WithKey("k")))(t), must(api.Product(ctx, "A"))(t)
	if again.ID != before.ID || again.Status != "succeeded" || product.Stock.Held != 2 || !must(api.Audit(ctx))(t).OK {
		t.Errorf("after the restore the retry got %+v, and the stock is %+v", again, product.Stock)
	}
}

func TestABackupOfADamagedStoreIsMadeAndFails(t *testing.T) {
	t.Parallel()
	ctx, original, copied := t.Context(), startServe(t), filepath.Join(t.TempDir(), "copy")
	api := must(client.New(client.Config{URL: original.URL, Key: original.AdminKey}))(t)
	must(api.Import(ctx, strings.NewReader("sku,name,unit_price,on_hand\nA,Thing,2.50,5\n"), client.ImportOptions{}))(t)
	must(api.Add(ctx, client.Basket{UserID: "ann", Items: []client.Item{{SKU: "A", Quantity: 2}}}))(t)
	check(t, sqlite.Inspect(original.Data, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, "UPDATE cartq_carts SET record = 'torn'")
		return err
	}))

	output, err := runCartq(t, "backup", "--data", original.Data, copied)
	if err == nil || !strings.Contains(output, `"ann" is unreadable`) {
		t.Errorf("the backup did not report the cart: %v\n%s", err, output)
	}
	must(os.Stat(filepath.Join(copied, "cartq.db")))(t)
}

func TestServeSpeaksTLSWhenGivenACertificate(t *testing.T) {
	t.Parallel()
	// httptest has a certificate for loopback, and a client that trusts it.
	issuer := httptest.NewTLSServer(http.NotFoundHandler())
	defer issuer.Close()
	certificate, dir := issuer.TLS.Certificates[0], t.TempDir()
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: certificate.Certificate[0]},
		"key.pem":  {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))(t)},
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	binary := must(localstack.Binary())(t)
	server := must(localstack.NewProcess("serve", dir, func(host, port string) *exec.Cmd {
		return exec.Command(binary, "serve", "--data", dir, "--listen", host+":"+port,
			"--tls-cert", filepath.Join(dir, "cert.pem"), "--tls-key", filepath.Join(dir, "key.pem"))
	}))(t)
	check(t, server.Launch())
	defer func() { check(t, server.Stop()) }()

	url := strings.Replace(server.URL, "http://", "https://", 1)
	api := must(client.New(client.Config{URL: url, Key: "unused", Transport: issuer.Client().Transport}))(t)
	for deadline := time.Now().Add(time.Minute); api.Ready(t.Context()) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("not ready over HTTPS: %v\n%s", api.Ready(t.Context()), server.LogTail())
		}
	}
	keys := must(os.Stat(filepath.Join(dir, "keys.env")))(t)
	if keys.Mode().Perm() != 0o600 {
		t.Errorf("the made keys have mode %o", keys.Mode().Perm())
	}
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(dir, "keys.env")))(t))) {
		if _, key, _ := strings.Cut(strings.TrimSpace(line), "="); len(key) < 20 || strings.Contains(server.Log(), key) {
			t.Errorf("a key of %d characters is short, or was logged", len(key))
		}
	}
}
