package browser_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const markup = `<img id=planted src=x onerror=alert(1)><b>"Bold" & co</b>`

// page is a tab with cookies of its own.
type page struct {
	t   *testing.T
	tab context.Context
	// pressed is the control that was used last, at clickedAt.
	pressed   string
	clickedAt time.Time
}

// open shows url in a new tab. An exception or a breach of the content security policy fails the test.
func open(t *testing.T, url string) *page {
	tab, closeTab := chromedp.NewContext(must(browser()), chromedp.WithNewBrowserContext())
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
		<-watched
	})
	p := &page{t: t, tab: tab}
	p.onDesktop()
	p.visit(url)
	return p
}

func run[T any](p *page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.tab, *patience)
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
	for deadline := time.Now().Add(*patience); !done(); time.Sleep(40 * time.Millisecond) {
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

// lose waits until no visible element that matches selector shows text.
func (p *page) lose(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("%q to go from %s", text, selector), func() bool {
		shown := p.text(selector)
		return shown == "" || !strings.Contains(shown, text)
	})
}

// expect waits until a JavaScript expression is true.
func (p *page) expect(format string, args ...any) {
	p.t.Helper()
	p.until(fmt.Sprintf(format, args...), func() bool { return eval[bool](p, "Boolean("+format+")", args...) })
}

func (p *page) hasNoMarkup() {
	p.t.Helper()
	if eval[bool](p, `document.getElementById("planted") !== null`) {
		p.t.Error("a name became an element")
	}
}

const phoneWidth = 360

func (p *page) onPhone()   { run(p, "emulate a phone", chromedp.EmulateViewport(phoneWidth, 740)) }
func (p *page) onDesktop() { run(p, "emulate a desktop", chromedp.EmulateViewport(1360, 900)) }

// fitsAPhone fails if the page would scroll sideways on a small screen.
func (p *page) fitsAPhone() {
	p.t.Helper()
	p.onPhone()
	if needed := eval[int](p, `document.documentElement.scrollWidth`); needed > phoneWidth {
		p.t.Errorf("%s is %d pixels wide on a screen of %d", eval[string](p, `location.href`), needed, phoneWidth)
	}
	p.onDesktop()
}

// photograph saves what the tab shows in the folder $SCREENSHOTS, if that is set.
func (p *page) photograph(name string) {
	p.t.Helper()
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		check(p.t, os.WriteFile(filepath.Join(folder, name+".png"), run(p, "photograph", chromedp.CaptureScreenshot()), 0o600))
	}
}
