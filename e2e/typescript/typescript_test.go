// Package typescript_test installs the packed TypeScript client outside the checkout,
// and runs clients/typescript/test against it.
package typescript_test

import (
	"context"
	"encoding/base64"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/localstack"
	"cartq/pkg/client"
)

const source, retryCases = "../../clients/typescript", "../../clients/retry-cases.json"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// project is the folder in which the package is installed.
var project string

func TestMain(m *testing.M) {
	project = must(os.MkdirTemp("", "cartq-typescript-"))
	defer os.RemoveAll(project)
	m.Run()
}

var install = sync.OnceFunc(func() {
	var manifest struct {
		Tools map[string]string `json:"devDependencies"`
	}
	check(json.Unmarshal(must(os.ReadFile(source+"/package.json")), &manifest))
	check(localstack.InstallTypeScriptClient(context.Background(), project, "typescript@"+manifest.Tools["typescript"], "@types/node@"+manifest.Tools["@types/node"]))
	check(os.CopyFS(project, os.DirFS(source+"/test")))
	// go test caches a pass until a file that the test itself has looked at changes.
	for _, input := range append(must(filepath.Glob(source+"/src/*")), retryCases, source+"/pack.sh", source+"/tsconfig.json", "../../api/openapi.yaml") {
		must(os.Stat(input))
	}
})

// run runs a program in the project, and returns what it printed.
func run(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	install()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = project, append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// serve starts a server, and returns it with the variables that the scripts read.
func serve(t *testing.T, flags ...string) (*localstack.Serve, []string) {
	secret := "CARTQ_WEBHOOK_SECRET=whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("s", 32)))
	server := must(localstack.StartServe(t.Context(), localstack.ServeOptions{Env: []string{secret}, Flags: flags}))
	t.Cleanup(func() { _ = server.Stop() })
	return server, []string{secret, "CARTQ_URL=" + server.URL, "CARTQ_STOREFRONT_KEY=" + server.StorefrontKey, "CARTQ_ADMIN_KEY=" + server.AdminKey}
}

func TestThePackagePassesItsTests(t *testing.T) {
	_, env := serve(t, "--request-timeout", "1m")
	run(t, append(env, "RETRY_CASES="+must(filepath.Abs(retryCases))), "node", "--test", "cases.test.mjs", "server.test.mjs")
}

func TestThePackageCompletesAPurchase(t *testing.T) {
	run(t, nil, "node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--lib", "es2023", "--module", "nodenext", "purchase.ts")
	// The port is held until the receiver is about to take it.
	reserved := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(reserved.Addr().String())
	server, env := serve(t, "--webhook-url", "http://"+reserved.Addr().String())
	const userID, sku = "shopper/1", "TEE M"
	ctx, admin := t.Context(), must(client.New(client.Config{URL: server.URL, Key: server.AdminKey}))
	must(admin.PutProduct(ctx, sku, client.ProductUpdate{Name: "Tee", UnitPrice: "19.90"}))
	must(admin.SetStock(ctx, sku, client.StockCount{OnHand: 5}))
	check(reserved.Close())
	orderID := run(t, append(env, "WEBHOOK_PORT="+port), "node", "purchase.js", userID, sku)
	if order := must(admin.Order(ctx, orderID)); order.Status != client.Paid || order.UserID != userID || order.Total != "39.80" {
		t.Errorf("the order is %+v", order)
	}
}
