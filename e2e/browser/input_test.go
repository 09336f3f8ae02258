package browser_test

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// doubleClickGaps spans what people's hands do.
var doubleClickGaps = []time.Duration{70 * time.Millisecond, 350 * time.Millisecond}

// press activates a control from the keyboard, which unlike a mouse cannot miss
// a row that has just moved.
func (p *page) press(selector string) {
	p.t.Helper()
	if selector == p.pressed {
		p.pauseAfterClick()
	}
	p.enter(selector, kb.Enter)
	p.pressed, p.clickedAt = selector, time.Now()
}

// enter types into a field, over what it has.
func (p *page) enter(selector, keys string) {
	p.t.Helper()
	p.until("the focus on "+selector, func() bool {
		return eval[bool](p, `(e => (e?.focus(), e?.select?.(), e === document.activeElement))(document.querySelector(%q))`, selector)
	})
	p.typeKeys(keys)
}

// typeKeys types wherever the page has put the focus.
func (p *page) typeKeys(keys string) {
	p.t.Helper()
	run(p, "type "+keys, chromedp.KeyEvent(keys))
	if strings.HasSuffix(keys, kb.Enter) {
		p.pressed, p.clickedAt = mainButton, time.Now() // which Enter in a field presses
	}
}

// choose sets a control whose picker belongs to the browser and not to the page.
func (p *page) choose(selector, value string) {
	p.t.Helper()
	p.see(selector, "")
	p.expect(`(e => (e.value = %q, ["input", "change"].every(type => e.dispatchEvent(new Event(type, {bubbles: true})))))(document.querySelector(%q))`, value, selector)
}

// download presses a button, and returns the file that the browser saves.
func (p *page) download(selector, name string) string {
	p.t.Helper()
	folder := p.t.TempDir()
	must(chromedp.CallBrowser(p.tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: folder, BrowserContextID: chromedp.FromContext(p.tab).BrowserContextID,
	}))
	p.press(selector)
	var file []byte
	p.until("the download of "+name, func() bool {
		file, _ = os.ReadFile(filepath.Join(folder, name))
		return len(file) > 0
	})
	return string(file)
}

// doubleClick clicks the mouse twice where a control is now, whatever is there by the second click.
func (p *page) doubleClick(selector string, gap time.Duration) {
	p.t.Helper()
	p.clickTwice(selector, gap, 2)
}

// doubleTap is a double click that is not counted as one, as on some touch screens.
func (p *page) doubleTap(selector string, gap time.Duration) {
	p.t.Helper()
	p.clickTwice(selector, gap, 1)
}

func (p *page) clickTwice(selector string, gap time.Duration, secondCount int) {
	p.t.Helper()
	p.pauseAfterClick()
	p.see(selector, "")
	at := eval[[2]float64](p, `(e => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width/2, box.y + box.height/2];
	})(document.querySelector(%q))`, selector)
	// A click carries the time of the hand, however late a busy machine delivers it.
	first := time.Now()
	after := func(d time.Duration) chromedp.MouseOption {
		return func(click *input.DispatchMouseEventParams) {
			click.Timestamp = input.TimeSinceEpoch(float64(first.Add(d).UnixMilli()) / 1000)
		}
	}
	run(p, "click twice on "+selector, chromedp.Steps(
		chromedp.MouseClickXY(at[0], at[1], after(0)),
		chromedp.Sleep(gap),
		chromedp.MouseClickXY(at[0], at[1], after(gap), chromedp.ClickCount(secondCount))))
	p.pressed, p.clickedAt = selector, time.Now()
}

// pauseAfterClick keeps a click that is meant from counting as half of a double click.
func (p *page) pauseAfterClick() {
	time.Sleep(time.Until(p.clickedAt.Add(550 * time.Millisecond)))
}

// hasFocus waits until the keyboard is at an element that matches selector.
func (p *page) hasFocus(selector string) {
	p.t.Helper()
	p.expect(`document.activeElement.matches(%q)`, selector)
}
