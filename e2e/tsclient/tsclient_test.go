// Package tsclient_test checks that the served OpenAPI document is enough to
// make a working client in another language.
package tsclient_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cartq/localstack"
	"cartq/pkg/client"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// installed returns a function that runs programs beside the npm packages.
func installed(t *testing.T, env ...string) (run func(program string, args ...string) string) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Fatal(`npm is not installed: install the system packages "nodejs" and "npm"`)
	}
	// Working in a copy leaves nothing generated in the checkout.
	dir := t.TempDir()
	for _, name := range []string{".npmrc", "package.json", "package-lock.json", "purchase.ts"} {
		if err := os.WriteFile(filepath.Join(dir, name), must(os.ReadFile(name)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run = func(program string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Stderr = dir, &stderr
		cmd.Env = append(os.Environ(), env...)
		stdout, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
		}
		return strings.TrimSpace(string(stdout))
	}
	run("npm", "ci", "--include=dev", "--prefer-offline")
	return run
}

func TestGeneratedClientCompletesAPurchase(t *testing.T) {
	ctx := t.Context()
	server := must(localstack.StartServe(ctx, localstack.ServeOptions{}))
	t.Cleanup(func() { _ = server.Stop() })
	admin := must(client.New(client.Config{URL: server.URL, Key: server.AdminKey}))
	const userID, sku = "shopper/1", "TEE M"
	must(admin.PutProduct(ctx, sku, client.ProductUpdate{Name: "Tee", UnitPrice: "19.90"}))
	must(admin.SetStock(ctx, sku, client.StockCount{OnHand: 5}))

	run := installed(t, "CARTQ_URL="+server.URL, "CARTQ_STOREFRONT_KEY="+server.StorefrontKey)
	run("node_modules/.bin/openapi-typescript", server.URL+"/openapi.yaml", "--output", "schema.d.ts")
	run("node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "purchase.ts")
	orderID := run("node", "purchase.js", userID, sku)

	if order := must(admin.Order(ctx, orderID)); order.Status != client.Paid || order.UserID != userID || order.Total != "39.80" {
		t.Errorf("the order is %+v", order)
	}
}
