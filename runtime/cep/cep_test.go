package cep_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/cep"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var resultID = regexp.MustCompile(`,"id":"[^"]*","data"`)

// The engine is replaced by its own snapshot after every event, and must still print the golden file.
func TestGoldenCasesThroughSnapshots(t *testing.T) {
	cases := os.DirFS("../../testdata/cases/full")
	for name, channel := range map[string]string{
		"out_of_order": "feed", "retries": "events", "channels": "shop", "imported": "events",
		"baskets": "events", "each_by_the_clock": "events", "kept_json": "events",
	} {
		t.Run(name, func(t *testing.T) {
			program := must(cep.CompileFS(cases, name+".cep"))
			engine := program.NewEngine()
			var results []cep.Result
			for row := range bytes.Lines(must(os.ReadFile("../../testdata/cases/full/" + name + ".jsonl"))) {
				results = append(results, must(engine.Push(channel, row))...)
				engine = must(program.Restore(must(engine.Snapshot())))
			}
			var got bytes.Buffer
			for _, r := range append(results, must(engine.Advance(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)))...) {
				got.Write(resultID.ReplaceAll(must(json.Marshal(r)), []byte(`,"data"`)))
				got.WriteByte('\n')
			}
			if want := must(os.ReadFile("../../testdata/cases/full/" + name + ".golden")); got.String() != string(want) {
				t.Errorf("got\n%swant\n%s", &got, want)
			}
		})
	}
}

func TestFindingsLeaveTheEngineRunning(t *testing.T) {
	engine := must(cep.Compile(orders)).NewEngine()
	must(engine.Push("events", Event{"Order", 1, nine}))
	must(engine.Push("events", Event{"Viewed", 1, nine}))
	if _, err := engine.Push("events", Event{"Paid", 1, nine.Add(-time.Second)}); !errors.Is(err, cep.ErrLate) {
		t.Errorf("an older event: %v", err)
	}
	if _, err := engine.Push("events", []byte(`{"type":"Paid","id":"one"}`)); !errors.Is(err, cep.ErrMalformed) {
		t.Errorf("a bad event: %v", err)
	}
	if _, err := engine.Push("shop", Event{}); err == nil || !strings.Contains(err.Error(), "reads events") {
		t.Errorf("an unknown channel: %v", err)
	}
	if results := must(engine.Advance(nine.Add(10 * time.Minute))); len(results) != 1 {
		t.Errorf("got %v at the deadline", results)
	}
	if got := engine.Counts(); got != (cep.Counts{OtherTags: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestFunctions(t *testing.T) {
	for _, c := range []struct {
		call string
		fn   any
		want string // the data, or a part of the error
	}{
		{"my.f(2, 1.5)", func(n int, f float64) float64 { return float64(n) * f }, `{"v":3}`},
		{"my.f(now, 1h)", time.Time.Add, `{"v":"2026-03-01T10:00:00Z"}`},
		{"my.f(true)", func(bool) (int64, bool) { return 1, false }, `{"v":null}`},
		{`my.f("1m")`, time.ParseDuration, `{"v":"1m"}`},
		{`my.f("soon")`, time.ParseDuration, "invalid duration"},
		{"my.f(e.x)", math.Log, "out of range"},
		{"my.f(1)", func([]int) int { return 0 }, "no type for a parameter"},
		{"my.f(1)", func(int) {}, "must return a value"},
		{"my.f(1)", nil, "not a function"},
	} {
		program, err := cep.Compile("event E { at: time @time  x: float } rule r { on e: E emit R { v: "+c.call+" } }",
			cep.Function{Name: "my.f", Func: c.fn})
		var results []cep.Result
		if err == nil {
			results, err = program.NewEngine().Push("events", map[string]any{"at": nine, "x": 0})
		}
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && string(results[0].Data) != c.want {
			t.Errorf("%s: got %s and %v, want %s", c.call, results, err, c.want)
		}
	}
}

// The manual's program is built as a user would build it, in a module of its own.
func TestTheManualFromAnotherModule(t *testing.T) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("../../docs/embedding.md"))), "```go\n")
	source, rest, _ := strings.Cut(rest, "```")
	_, rest, _ = strings.Cut(rest, "```text\n")
	want, _, _ := strings.Cut(rest, "```")

	folder, root := t.TempDir(), must(filepath.Abs("../.."))
	for name, text := range map[string]string{
		"main.go": source,
		"go.mod":  "module example\n\ngo 1.26.0\n\nrequire cep v0.0.0\n\nreplace cep => " + root + "\n",
		"go.sum":  string(must(os.ReadFile("../../go.sum"))),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	goTool := func(args ...string) string {
		var stderr bytes.Buffer
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Stderr = folder, &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, &stderr)
		}
		return string(out)
	}
	if got := goTool("run", "-mod=mod", "."); got != want || want == "" {
		t.Errorf("got %q, want %q", got, want)
	}
	if heavy := regexp.MustCompile(`.*(pulsar|serf|pebble).*`).FindString(goTool("list", "-deps", ".")); heavy != "" {
		t.Errorf("embedding links %s", heavy)
	}
}

func TestEveryFormOfAnEventIsRead(t *testing.T) {
	program := must(cep.Compile(`event Call { at: time @time  took: duration }  rule all { on c: Call emit Took { took: c.took } }`))
	const row = `{"at":"2026-03-01T09:00:00Z","took":"1m30s"}`
	at := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	type call struct {
		At   time.Time     `json:"at"`
		Took time.Duration `json:"took"`
	}
	for _, event := range []any{
		row, []byte(row), json.RawMessage(row), map[string]any{"at": at, "took": 90 * time.Second}, &call{at, 90 * time.Second},
	} {
		results, err := program.NewEngine().Push("events", event)
		if err != nil || len(results) != 1 || string(results[0].Data) != `{"took":"1m30s"}` {
			t.Errorf("%T gives %v, %v", event, results, err)
		}
	}
}

func TestLoadOpensACompiledFile(t *testing.T) {
	cepx := network.Encode(must(compiler.CompileText("orders.cep", orders, compiler.Options{})).Network.Program)
	engine := must(cep.Load(cepx)).NewEngine()
	must(engine.Push("events", Event{"Order", 1, nine}))
	if results := must(engine.Advance(nine.Add(10 * time.Minute))); len(results) != 1 {
		t.Errorf("got %v at the deadline", results)
	}
	if _, err := cep.Load(cepx[:len(cepx)/2]); err == nil {
		t.Error("half a file was loaded")
	}
}
