package play

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"cep/cmd/internal/golden"
	"cep/compiler"
	"cep/runtime/replay"
)

func TestNothingIsWrittenThatWasNotSeenAsItIs(t *testing.T) {
	c := startPings(t, pingRows(1))
	loaded := map[string]version{"p.cep": c.open().Version}
	isSaved := func(seen map[string]version) bool {
		return ask[saved](c, "/api/save", body{"text": "// mine\n", "seen": seen}).IsDone
	}
	equal(t, "unseen", isSaved(nil), false)
	put(t, "p.cep", "// theirs\n")
	equal(t, "changed meanwhile", isSaved(loaded), false)
	equal(t, "the file", content("p.cep"), "// theirs\n")
	equal(t, "agreed to", isSaved(map[string]version{"p.cep": c.open().Version, "other.cep": absent}), true)
	equal(t, "the file", content("p.cep"), "// mine\n")

	c.refused("/api/save?program=other.cep", body{"text": "", "seen": map[string]version{"other.cep": absent}}, "is not open")
	for _, name := range []string{"../up", "a/b", `a\b`, "a.b", strings.Repeat("a", 65)} {
		c.refused("/api/test", body{"text": pings, "case": name}, "a test's name")
	}
	equal(t, "the files", filesHere(), "p.cep x.jsonl")
}

func TestAFileThatWasNotLoadedIsNotTakenForTheDocument(t *testing.T) {
	c := start(t, Options{Sample: []File{{Path: "x.jsonl"}}}, "x.jsonl", pingRows(3), "x.cep", "// precious\n")
	opened := c.open()
	asked := ask[saved](c, "/api/save", body{"text": opened.Text, "seen": map[string]version{opened.Path: opened.Version}})
	if asked.IsDone || asked.Files[0].Version == absent || content("x.cep") != "// precious\n" {
		t.Errorf("got %+v, and the file has %q", asked, content("x.cep"))
	}
}

func TestASaveKeepsLineEndsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no such permissions")
	}
	c := start(t, Options{Program: "link.cep"}, "p.cep", "// a\r\n")
	if os.Symlink("p.cep", "link.cep") != nil || os.Chmod("p.cep", 0o640) != nil {
		t.Fatal("cannot set the file up")
	}
	done := c.agree("/api/save", body{"text": "// a\n// b\n"})
	info, _ := os.Stat("p.cep")
	equal(t, "the file", []any{content("p.cep"), info.Mode(), done.Version}, []any{"// a\r\n// b\r\n", os.FileMode(0o640), c.open().Version})
	_ = os.Chmod("p.cep", 0o440)
	c.refused("/api/save", body{"text": ""}, "read-only")
}

func TestASavedTestPasses(t *testing.T) {
	until := func(text string) (o replay.Options) {
		if err := o.Until.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		return o
	}
	const (
		lost   = pings + "rule lost { on Ping  then no Ping  within 1m  emit Lost {} }\n"
		strict = pings + `channel pings: Ping from "pings" lateness 0s` + "\n"
		two    = strict + "event Pong { at: time @time }\nchannel pongs: Pong from \"pongs\"\nrule pong { on Pong  emit Ponged {} }\n"
		log    = "event Line { time: time @time  host: string @key }\nchannel log: Line from \"log\" format \"syslog\"\nrule line { on Line  emit Seen {} }\n"
	)
	rows, x := pingRows(103), []File{{Path: "x.jsonl"}}
	files := []string{
		"x.jsonl", rows, "bad.jsonl", rows + "oops\n", "late.jsonl", rows + rows, "data", rows,
		"pongs.csv", "at\n2026-03-01T09:00:00Z\n", "auth.log", "Mar  1 09:00:00 gate sshd[1]: one\n",
	}
	for name, test := range map[string]struct {
		text    string
		options Options
		results int
		input   string
	}{
		"a copy":         {pings, Options{Sample: x}, 3, "p.a.jsonl"},
		"no extension":   {pings, Options{Sample: []File{{Path: "data"}}}, 3, "p.a.jsonl"},
		"a bad row":      {pings, Options{Sample: []File{{Path: "bad.jsonl"}}}, 3, "p.a.jsonl"},
		"late rows":      {strict, Options{Sample: []File{{Path: "late.jsonl"}}}, 4, "p.a.jsonl"},
		"sorted":         {strict, Options{Sample: []File{{Path: "late.jsonl"}}, Run: replay.Options{Sort: true}}, 6, "p.a.jsonl"},
		"until done":     {lost, Options{Sample: x, Run: until("done")}, 5, "p.a.jsonl"},
		"until a while":  {lost, Options{Sample: x, Run: until("59s")}, 4, "p.a.jsonl"},
		"two files":      {pings, Options{Sample: []File{{Path: "x.jsonl"}, {Path: "data"}}}, 6, "p.a.jsonl"},
		"two channels":   {two, Options{Sample: []File{{"pings", "x.jsonl"}, {"pongs", "pongs.csv"}}}, 4, "p.a/pings.jsonl p.a/pongs.jsonl"},
		"a log":          {log, Options{Sample: []File{{Path: "auth.log"}}}, 1, "p.a.log"},
		"a log and more": {log, Options{Sample: []File{{Path: "auth.log"}}, Run: until("done")}, 1, "p.a.log"},
		"a setting":      {pings, Options{Sample: x, Set: compiler.Settings{"limit": "102"}}, 1, "p.a.jsonl"},
	} {
		t.Run(name, func(t *testing.T) {
			test.options.Program = "p.cep"
			c := start(t, test.options, append(files, "p.cep", pings+"// before\n")...)
			var written []string
			for _, f := range c.agree("/api/test", body{"text": test.text, "case": "a"}).Files {
				written = append(written, strings.ReplaceAll(f.Path, `\`, "/"))
			}
			equal(t, "written", strings.Join(written, " "), "p.cep "+test.input+" p.a.golden")
			equal(t, "results", strings.Count(content("p.a.golden"), "\n"), test.results)
			var output strings.Builder
			if passed, err := golden.Test(t.Context(), []string{"."}, golden.Options{Set: test.options.Set}, &output); !passed {
				t.Errorf("cep test: %s%v", &output, err)
			}
		})
	}
}

func TestATestThatWouldDoHarmOrFailIsRefused(t *testing.T) {
	rows := pingRows(101) + "oops\n"
	c := start(t, Options{Program: "p.cep"}, "p.cep", pings, "p.jsonl", rows, "p.old.csv", "")
	equal(t, "the name proposed", c.run(pings).Case, "sample")
	c.refused("/api/test", body{"text": pings, "case": ""}, "p.jsonl is the sample")
	c.refused("/api/test", body{"text": pings, "case": "old"}, "p.old.csv is the input of a test of that name")
	overflow := strings.Replace(pings, "p.ms }", "p.ms * 9223372036854775807 }", 1)
	c.refused("/api/test", body{"text": overflow, "case": "a"}, "1 fault in rules")
	equal(t, "the files", filesHere()+content("p.jsonl"), "p.cep p.jsonl p.old.csv"+rows)
}
