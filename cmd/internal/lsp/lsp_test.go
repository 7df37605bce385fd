package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cep/lang/diag"
)

const library = `// The most that one payment may be.
const limit = 500

event Pay {
  card:   string @key
  at:     time   @time
  amount: int
  shop:   { city: string }
}
`

const rules = `import "./lib/pay.cep"

rule large {
  on p: Pay(/* 😀 */ amount > limit)
  with w: Pay over sliding(1h)
  let total = sum(w.amount)
  emit Large { card, total, city: strings.lower(p.shop.city) }
  // The comment of an action.
  each step in [n * 2 for n in [1, total]] { emit Step { step, twice: sum(n for n in [step, step]) } }
}
`

// An editor has a workspace on disk, and remembers what it has told the server.
// Each question replays that to a new server.
type editor struct {
	*testing.T
	dir  string
	sent bytes.Buffer
}

func newEditor(t *testing.T, files map[string]string) *editor {
	e := &editor{T: t, dir: filepath.ToSlash(filepath.Join(t.TempDir(), "my rules"))}
	for name, text := range files {
		path := filepath.Join(e.dir, name)
		e.must(os.MkdirAll(filepath.Dir(path), 0o750))
		e.must(os.WriteFile(path, []byte(text), 0o600))
	}
	e.tell("initialize", object{"rootUri": fileURI(e.dir)})
	return e
}

func standardEditor(t *testing.T) *editor {
	return newEditor(t, map[string]string{
		"lib/pay.cep": library,
		"rules.cep":   rules,
		"other.cep":   "import \"./lib/pay.cep\"\nrule small { on Pay(amount < limit) emit Small {} }\n",
		"alone.cep":   "const limit = 1\nevent Pay { at: time @time }\n",
	})
}

func (e *editor) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *editor) uri(name string) string { return fileURI(e.dir + "/" + name) }

func (e *editor) send(id json.RawMessage, method string, params object) {
	body, err := json.Marshal(params)
	e.must(err)
	e.must(writeFrame(&e.sent, message{ID: id, Method: method, Params: body}))
}

func (e *editor) tell(method string, params object) { e.send(nil, method, params) }

// open opens a text in which ‸ marks the cursor, and returns the parameters that ask about that place.
func (e *editor) open(name, marked string) object {
	before, after, _ := strings.Cut(marked, "‸")
	e.tell("textDocument/didOpen", object{"textDocument": object{"uri": e.uri(name), "text": before + after}})
	return object{"textDocument": object{"uri": e.uri(name)}, "position": positionOf(diag.NewFile("", before), len(before))}
}

func (e *editor) received() (all []message) {
	var out bytes.Buffer
	e.must(Serve(bytes.NewReader(e.sent.Bytes()), &out, "test"))
	for r := bufio.NewReader(&out); ; {
		body, err := readFrame(r)
		if err != nil {
			return all
		}
		var m message
		e.must(json.Unmarshal(body, &m))
		all = append(all, m)
	}
}

// ask decodes the answer into result, or returns the refusal.
func (e *editor) ask(method string, params object, result any) *rpcError {
	e.send(json.RawMessage("1"), "textDocument/"+method, params)
	all := e.received()
	answer := all[len(all)-1]
	if answer.Error == nil {
		e.must(json.Unmarshal(answer.Result, result))
	}
	return answer.Error
}

// marks returns the diagnostics that the editor shows for a file by now.
func (e *editor) marks(name string) (shown []diagnostic) {
	for _, m := range e.received() {
		var p struct {
			URI         string
			Diagnostics []diagnostic
		}
		if json.Unmarshal(m.Params, &p) == nil && p.URI == e.uri(name) {
			shown = p.Diagnostics
		}
	}
	return shown
}

func cursorAt(text, marked string) string {
	return strings.Replace(text, strings.Replace(marked, "‸", "", 1), marked, 1)
}

