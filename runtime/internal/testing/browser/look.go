package browser

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Wide gives the window a laptop's size.
func (p *Page) Wide() { p.Do(chromedp.EmulateViewport(1280, 800)) }

// Phone gives the window a small phone's size.
func (p *Page) Phone() { p.Do(chromedp.EmulateViewport(360, 740)) }

// Light asks for light colours.
func (p *Page) Light() { p.prefer("light") }

// Dark asks for dark colours.
func (p *Page) Dark() { p.prefer("dark") }

func (p *Page) prefer(scheme string) {
	p.Do(emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}))
}

// CheckLook holds the view on show to what every page promises: it fits a phone, and is dark when that is asked for.
// It takes a screenshot of each look, and leaves the window wide and light.
func (p *Page) CheckLook(name string) {
	p.t.Helper()
	p.Screenshot(name)
	const background = "getComputedStyle(document.body).backgroundColor"
	light := p.Eval(background)
	p.Phone()
	p.Dark()
	if p.Eval(background) == light {
		p.t.Errorf("%s: the background is %s in dark mode too", name, light)
	}
	if excess := p.Eval("document.documentElement.scrollWidth - document.documentElement.clientWidth"); excess != "0" {
		p.t.Errorf("%s is %s pixels too wide for a phone", name, excess)
	}
	p.Screenshot(name + "-phone-dark")
	p.Wide()
	p.Light()
}

// Screenshot saves the whole page as NAME.png in the folder that CEP_TEST_SCREENSHOTS names, if it names one.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	folder := os.Getenv("CEP_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	var picture []byte
	p.Do(chromedp.FullScreenshot(&picture, 100))
	if err := os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644); err != nil {
		p.t.Fatal(err)
	}
}
