package browser

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/chromedp/chromedp"
)

// Go loads another address of the same server.
func (p *Page) Go(address string) {
	p.t.Helper()
	p.Do(chromedp.Navigate(address))
}

// Eval returns the value of a JavaScript expression, as a string.
func (p *Page) Eval(expression string) (text string) {
	p.t.Helper()
	p.Do(chromedp.Evaluate("String("+expression+")", &text))
	return text
}

// Text returns what a user sees in the first element that matches a selector.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return p.Eval(element(selector) + ".innerText")
}

// Wait returns once a JavaScript expression is true. It may throw meanwhile, and the page may be replaced.
func (p *Page) Wait(condition string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		var holds bool
		err := p.try(chromedp.Evaluate("Boolean("+condition+")", &holds))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s did not come true (last error: %v). The page says:\n%.4000s", condition, err, p.Text("body"))
		}
	}
}

// WaitFor returns once the first element that matches a selector shows some text.
func (p *Page) WaitFor(selector, text string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf("%s.innerText.includes(%s)", element(selector), quote(text)))
}

// Click waits for an element to be seen, and clicks it with the mouse.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(selector, chromedp.ByQuery))
}

// Type presses keys in whatever has the focus. Package chromedp/kb names those that are not letters.
func (p *Page) Type(keys string, modifiers ...chromedp.KeyOption) {
	p.t.Helper()
	p.Do(chromedp.KeyEvent(keys, modifiers...))
}

// TabTo presses Tab until the focus is on an element that matches a selector.
func (p *Page) TabTo(selector string) {
	p.t.Helper()
	const mostTabs = 200
	for range mostTabs {
		p.Type("\t")
		if p.Eval("document.activeElement.matches("+quote(selector)+")") == "true" {
			return
		}
	}
	p.t.Fatalf("the keyboard does not reach %s", selector)
}

func element(selector string) string { return "document.querySelector(" + quote(selector) + ")" }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}
