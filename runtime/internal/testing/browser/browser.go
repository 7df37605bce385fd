// Package browser drives headless Chromium for tests. A page fails its test if a script throws,
// if it breaks its own Content-Security-Policy, or if it loads anything from another server.
package browser

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// patience bounds each step. It is far more than one takes, even on a loaded machine.
const patience = 2 * time.Minute

// A Page is one tab of a browser of its own, which ends with the test.
type Page struct {
	t   testing.TB
	tab context.Context
}

// Open starts a browser, with a wide window in light mode, and loads an address in it.
func Open(t testing.TB, address string) *Page {
	t.Helper()
	chromium := project.Tool(t, "chromium", "chromium-browser", "google-chrome")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(patience))
	process, endProcess := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(endProcess)
	// chromedp would log each kind of event that is newer than itself.
	tab, _ := chromedp.NewContext(process, chromedp.WithErrorf(func(string, ...any) {}))
	if err := chromedp.Run(tab); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	t.Cleanup(func() { _ = chromedp.Cancel(tab) }) // if that fails, the process is killed
	p := &Page{t, tab}
	chromedp.ListenTarget(tab, func(event any) { p.watch(event, hostOf(address)) })
	p.Wide()
	p.Light()
	p.Go(address)
	return p
}

func (p *Page) watch(event any, home string) {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		p.t.Errorf("a script threw: %v", e.ExceptionDetails)
	case *log.EventEntryAdded:
		if strings.Contains(e.Entry.Text, "Content Security Policy") {
			p.t.Errorf("the page broke its policy: %s", e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if host := hostOf(e.Request.URL); host != "" && host != home {
			p.t.Errorf("the page loads %s", e.Request.URL)
		}
	case *page.EventJavascriptDialogOpening:
		if e.Type == page.DialogTypeAlert { // no page has one, so it is an event's text that has run
			p.t.Errorf("the page alerts %q", e.Message)
		}
		go func() { _ = chromedp.Run(p.tab, page.HandleJavaScriptDialog(true)) }() // it fails only if the tab has closed
	}
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}

// Do runs chromedp's own actions, for what a Page has no method for.
func (p *Page) Do(actions ...chromedp.Action) {
	p.t.Helper()
	if err := p.try(actions...); err != nil {
		p.t.Fatal(err)
	}
}

func (p *Page) try(actions ...chromedp.Action) error {
	ctx, cancel := context.WithTimeout(p.tab, patience)
	defer cancel()
	return chromedp.Run(ctx, actions...)
}