func TestDiagnosticsFollowUnsavedText(t *testing.T) {
	e := standardEditor(t)
	e.open("rules.cep", rules)
	e.open("lib/pay.cep", strings.Replace(library, "limit", "limits", 1))
	got := e.marks("rules.cep")
	if want := (textRange{position{3, 30}, position{3, 35}}); len(got) != 1 || got[0].Range != want || !strings.Contains(got[0].Message, "`limits`") {
		t.Errorf("after a change in the imported file: %+v", got)
	}
	e.tell("textDocument/didClose", object{"textDocument": object{"uri": e.uri("lib/pay.cep")}})
	if got := e.marks("rules.cep"); got == nil || len(got) != 0 {
		t.Errorf("after it is closed unsaved: %+v", got)
	}
}

func TestFolderIsAProgram(t *testing.T) {
	rule := "rule r { on Pay emit Seen {} }"
	e := newEditor(t, map[string]string{"pay.cep": library, "r.cep": rule})
	e.open("r.cep", rule)
	if got := e.marks("r.cep"); got == nil || len(got) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAllBeneathAFolderIsAProgram(t *testing.T) {
	const rule, all = "rule r { on Pay(amount > limit) emit Seen {} }", `import "rules/..."`
	files := map[string]string{"rules/types/pay.cep": library, "rules/cards/r.cep": rule, "old/pay.cep": library, "all.cep": all}
	e := newEditor(t, files)
	request := e.open("rules/cards/r.cep", cursorAt(rule, "‸limit"))
	if got := e.marks("rules/cards/r.cep"); got == nil || len(got) != 0 {
		t.Errorf("got %+v", got)
	}
	var places []location
	if err := e.ask("references", request, &places); err != nil || len(places) != 2 || places[1].URI != e.uri("rules/types/pay.cep") {
		t.Errorf("the references are %v, %v", places, err)
	}
	want := []location{{URI: e.uri("rules/cards/r.cep")}, {URI: e.uri("rules/types/pay.cep")}}
	if err := e.ask("definition", e.open("all.cep", cursorAt(all, "ru‸les")), &places); err != nil || !slices.Equal(places, want) {
		t.Errorf("the import leads to %v, %v", places, err)
	}
	if got := e.marks("all.cep"); got == nil || len(got) != 0 {
		t.Errorf("the import has %+v", got)
	}
}

func TestCompletion(t *testing.T) {
	const head = "import \"./lib/pay.cep\"\nrule r {\n  on p: Pay\n  with w: Pay over last(3)\n"
	for typed, c := range map[string]struct{ offered, withheld string }{
		"  where p.‸\n}":                                  {"card amount shop", "limit where"},
		"  where p.am‸":                                   {"amount", "limit"},
		"  where p.‸\n  emit Out { card }\n}":             {"amount", "limit"},
		"  where p.shop.‸\n}":                             {"city", "amount"},
		"  where first(w).‸\n}":                           {"amount", "city"},
		"  where strings.‸\n}":                            {"lower", "amount hour"},
		"  with v: Pay(am‸\n}":                            {"amount limit p", "Pay"},
		"  with v: ‸\n}":                                  {"Pay", "limit"},
		"  with v: Pay over ‸\n}":                         {"sliding", "Pay"},
		"  ‸\n}":                                          {"emit where card count math", "amount event"},
		"}\n‸":                                            {"rule event", "emit limit"},
		"}\nevent E { a: ‸ }":                             {"int time", "limit"},
		"}\nevent E { a: int @‸ }":                        {"key from", "int"},
		"}\nevent E { a: js‸ }":                           {"json", "limit"},
		"}\nevent E @‸ { a: int }":                        {"lenient pattern meta", "int"},
		"}\nchannel c: Pay from \"c\" ‸":                  {"format lateness", "syslog"},
		"}\nchannel c: Pay from \"c\" format \"‸\"":       {"syslog access logfmt lines", "limit"},
		"}\nevent E { a: json @from(\"$‸\") }":            {"$row $received", "syslog"},
		"}\nevent E { a: time @format(\"‸\") }":           {"", "syslog $row"},
		"  let url = json.parse(card)\n  where url.‸\n}":  {"", "decode"},
		"}\ntable t: Pay by ‸":                            {"network", "emit"},
		"  where json.‸\n}":                               {"parse type", "lower"},
		"  where ‸\n}":                                    {"json lists url base64 bool each", "parse"},
		"  each n in [p.shop] { emit Out { a: n.‸ } }\n}": {"city", "amount"},
		"  where any(n.‸ for n in [p.shop])\n}":           {"city", "amount"},
		"  where any(‸ for n in [p.shop])\n}":             {"n p", "city"},
		"  where any(n > 0 for n in [1]) and ‸\n}":        {"p", "n"},
		"  // p.‸\n}":                                     {"", "amount emit"},
		"  where \"p.‸\"\n}":                              {"", "amount emit"},
	} {
		checkCompletion(t, head+typed, c.offered, c.withheld)
	}
}

func checkCompletion(t *testing.T, text, offered, withheld string) {
	t.Helper()
	e := standardEditor(t)
	var items []Completion
	if err := e.ask("completion", e.open("new.cep", text), &items); err != nil {
		t.Fatal(err)
	}
	for _, label := range strings.Fields(offered + " " + withheld) {
		want := slices.Contains(strings.Fields(offered), label)
		if got := slices.ContainsFunc(items, func(i Completion) bool { return i.Label == label }); got != want {
			t.Errorf("at %q, %s is offered: %v", text, label, got)
		}
	}
}

func TestHover(t *testing.T) {
	for at, want := range map[string]string{
		"> li‸mit":  "const limit: int = 500\n\nThe most that one payment may be.",
		"w.amount‸": "amount: int",
		"‸lower":    "strings.lower(",
		"card, t‸o": "total: int",
		"[‸step":    "step: int",
	} {
		e := standardEditor(t)
		var got struct{ Contents struct{ Value string } }
		if err := e.ask("hover", e.open("rules.cep", cursorAt(rules, at)), &got); err != nil || !strings.Contains(got.Contents.Value, want) {
			t.Errorf("at %s: %q, %v", at, got.Contents.Value, err)
		}
	}
}

func TestHoverOverATerm(t *testing.T) {
	const text = `event Line @lenient { at: time @time @format("lines")  raw: json @from("$row")  parts: [json]  cidr: string }
channel log: Line from "syslog" format "syslog"
table nets: Line by network(cidr) ttl 1h`
	for at, want := range map[string]string{
		"@‸lenient":     "not a bad row",
		"@ti‸me":        "takes effect",
		": ti‸me":       "An instant",
		": js‸on":       "Any JSON value",
		"[‸json":        "Any JSON value",
		"$r‸ow":         "The whole row",
		`format "sys‸l`: "`facility`",
		"net‸work":      "narrowest",
		`from "sys‸l`:   "",
		`("li‸nes`:      "",
	} {
		e := standardEditor(t)
		var got struct{ Contents struct{ Value string } }
		err := e.ask("hover", e.open("new.cep", cursorAt(text, at)), &got)
		if about := got.Contents.Value; err != nil || !strings.Contains(about, want) || want == "" && about != "" {
			t.Errorf("at %s: %q, %v", at, about, err)
		}
	}
}

func TestCompletionInQuotesReplacesWhatIsTyped(t *testing.T) {
	e := standardEditor(t)
	var items []Completion
	if err := e.ask("completion", e.open("new.cep", `event E { a: json @from("$r‸") }`), &items); err != nil || len(items) == 0 {
		t.Fatalf("got %v, %v", items, err)
	}
	if edit := items[0].TextEdit; fmt.Sprint(edit) != "&{{{0 25} {0 27}} $received}" {
		t.Errorf("the edit is %v", edit)
	}
}

func TestDefinition(t *testing.T) {
	for at, want := range map[string]string{
		"*/ ‸amount": "lib/pay.cep {6 2}",
		"shop.‸city": "lib/pay.cep {7 12}",
		"{ ‸card":    "lib/pay.cep {4 2}",
		"sum(‸w":     "rules.cep {4 7}",
		"[‸n * 2":    "rules.cep {8 26}",
		"sum(‸n":     "rules.cep {8 80}",
		"[‸step":     "rules.cep {8 7}",
		"./l‸ib":     "lib/pay.cep {0 0}",
	} {
		e := standardEditor(t)
		var to location
		err := e.ask("definition", e.open("rules.cep", cursorAt(rules, at)), &to)
		if got := fmt.Sprint(strings.TrimPrefix(to.URI, e.uri("")), " ", to.Range.Start); err != nil || got != want {
			t.Errorf("at %s: %s, %v; want %s", at, got, err, want)
		}
	}
}

func TestRename(t *testing.T) {
	for _, c := range []struct{ at, name, want string }{
		{"> ‸limit", "most", "lib/pay.cep:2 most, other.cep:2 most, rules.cep:4 most"},
		{"let ‸total", "spent", "rules.cep:6 spent, rules.cep:7 total: spent, rules.cep:9 spent"},
		{"[‸n * 2", "m", "rules.cep:9 m, rules.cep:9 m"},
		{"each ‸step", "s", "rules.cep:9 s, rules.cep:9 s, rules.cep:9 s, rules.cep:9 step: s"},
		{"{ ‸card", "pan", "lib/pay.cep:5 pan, rules.cep:7 card: pan"},
		{"‸Large", "Big", "rules.cep:7 Big"},
		{"> ‸limit", "amount", "refused: that would break rules.cep"},
		{"> ‸limit", "not", `refused: "not" cannot be a name`},
		{"‸sum", "add", "refused: `sum` is built in"},
	} {
		e := standardEditor(t)
		request := e.open("rules.cep", cursorAt(rules, c.at))
		request["newName"] = c.name
		var result struct{ Changes map[string][]textEdit }
		var edits []string
		if err := e.ask("rename", request, &result); err != nil {
			reason, _, _ := strings.Cut(err.Message, ":")
			edits = append(edits, "refused: "+reason)
		}
		for uri, list := range result.Changes {
			for _, edit := range list {
				edits = append(edits, fmt.Sprintf("%s:%d %s", strings.TrimPrefix(uri, e.uri("")), edit.Range.Start.Line+1, edit.NewText))
			}
		}
		slices.Sort(edits)
		if got := strings.Join(edits, ", "); got != c.want {
			t.Errorf("%s to %s:\n got %s\nwant %s", c.at, c.name, got, c.want)
		}
	}
}

func TestFormatting(t *testing.T) {
	e := standardEditor(t)
	var edits []textEdit
	err := e.ask("formatting", e.open("new.cep", "const  a=1\r\n"), &edits)
	if want := []textEdit{{textRange{End: position{1, 0}}, "const a = 1\n"}}; err != nil || !slices.Equal(edits, want) {
		t.Errorf("got %v, %v", edits, err)
	}
}

func TestBadMessagesAreAnswered(t *testing.T) {
	e := standardEditor(t)
	e.sent.WriteString("Content-Length: 1\r\n\r\n{")
	e.send(json.RawMessage("1"), "textDocument/codeLens", nil)
	e.send(json.RawMessage("2"), "textDocument/hover", object{"position": "here"})
	e.send(json.RawMessage("3"), "textDocument/hover", object{"textDocument": object{"uri": e.uri("closed.cep")}})
	var codes []int
	for _, m := range e.received() {
		codes = append(codes, m.Error.Code)
	}
	if want := []int{codeParseError, codeMethodNotFound, codeInvalidParams, codeInvalidParams}; !slices.Equal(codes, want) {
		t.Errorf("got %v, want %v", codes, want)
	}
	if err := Serve(strings.NewReader("Content-Length: 99999999999\r\n\r\n"), &bytes.Buffer{}, ""); err == nil {
		t.Error("a huge message was awaited")
	}
}

// FuzzQueries asks everything at any place in any text, as an editor does while someone types.
func FuzzQueries(f *testing.F) {
	text := library + strings.TrimPrefix(rules, `import "./lib/pay.cep"`)
	for cut := 0; cut < len(text); cut += 7 {
		f.Add(text[:cut], "")
		f.Add(text[:cut], text[cut:])
	}
	empty := filepath.ToSlash(f.TempDir())
	f.Fuzz(func(t *testing.T, before, after string) {
		e := &editor{T: t, dir: empty}
		request := e.open("a.cep", before+"‸"+after)
		request["newName"] = "renamed"
		for method := range queries {
			e.send(json.RawMessage("1"), method, request)
		}
		for _, m := range e.received() {
			if m.Error != nil && m.Error.Code != codeRequestFailed {
				t.Error(m.Error)
			}
		}
	})
}
