// Package browser_test uses the console and the demo shop in headless Chromium.
package browser_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"cartq/localstack"
	"cartq/pkg/client"
)

// patience is generous, for a busy machine. Only a failing test waits it out.
var patience = flag.Duration("patience", 45*time.Second, "how long to wait for a page to show something")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a server, and returns it with an admin's client.
func serve(t *testing.T, flags ...string) (*localstack.Serve, *client.Client) {
	server := must(localstack.StartServe(t.Context(), localstack.ServeOptions{Flags: flags}))
	t.Cleanup(func() { _ = server.Stop() })
	return server, must(client.New(client.Config{URL: server.URL, Key: server.AdminKey}))
}

var closeBrowser = func() {}

// browser starts the one Chromium that all tests share.
var browser = sync.OnceValues(func() (context.Context, error) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		return nil, errors.New(`no Chromium: install the system package "chromium", or set CHROMIUM to Chrome's path`)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.StartTimeout(*patience), chromedp.Env("TZ=Asia/Tokyo"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("allow-insecure-localhost", true), // for the certificate that a test makes
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),  // as root it does not start otherwise
	})...)
	first, closeFirst := chromedp.NewContext(allocator)
	closeBrowser = func() {
		closeFirst()
		stop()
	}
	return first, chromedp.Do(first)
})

func TestMain(m *testing.M) {
	// The tests mostly wait for a page to refresh, so more can run than there are cores. A -parallel flag still wins.
	_ = flag.Set("test.parallel", "4")
	m.Run()
	closeBrowser()
}
