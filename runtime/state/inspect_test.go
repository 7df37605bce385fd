package state_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/testing/generate"
	"cep/runtime/internal/testing/project"
	"cep/runtime/replay"
	"cep/runtime/state"
)

const inspected = "testdata/inspect/"

// savedRun returns the state file of a run, whose last instant stays open if until is empty.
func savedRun(t testing.TB, net *network.Network, until string, args ...string) *bytes.Reader {
	t.Helper()
	var file bytes.Buffer
	o := replay.Options{Save: &file, Threads: 2}
	var err error
	if until != "" {
		err = o.Until.UnmarshalText([]byte(until))
	}
	if err == nil {
		o.Inputs, err = replay.Inputs(net, args, nil)
	}
	if err == nil {
		_, err = replay.Run(t.Context(), net, o)
	}
	if err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(file.Bytes())
}

func savedShop(t *testing.T, until string) *bytes.Reader {
	t.Helper()
	p, err := compiler.Open(inspected+"all.cep", compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return savedRun(t, p.Network, until, "shop="+inspected+"shop.jsonl", "outages="+inspected+"outages.jsonl")
}

func rowsFile(t testing.TB, rows string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.jsonl")
	if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func inspection(t testing.TB, file *bytes.Reader, q state.Question) string {
	t.Helper()
	var out strings.Builder
	if err := state.Inspect(t.Context(), file, q, &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestInspectShowsEveryKindOfPart(t *testing.T) {
	t.Parallel()
	file := savedShop(t, "2026-03-01T09:05:00Z")
	var text strings.Builder
	for _, q := range []state.Question{
		{Key: new("ann")},
		{Key: new("ann"), Rule: "testing", Limit: 1},
		{Key: new("ann"), Rule: "points"},
		{Key: new(`"bob"`)},
		{Key: new("cat,7")},
		{Key: new("10.0.0.1")},
		{Rule: "overall"},
		{Rule: "history"},
		{Key: new("\x1b[2J\n")},
		{Key: new("bob"), Rule: "busy"},
	} {
		asked, _ := json.Marshal(q)
		fmt.Fprintf(&text, "=== %s\n%s", asked, inspection(t, file, q))
	}
	for _, until := range []string{"", "2026-03-01T10:00:00Z", "done"} {
		fmt.Fprintf(&text, "=== until %q\n%s", until, inspection(t, savedShop(t, until), state.Question{Key: new("ann"), Rule: "busy"}))
	}
	for name, got := range map[string]string{
		"text.golden": text.String(),
		"json.golden": inspection(t, file, state.Question{Key: new("ann"), JSON: true, Limit: 2}),
	} {
		if *project.Update {
			if err := os.WriteFile(inspected+name, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(inspected + name); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); -update rewrites it:\n%s", name, err, got)
		}
	}
}

func TestInspectTellsOfEventsThatWait(t *testing.T) {
	t.Parallel()
	p, err := compiler.CompileText("wait.cep", `
		event E { k: string @key, at: time @time }
		rule twice { on E then E within 1h emit R { k } }`, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w := statefile.NewWriter(&file, p.Network, 0, nil)
	for i, key := range []string{"ann", "ann", "bob", "ann"} {
		at := int64(i) * int64(time.Minute)
		e := engine.Event{Time: at, Fields: []value.Value{value.OfString(key), value.OfTime(at)}}
		if err := w.Event(statefile.Event{Event: e, Ran: i == 0}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	const want = "yet to take effect: 2 events, from 1970-01-01T00:01:00Z to 1970-01-01T00:03:00Z\n"
	if got := inspection(t, bytes.NewReader(file.Bytes()), state.Question{Key: new("ann")}); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestInspectBlamesTheQuestion(t *testing.T) {
	t.Parallel()
	file := savedShop(t, "")
	for want, q := range map[string]state.Question{
		"give --key, or else --rule":     {},
		"did you mean `overall`?":        {Rule: "overal"},
		"the program has testing, ":      {Rule: "zzzzzzzz"},
		"rule overall has no key":        {Key: new("ann"), Rule: "overall"},
		"rule busy has a session for":    {Rule: "busy"},
		"state points has a session for": {Rule: "points"},
		"--limit must be":                {Key: new("ann"), Limit: -1},
		"--key takes up to":              {Key: new(strings.Repeat("k", 1<<20+1))},
	} {
		var out strings.Builder
		err := state.Inspect(t.Context(), file, q, &out)
		if _, blamed := errors.AsType[state.UsageError](err); !blamed || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v and %q, want %q", err, &out, want)
		}
	}
}

// A shown is as much of the JSON as tests read.
type shown struct {
	Clock    time.Time
	Complete bool
	Rules    []struct {
		Attempts []struct {
			Deadline *time.Time
			Events   []struct{ Time time.Time }
		}
		Windows []struct {
			Count, Omitted int
			Rows           []struct{ Leaves *time.Time }
			Panes          []struct{ Count int }
		}
	}
}

func shownOf(t testing.TB, file *bytes.Reader, q state.Question) (s shown) {
	t.Helper()
	q.JSON = true
	if err := json.Unmarshal([]byte(inspection(t, file, q)), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestInspectFloodsNoTerminal(t *testing.T) {
	t.Parallel()
	const rows = 5000
	p, err := compiler.CompileText("large.cep", `
		event E { k: int @key, at: time @time, text: string }
		rule large { on w: E over sliding(1d) where count_distinct(w.text) < 0 emit R { k } }`, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	row := `{"k":-7,"at":"2026-03-01T09:00:00Z","text":"` + strings.Repeat("long ", 100) + `"}` + "\n"
	file := savedRun(t, p.Network, "1s", rowsFile(t, strings.Repeat(row, rows)))

	q := state.Question{Key: new("-7")}
	if text := inspection(t, file, q); len(text) > 5000 || !strings.Contains(text, "… 4,990 rows not shown") {
		t.Errorf("as text:\n%.6000s", text)
	}
	if whole := shownOf(t, file, q); !whole.Complete || len(whole.Rules[0].Windows[0].Rows) != rows {
		t.Error("the JSON is not whole")
	}
	q.Limit = 3
	if cut := shownOf(t, file, q); cut.Complete || cut.Rules[0].Windows[0].Omitted != rows-3 {
		t.Errorf("with a limit: %+v", cut)
	}
}

func TestInspectTakesAnyProgram(t *testing.T) {
	t.Parallel()
	var attempts, windows int
	for seed := range uint64(60) {
		c := []func(uint64) generate.Case{generate.New, generate.Sequences}[seed%2](seed)
		file := savedCase(t, c)
		var first struct{ K string }
		if err := json.Unmarshal([]byte(c.Rows[0].JSON), &first); err != nil {
			t.Fatal(err)
		}
		for _, key := range []string{first.K, "0", first.K + ",0"} {
			inspection(t, file, state.Question{Key: &key, Limit: 1})
			s := shownOf(t, file, state.Question{Key: &key})
			for _, rule := range s.Rules {
				attempts, windows = attempts+len(rule.Attempts), windows+len(rule.Windows)
			}
			if fault := s.fault(); fault != "" {
				t.Fatalf("seed %d, key %s: %s\n%s", seed, key, fault, c)
			}
		}
	}
	if attempts < 20 || windows < 10 {
		t.Errorf("only %d attempts and %d windows were shown", attempts, windows)
	}
}

func savedCase(t *testing.T, c generate.Case) *bytes.Reader {
	t.Helper()
	files := fstest.MapFS{"p.cep": {Data: []byte(c.Program())}}
	for name, text := range generate.Tables {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	cepx, _, err := compiler.Compile(files, []string{"p.cep"}, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	net, err := compiler.Load(cepx)
	if err != nil {
		t.Fatal(err)
	}
	rows := make([]string, len(generate.Channels))
	for _, row := range c.Rows {
		if !row.Late {
			rows[row.Channel] += row.JSON + "\n"
		}
	}
	var args []string
	for i, channel := range generate.Channels {
		args = append(args, channel+"="+rowsFile(t, rows[i]))
	}
	return savedRun(t, net, "", args...)
}

// fault returns what cannot be true of a whole report, if anything.
func (s *shown) fault() string {
	isPast := func(t *time.Time) bool { return t != nil && t.Before(s.Clock) }
	for _, rule := range s.Rules {
		for _, a := range rule.Attempts {
			inOrder := slices.IsSortedFunc(a.Events, func(a, b struct{ Time time.Time }) int { return a.Time.Compare(b.Time) })
			if isPast(a.Deadline) || !inOrder {
				return fmt.Sprintf("at %v there is the attempt %+v", s.Clock, a)
			}
		}
		for _, w := range rule.Windows {
			events := len(w.Rows)
			for _, pane := range w.Panes {
				events += pane.Count
			}
			if events != w.Count || len(w.Rows) > 0 && isPast(w.Rows[0].Leaves) {
				return fmt.Sprintf("at %v there is the window %+v", s.Clock, w)
			}
		}
	}
	return ""
}
