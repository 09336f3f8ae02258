// Package browser_test uses the console and the demo shop in headless Chromium.
package browser_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"cartq/localstack"
	"cartq/pkg/client"
)

// patience is generous, for a busy machine. Only a failing test waits it out.
const patience = 45 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve starts a server, and returns it with an admin's client.
func serve(t *testing.T, flags ...string) (*localstack.Serve, *client.Client) {
	server := must(localstack.StartServe(t.Context(), localstack.ServeOptions{Flags: flags}))
	t.Cleanup(func() { _ = server.Stop() })
	return server, must(client.New(client.Config{URL: server.URL, Key: server.AdminKey}))
}

// page is a tab in a browser of its own.
type page struct {
	t   *testing.T
	tab context.Context
}

// open starts a browser at url. An exception or a breach of the content security policy fails the test.
func open(t *testing.T, url string) *page {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatal(`Chromium is not installed: install the system package "chromium", or set CHROMIUM to Chrome's path`)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1360, 1000), chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it does not start otherwise
	})...)
	tab, closeTab := chromedp.NewContext(allocator)
	messages, watched := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(watched)
		for message, err := range messages {
			if err != nil {
				return
			}
			// A refused call is logged too, and tests cause those on purpose.
			if message.IsException() || message.Type == "error" && message.Source != "network" {
				t.Errorf("the browser logged: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-watched
	})
	p := &page{t: t, tab: tab}
	p.visit(url)
	return p
}

func run[T any](p *page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.tab, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
	return value
}

func eval[T any](p *page, format string, args ...any) T {
	p.t.Helper()
	script := fmt.Sprintf(format, args...)
	return run(p, script, chromedp.Evaluate[T](script))
}

func (p *page) visit(url string) {
	p.t.Helper()
	run(p, "visit "+url, chromedp.Navigate(url))
}

// text is what the visible elements that match selector show.
func (p *page) text(selector string) string {
	p.t.Helper()
	return eval[string](p, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText + "\n").join("")`, selector)
}

func (p *page) until(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s; the page shows:\n%s", what, p.text("body"))
		}
	}
}

// see waits until an element that matches selector is visible and shows text.
func (p *page) see(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("%q in %s", text, selector), func() bool {
		shown := p.text(selector)
		return shown != "" && strings.Contains(shown, text)
	})
}

// press activates a control from the keyboard, which unlike a mouse cannot miss
// a row that has just moved.
func (p *page) press(selector string) {
	p.t.Helper()
	p.enter(selector, kb.Enter)
}

// enter types into a field, over what it has.
func (p *page) enter(selector, keys string) {
	p.t.Helper()
	p.until("the focus on "+selector, func() bool {
		return eval[bool](p, `(e => (e?.focus(), e?.select?.(), e === document.activeElement))(document.querySelector(%q))`, selector)
	})
	run(p, "type into "+selector, chromedp.KeyEvent(keys))
}

// fitsAPhone fails if the page would scroll sideways on a small screen.
func (p *page) fitsAPhone() {
	p.t.Helper()
	const width = 360
	run(p, "emulate a phone", chromedp.EmulateViewport(width, 740))
	if needed := eval[int](p, `document.documentElement.scrollWidth`); needed > width {
		p.t.Errorf("%s is %d pixels wide on a screen of %d", eval[string](p, `location.href`), needed, width)
	}
	run(p, "stop emulating", chromedp.ResetViewport())
}
