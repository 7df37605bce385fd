package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"cep/runtime/internal/testing/browser"
	"cep/runtime/internal/testing/project"
)

// A workbench is `cep play` in a folder of its own, and its page.
type workbench struct {
	*browser.Page
	*process
	folder, address string
}

// openWorkbench writes files, as name and text in turn, and starts `cep play` among them.
func openWorkbench(t *testing.T, args []string, files ...string) *workbench {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	w := &workbench{folder: t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(w.folder, files[i]), []byte(files[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	w.process = startFrom(t, "sh", append([]string{"-c", `cd "$0" && exec "$@"`, w.folder, binary, "play"}, args...)...)
	w.address = w.prints(1)[0]
	w.Page = browser.Open(t, w.address)
	w.settle()
	return w
}

const codeMirror = "document.querySelector('.CodeMirror').CodeMirror"

// settle waits until the text has been checked and run, and the view is drawn.
func (w *workbench) settle() {
	w.t.Helper()
	w.Wait("document.querySelectorAll('#status[aria-busy=false], #view[aria-busy=false]').length == 2")
}

// selectText selects the first place at which the program has a text, so that typing replaces it.
func (w *workbench) selectText(text string) {
	w.Eval(fmt.Sprintf(`((cm, text, at = cm.getValue().indexOf(text)) => {
		cm.focus(); cm.setSelection(cm.posFromIndex(at), cm.posFromIndex(at + text.length)) })(%s, %q)`, codeMirror, text))
}

func (w *workbench) waitForProgram(text string) {
	w.t.Helper()
	w.Wait(fmt.Sprintf("%s.getValue().includes(%q)", codeMirror, text))
}

func (w *workbench) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.folder, name))
	return string(text)
}

func exampleText(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(project.Path("examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestWorkbenchFromAMistakeToAGoldenTest(t *testing.T) {
	t.Parallel()
	// What stands before the rules has characters of two UTF-16 units, so each offset after it is put to the test.
	program := "// 🔑🔑 é\n" + exampleText(t, "logins.cep")
	w := openWorkbench(t, []string{"logins.cep", "logins.jsonl"}, "logins.cep", program, "logins.jsonl", exampleText(t, "logins.jsonl"))
	w.WaitFor("#view", "attempts: 7")
	w.WaitFor(".code-keyword", "event")
	w.CheckLook("play-results")

	w.selectText("not ok")
	w.Type("not okk")
	w.Wait("document.querySelector('.code-error').innerText == 'okk'")
	w.WaitFor("#mistakes", "did you mean ok?")
	w.WaitFor("#stale", "last good run")
	w.WaitFor("#view", "attempts: 7")
	w.CheckLook("play-mistake")

	w.selectText("okk")
	w.Type("fails.o")
	w.WaitFor(".CodeMirror-hints", "bool")
	w.Screenshot("play-completion")
	w.Type(kb.Tab)
	w.waitForProgram("not fails.ok)")
	w.selectText("fails.ok")
	w.Type("    ok")
	w.Wait("!document.querySelector('.CodeMirror-hints')")
	w.TabTo("[data-tab=results]") // the editor lets the focus go
	w.Click("#format")
	w.Wait(fmt.Sprintf("%s.getValue() == %q", codeMirror, program))
	w.settle()

	w.selectText("> 10")
	w.Type("> 8")
	w.WaitFor("#changes-count", "2")
	w.Click("[data-tab=changes]")
	w.WaitFor("#view .results", "users: 9")
	w.WaitFor("#view .edit", "> 8")
	w.CheckLook("play-changes")

	w.Click("[data-tab=results]")
	w.settle()
	w.Click("#view li a")
	w.Wait("location.search == '?tab=timeline&rule=brute_force&key=ann'")
	w.Go(w.Eval("location.href")) // the view and the edit both outlast a reload
	w.settle()
	w.waitForProgram("> 8")
	w.Eval("fetch(document.querySelector('iframe').src).then(r => r.text()).then(text => window.timeline = text)")
	w.Wait("timeline.includes('BruteForce')")
	w.CheckLook("play-timeline")

	edited := strings.Replace(program, "> 10", "> 8", 1)
	w.Type("s", chromedp.KeyModifiers(input.ModifierCtrl))
	w.WaitFor("#saved", "Saved")
	if got := w.file("logins.cep"); got != edited {
		t.Errorf("it saved\n%s", got)
	}

	w.Click("#save-test")
	w.WaitFor("#plan", "logins.golden is new")
	w.CheckLook("play-test")
	w.Click("#confirm")
	w.WaitFor("#plan", "1 passed, 0 failed")
	w.Click("#close")
	if got := start(t, "test", w.folder).wait(0); !strings.Contains(w.file("logins.golden"), `"users":9`) {
		t.Errorf("cep test says %q of\n%s", got, w.file("logins.golden"))
	}

	w.selectText("> 8")
	w.Type("> 7")
	if err := os.WriteFile(filepath.Join(w.folder, "logins.cep"), []byte(edited+"// theirs\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	w.Click("#save")
	w.WaitFor("#plan", "has changed on disk")
	w.Click("#load")
	w.waitForProgram("// theirs")
	w.stop()
}

func TestWorkbenchKeepsTheTextOfRowsAsText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)></script>`
	var rows strings.Builder
	for i := range 150 {
		fmt.Fprintf(&rows, `{"at":"2026-03-01T09:%02d:%02dZ","user":"%s%d","<b>":"%s","n":%d}`+"\n",
			i/60, i%60, markup, i%3, strings.Repeat("long", 50), 9007199254740993+i)
		if i == 1 {
			rows.WriteString(markup + "\n")
		}
	}
	w := openWorkbench(t, []string{"odd.jsonl"}, "odd.jsonl", rows.String())
	w.waitForProgram("Inferred from 150 rows")
	w.WaitFor("#view", markup)
	w.WaitFor("#view", "9007199254740993")
	w.CheckLook("play-inferred")
	w.Click("#next")
	w.WaitFor("#range", "101–150 of 150 results")

	w.Click("[data-tab=rows]")
	w.WaitFor("#range", "of 151 rows")
	w.WaitFor("#view tr.bad", markup)
	w.WaitFor("#view tr.cause", "JSON")
	w.CheckLook("play-rows")
	w.TabTo("[name=find]")
	w.Type("09:02:29" + kb.Enter)
	w.Wait("document.querySelector('#range').innerText == '1 row'")
	if got := w.Eval("document.querySelectorAll('img, #view script').length"); got != "0" {
		t.Errorf("%s elements were made of the rows' text", got)
	}
	if entries, _ := os.ReadDir(w.folder); len(entries) != 1 {
		t.Errorf("nothing was saved, but the folder has %v", entries)
	}
	w.stop()
}

func TestWorkbenchOffersTheExamples(t *testing.T) {
	t.Parallel()
	w := openWorkbench(t, nil)
	w.WaitFor("#view", "BruteForce")
	w.TabTo("#chooser")
	w.Type("i")
	w.WaitFor("#save", "Save impossible_travel.cep")
	w.settle()
	w.Click("#save")
	w.WaitFor("#plan", "data/machines.csv is new")
	w.Click("#confirm")
	w.WaitFor("#saved", "Saved")
	start(t, "run", filepath.Join(w.folder, "impossible_travel.cep"), project.Path("examples", "impossible_travel.jsonl")).wait(0)
	w.stop()
}
