package replay

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"

	"cep/runtime/internal/testing/browser"
)

const (
	oddKey     = "CORP\\ann \"<img src=x onerror=alert(1)>\" `x` 50%"
	shownKeys  = `[...document.querySelectorAll("section:not([hidden]) h2 a")].map(a => a.textContent).join("|")`
	pageSource = readings + "rule r { on a: E(n > 0) then E(n > 500) within 1m where a.n != 7 emit Out { k } }"
)

var longKey = strings.Repeat("long", 150)

func servePage(t *testing.T) string {
	var rows strings.Builder
	keys := []string{oddKey, longKey + "1", longKey + "2", "", "a\u202eb"}
	for i := range 40 {
		keys = append(keys, fmt.Sprint("k", i))
	}
	for i := range 3 * len(keys) {
		quoted, _ := json.Marshal(keys[i%len(keys)])
		fmt.Fprintf(&rows, `{"k":%s,"at":%d,"n":%d}`+"\n", quoted, 1_772_355_600+i, (i*131+7)%997-100)
	}
	rows.WriteString("{\"k\":\"k1\",\"n\":\"<script>alert(2)</script>\"}\n{\"k\":\n")
	_, page := tell(t, pageSource, rows.String(), Question{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAKeyIsFoundOnThePage(t *testing.T) {
	address := servePage(t)
	p := browser.Open(t, address)
	search := func(text string) string {
		p.Eval(`document.getElementById("search").select()`)
		p.Type(text)
		return p.Eval(shownKeys)
	}
	p.TabTo("#search")
	for text, want := range map[string]string{`corp\ann`: oddKey, "long2": longKey + "2", "k39": "k39", `""`: `""`, "202e": `"a\u202eb"`, "nobody": ""} {
		if got := search(text); got != want {
			t.Errorf("a search for %s shows %q", text, got)
		}
	}

	search("corp")
	p.Type("\r")
	p.WaitFor("section:target", "a: E {")
	if text := p.Text("section:target"); strings.Count(text, "`") != 2*strings.Count(text, "`x`") {
		t.Errorf("there are backticks that are not the key's:\n%s", text)
	}
	shared := p.Eval("location.href")
	p.Go("about:blank")
	p.Go(shared)
	if got := p.Text("section:target h2 a"); got != oddKey {
		t.Errorf("%s leads to the key %q", shared, got)
	}

	search("k1")
	p.CheckLook("why")
	p.Phone()
	if broken := p.Eval(`[...document.querySelectorAll("time")].filter(t => t.getClientRects().length > 1 || t.offsetHeight > 25).length`); broken != "0" {
		t.Errorf("%s times are broken on a phone", broken)
	}

	p.Do(emulation.SetScriptExecutionDisabled(true))
	p.Go("about:blank")
	p.Go(address)
	p.Click(`#keys a[href="#key=k7"]`)
	p.WaitFor("section:target h2", "Key k7")
	if p.Eval(`document.getElementById("search").hidden`) != "true" {
		t.Error("with no script there is a search that does nothing")
	}
}
