package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cep/runtime/internal/testing/browser"
)

// consoleText is what a stranger may put in a key or a field.
const consoleText = `</td><img src=x onerror="alert(1)">&amp;'{{.}} javascript:alert(2)#?%` + "\u202e"

// A consoleRig is a server with its console open in a browser, behind a proxy that adds a prefix to every path.
type consoleRig struct {
	*browser.Page
	t      *testing.T
	server *server
	home   string
}

func TestServersConsole(t *testing.T) {
	t.Parallel()
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnprocessableEntity) }))
	defer hook.Close()
	s := serve(t, "testdata/console.cep", "--to", hook.URL)
	target, _ := url.Parse(s.url)
	proxy := httptest.NewServer(http.StripPrefix("/behind/a/proxy", httputil.NewSingleHostReverseProxy(target)))
	defer proxy.Close()
	home := proxy.URL + "/behind/a/proxy/"
	c := consoleRig{browser.Open(t, home+"results"), t, s, home}

	c.followsResults()
	c.filtersByKeyboard()
	c.showsKeys()
	c.showsRules()
	c.showsRejectedRows()
	c.goesStale()
}

func (c consoleRig) login(user string, ok bool, note string) {
	row, _ := json.Marshal(map[string]any{"type": "Login", "user": user, "ok": ok, "note": note})
	c.server.ask(http.MethodPost, "/v1/events?wait", string(row))
}

func (c consoleRig) guess(user, note string) {
	c.login(user, false, "")
	c.login(user, false, "")
	c.login(user, true, note)
}

func (c consoleRig) expect(expression, want string) {
	c.t.Helper()
	if got := c.Eval(expression); got != want {
		c.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (c consoleRig) followsResults() {
	c.WaitFor("main", "No result yet")
	c.expect("[document.title, document.querySelector('#badge').className]", "Results · console · cep,badge good")
	c.TabTo("[name=key]")
	c.Type("half typed")
	c.guess("ann", "first")
	c.WaitFor("#results", "first")
	c.expect("document.activeElement.value", "half typed")

	c.TabTo("#result-2 .key a")
	c.Eval("getSelection().selectAllChildren(document.activeElement)")
	c.guess(consoleText, strings.Repeat(consoleText, 20))
	c.WaitFor("#results .key", "<img src=x")
	c.expect("[document.activeElement.closest('tr').id, getSelection(), document.images.length]", "result-2,ann,0")
	c.CheckLook("console-results")

	c.Click("#pause")
	c.WaitFor("form", "Paused")
	c.login("later", true, "")
	c.Go(c.Eval("location.href"))
	c.expect("document.querySelector('#results').innerText.includes('later')", "false")
	c.Click("#resume")
	c.WaitFor("#results", "later")
}

func (c consoleRig) filtersByKeyboard() {
	const rules = "[...document.querySelectorAll('#results .name')].map(cell => cell.innerText)"
	c.TabTo("[name=meta]")
	c.Type("severity=high\r")
	c.Wait("location.search.includes('severity') && document.querySelector('footer')")
	c.expect(rules, "guessed,guessed")
	c.TabTo("[name=key]")
	c.Type("ann\r")
	c.Wait("location.search.includes('ann') && document.querySelector('footer')")
	c.expect(rules, "guessed")

	c.TabTo(".timeline")
	c.Type("\r")
	c.Wait("location.pathname.endsWith('/proxy/v1/why')")
	c.WaitFor("body", "Guessed")
	c.Eval("history.back()")
	c.Wait("document.querySelector('[name=key]').value == 'ann'")
}

func (c consoleRig) showsKeys() {
	c.Go(c.home + "results?rule=guessed")
	c.Click("#results .key a")
	c.WaitFor("#state", "visits")
	c.expect("document.querySelector('[name=key]').value", consoleText)

	c.server.ask(http.MethodPost, "/v1/events", `{"type":"Plan","user":"bob","tier":"gold"}`)
	c.login("bob", true, "")
	c.login("bob", false, "")
	c.login("bob", false, "")
	c.Go(c.home + "key?key=bob")
	for _, want := range []string{"success: Login(ok)", "), when it expires", "count(l) = 1", "count(l) > 100 for 1h", "tier gold"} {
		c.WaitFor("#state", want)
	}
	c.CheckLook("console-key")
	c.Go(c.home + "key?rule=total")
	c.WaitFor("#state", "Quiet until")

	c.Go(c.home + "key?key=nobody")
	c.WaitFor("#state", "Nothing is kept")
	c.Click("#timelines a")
	c.Wait("location.search == '?key=nobody&rule=guessed' && document.body.innerText.includes('nobody')")
}

func (c consoleRig) showsRules() {
	c.Go(c.home + "rules?find=auth")
	c.expect("document.querySelectorAll('#rules tbody tr').length", "1")
	c.CheckLook("console-rules")
	c.Click("#rules a")
	c.WaitFor(".source", "// Two failures, and then a success.\nrule guessed @meta(")
	c.Click("#samples summary")
	c.guess("carl", "")
	c.WaitFor("figcaption", "3 in this plot")
	c.expect("[document.querySelector('#samples').open, document.querySelectorAll('.plot path[d^=M]').length]", "true,3")
	c.CheckLook("console-rule")
}

func (c consoleRig) showsRejectedRows() {
	c.Go(c.home + "rejected?reason=malformed")
	c.server.try(http.MethodPost, "/v1/events", `{"type":"Login","user":"<b>ann</b>","ok":"perhaps"}`)
	for _, want := range []string{`"<b>ann</b>"`, "field ok", "Mend the sender"} {
		c.WaitFor("#rejected", want)
	}
	c.Go(c.home + "rejected")
	c.WaitFor("#rejected", "422")
	c.CheckLook("console-rejected")
}

func (c consoleRig) goesStale() {
	c.Go(c.home)
	counted := fmt.Sprintf("1 malformed, %d undeliverable", len(c.server.results(0)))
	c.WaitFor("#headlines", counted)
	c.WaitFor("#table-Destinations", "Backlog")
	c.CheckLook("console-overview")
	c.server.kill()
	c.Wait("document.title.startsWith('No answer') && !document.querySelector('#stale').hidden")
	c.expect("document.querySelector('#badge').className", "badge bad")
	c.CheckLook("console-stale")

	c.server.restart()
	c.Wait("!document.title.startsWith('No answer') && document.querySelector('#stale').hidden")
	c.WaitFor("#headlines", "1 malformed")
	c.WaitFor("#headlines", "undeliverable")
	c.Go(c.home + "rule?name=guessed") // whose program now comes from the journal
	c.WaitFor(".source", "// Two failures")
}

func TestServersConsoleTellsAheadFromMalformed(t *testing.T) {
	t.Parallel()
	token := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(token, []byte("a-long-enough-token"), 0o600); err != nil {
		t.Fatal(err)
	}
	owner := []string{"Authorization", "Bearer a-long-enough-token"}
	s := serve(t, "../../../examples/logins.cep", "--http-token-file", token)
	s.ask(http.MethodPost, "/v1/events", `{"user":"ann","at":"2199-01-01T00:00:00Z","host":"h","ok":true}`, owner...)
	s.stop()
	s.restart()
	if page := s.ask(http.MethodGet, "/rejected", "", owner...); !strings.Contains(page, "0 malformed, 1 ahead") || !strings.Contains(page, "--max-ahead") {
		t.Errorf("got %s", page)
	}
}
