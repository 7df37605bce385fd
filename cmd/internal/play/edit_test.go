package play

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"cep/cmd/internal/lsp"
)

// marked returns what a mark covers, as the page would find it.
func marked(text string, m mark) string {
	return string(utf16.Decode(utf16.Encode([]rune(text))[m.From:m.To]))
}

func TestMistakesAndColoursAreInThePagesUnits(t *testing.T) {
	text := `event T { at: time @time  from: string } // 🔑
rule r { on t: T(from == "é🔑" and frmo == "")  emit E { n: 5m } }`
	c := ask[checked](startPings(t, ""), "/api/check", body{"text": text})
	if len(c.Mistakes) != 1 {
		t.Fatalf("got %+v", c.Mistakes)
	}
	m := c.Mistakes[0]
	equal(t, "the mistake", []string{marked(text, m.mark), m.Class, m.Place, m.Help}, []string{"frmo", "error", "line 2", "did you mean `from`?"})

	classes := map[string]string{}
	for _, colour := range c.Colours {
		classes[colour.Class] += marked(text, colour) + " "
	}
	equal(t, "the colours", classes, map[string]string{
		"keyword": "event rule on and emit ", "type": "T time string T E ", "attribute": "@time ", "comment": "// 🔑 ",
		"function": "r ", "string": `"é🔑" "" `, "number": "5m ",
	})
}

func TestCompletionAndFormatting(t *testing.T) {
	c := startPings(t, "")
	before, _, _ := strings.Cut("// 🔑\n"+pings, "s } }")
	cursor := len(utf16.Encode([]rune(before)))
	got := ask[completions](c, "/api/complete", body{"text": before + " } }", "cursor": cursor})
	if got.From != cursor-1 || !slices.ContainsFunc(got.Words, func(w lsp.Completion) bool { return w.Detail == "ms: int" }) {
		t.Errorf("at %d: got %+v", cursor, got)
	}
	for _, outside := range []int{-5, 4, 1 << 62} { // 4 is half way through a character
		ask[completions](c, "/api/complete", body{"text": before, "cursor": outside})
	}
	equal(t, "formatted", ask[string](c, "/api/format", body{"text": "const  a=1"}), "const a = 1\n")
	c.refused("/api/format", body{"text": "const ="}, "until its syntax is mended")
	c.refused("/api/check", body{"text": strings.Repeat(" ", maxText+1)}, "up to 1 MiB")
}

func TestOnlyItsOwnPageIsAnswered(t *testing.T) {
	c := startPings(t, pingRows(1))
	save := body{"text": "// theirs", "seen": map[string]version{"p.cep": c.open().Version}}
	for name, change := range map[string]func(*http.Request){
		"another origin":     func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:81") },
		"a sandboxed frame":  func(r *http.Request) { r.Header.Set("Origin", "null") },
		"a script elsewhere": func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") },
		"a name that leads here": func(r *http.Request) {
			r.Host = "example.com"
			r.Header.Set("Origin", "http://example.com")
		},
	} {
		for _, r := range []*http.Request{newRequest("/api/open", nil), newRequest("/timeline", nil), newRequest("/api/save", save)} {
			change(r)
			equal(t, name+" at "+r.URL.Path, c.serve(r).Code, http.StatusForbidden)
		}
	}
	equal(t, "the program", content("p.cep"), pings)
	if policy := c.try("/", nil).Header().Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") {
		t.Errorf("the page's policy is %q", policy)
	}
}
