package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cep/cmd/internal/cli"
)

// A brief is a result as tests write it: SECOND RULE KEY DATA, with spaces between.
type brief struct {
	second          int
	rule, key, data string
}

func (b brief) String() string { return fmt.Sprint(b.second, " ", b.rule, " ", b.key, " ", b.data) }

func (b brief) line() string {
	return fmt.Sprintf(`{"time":"2026-03-01T09:%02d:%02dZ","rule":%q,"type":"T","key":%s,"data":{"v":%s}}`+"\n",
		b.second/60, b.second%60, b.rule, b.key, b.data)
}

// briefs reads a run whose results have commas between them.
func briefs(text string) (run []brief) {
	for one := range strings.SplitSeq(text, ", ") {
		var b brief
		if n, _ := fmt.Sscan(one, &b.second, &b.rule, &b.key, &b.data); n == 4 {
			run = append(run, b)
		}
	}
	return run
}

func printed(run []brief) *strings.Reader {
	var text strings.Builder
	for _, b := range run {
		text.WriteString(b.line())
	}
	return strings.NewReader(text.String())
}

func mustCompare(t testing.TB, batch int, before, after io.ReaderAt) *Comparison {
	t.Helper()
	c, err := compare(workspace{ctx: t.Context(), batch: batch}, before, after)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

type listed struct {
	Change   string
	Old, New *brief
}

func (b *brief) UnmarshalJSON(line []byte) error {
	r, err := parseResult(line)
	if err == nil {
		*b = brief{r.Time.Minute()*60 + r.Time.Second(), r.Rule, string(r.Key), string(r.Data[len(`{"v":`) : len(r.Data)-1])}
	}
	return err
}

// listing returns what --json prints.
func listing(t *testing.T, c *Comparison) (all []listed) {
	t.Helper()
	var out strings.Builder
	if err := c.WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		var l listed
		if err := json.Unmarshal([]byte(line), &l, json.MatchCaseInsensitiveNames(true)); err != nil {
			t.Fatal(err)
		}
		all = append(all, l)
	}
	return all
}

func (l listed) String() string { return fmt.Sprintf("%s %v → %v", l.Change, l.Old, l.New) }

func TestPairing(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"nothing":                      {},
		"another order in one instant": {"1 r 1 0, 1 r 2 0, 1 s 1 0", "1 s 1 0, 1 r 2 0, 1 r 1 0", ""},
		"another order of members":     {`1 r 1 {"a":1,"b":{"c":2,"d":3}}`, `1 r 1 {"b":{"d":3,"c":2},"a":1}`, ""},
		"another order of items":       {"1 r 1 [1,2]", "1 r 1 [2,1]", "changed 1 r 1 [1,2] → 1 r 1 [2,1]"},
		"large numbers": {"1 r 1 9007199254740992", "1 r 1 9007199254740993",
			"changed 1 r 1 9007199254740992 → 1 r 1 9007199254740993"},
		"a repeat":                 {"1 r 1 0, 1 r 1 0", "1 r 1 0", "gone 1 r 1 0 → <nil>"},
		"another key":              {"1 r 1 0", `1 r "1" 0`, `gone 1 r 1 0 → <nil>; new <nil> → 1 r "1" 0`},
		"another rule":             {"1 s 1 0", "1 r 1 0", "new <nil> → 1 r 1 0; gone 1 s 1 0 → <nil>"},
		"another time and data":    {"1 r 1 0", "2 r 1 1", "gone 1 r 1 0 → <nil>; new <nil> → 2 r 1 1"},
		"same before changed":      {"1 r 1 0, 1 r 1 1", "1 r 1 1", "gone 1 r 1 0 → <nil>"},
		"changed before moved":     {"1 r 1 0", "1 r 1 1, 2 r 1 0", "changed 1 r 1 0 → 1 r 1 1; new <nil> → 2 r 1 0"},
		"changed in the order met": {"1 r 1 7, 1 r 1 3", "1 r 1 4, 1 r 1 8", "changed 1 r 1 7 → 1 r 1 4; changed 1 r 1 3 → 1 r 1 8"},
		"moved, all alike":         {"1 r 1 0, 3 r 1 0", "4 r 1 0, 6 r 1 0", "moved 1 r 1 0 → 4 r 1 0; moved 3 r 1 0 → 6 r 1 0"},
		"moved to the nearest": {"50 r 1 0", "1 r 1 0, 49 r 1 0, 90 r 1 0",
			"new <nil> → 1 r 1 0; moved 50 r 1 0 → 49 r 1 0; new <nil> → 90 r 1 0"},
		"moved from the nearest": {"1 r 1 0, 1 r 1 0, 52 r 1 0", "50 r 1 0",
			"gone 1 r 1 0 → <nil>; gone 1 r 1 0 → <nil>; moved 52 r 1 0 → 50 r 1 0"},
	} {
		comparison := mustCompare(t, batchEntries, printed(briefs(c.before)), printed(briefs(c.after)))
		var got []string
		for _, l := range listing(t, comparison) {
			got = append(got, l.String())
		}
		if strings.Join(got, "; ") != c.want || comparison.Differs() != (c.want != "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestIDAndMetaDoNotCount(t *testing.T) {
	const line = `{"time":"2026-03-01T09:00:00Z","rule":"r","type":"T","key":null,"id":"%s","data":{},"meta":{"a":"%[1]s"}}` + "\n"
	if mustCompare(t, batchEntries, strings.NewReader(fmt.Sprintf(line, "x")), strings.NewReader(fmt.Sprintf(line, "y"))).Differs() {
		t.Error("they differ")
	}
}

func TestText(t *testing.T) {
	before := briefs(`1 r "a" 1, 2 r "b" 1, 3 r "a" 2, 4 r "c" 1, 5 r "d" 1, 6 r "e" 1, 7 quiet 1 1, 8 all null 1`)
	after := briefs(`1 r "a" 5, 4 r "c" 1, 7 quiet 1 1, 9 all null 1, 9 all null "` + "\u009b" + strings.Repeat("é", 200) + `"`)
	want := `rule   same  changed  moved  gone  new  keys
r      1     1        0      4     0    4
quiet  1     0        0      0     0    0
all    0     0        1      0     1    1
never  0     0        0      0     0    0

r, for "a", "b", "d" and 1 more
  changed  2026-03-01T09:00:01Z  "a"  T  v: 1 → 5
  gone     2026-03-01T09:00:02Z  "b"  T  {"v":1}
  gone     2026-03-01T09:00:03Z  "a"  T  {"v":2}
  gone     2026-03-01T09:00:05Z  "d"  T  {"v":1}
  gone     and 1 more, which --json lists

all
  moved    2026-03-01T09:00:08Z  T  is now at 2026-03-01T09:00:09Z
  new      2026-03-01T09:00:09Z  T  {"v":"\u009b` + strings.Repeat("é", shownRunes-len(`{"v":"_`)) + "…\n"
	var got strings.Builder
	err := mustCompare(t, batchEntries, printed(before), printed(after)).WriteText(&got, []string{"r", "quiet", "all", "never"})
	if err != nil || got.String() != want {
		t.Errorf("%v\ngot\n%swant\n%s", err, &got, want)
	}
}

func TestChangedFields(t *testing.T) {
	got := changedFields(jsontext.Value(`{"a":1,"b":1,"c":1,"e":1,"f":1}`), jsontext.Value(`{"a":1,"b":2,"d":1,"e":2,"f":2}`))
	if want := "b: 1 → 2, c: 1 → (no such field), d: (no such field) → 1, and 2 more"; got != want {
		t.Errorf("got %s", got)
	}
}

func randomRun(random *rand.Rand) (run []brief) {
	second := 0
	for range random.IntN(60) {
		second += random.IntN(4) / 3
		run = append(run, brief{second, []string{"r", "s"}[random.IntN(2)], fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(3))})
	}
	return run
}

// Whatever the runs, every result is accounted for once, no round leaves a pair that it could have made,
// and sorting on disk changes nothing.
func TestAnyRuns(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		before, after := randomRun(random), randomRun(random)
		c := mustCompare(t, batchEntries, printed(before), printed(after))
		all := listing(t, c)
		if problem := audit(before, after, all, c.tallies); problem != "" {
			t.Fatalf("seed %d: %s\n%v\n%v\n%v", seed, problem, before, after, all)
		}
		onDisk := listing(t, mustCompare(t, 1+random.IntN(5), printed(before), printed(after)))
		if fmt.Sprint(onDisk) != fmt.Sprint(all) {
			t.Fatalf("seed %d: on disk\n%v\nand in memory\n%v", seed, onDisk, all)
		}
	}
}

// closeness returns the first round in which two results could be paired, or gone if there is none.
func closeness(a, b brief) kind {
	switch {
	case a == b:
		return same
	case a.rule != b.rule || a.key != b.key:
	case a.second == b.second:
		return changed
	case a.data == b.data:
		return moved
	}
	return gone
}

func audit(before, after []brief, all []listed, tallies map[string]*tally) (problem string) {
	before, after = slices.Clone(before), slices.Clone(after)
	want, keys := map[string]*tally{"r": {}, "s": {}}, map[[2]string]bool{}
	kindOf := map[string]kind{"changed": changed, "moved": moved, "gone": gone, "new": added}
	remove := func(run *[]brief, b *brief) bool {
		if b == nil {
			return true
		}
		i := slices.Index(*run, *b)
		*run = slices.Delete(*run, max(i, 0), i+1)
		return i >= 0
	}
	second := 0
	for _, l := range all {
		first := cmp.Or(l.Old, l.New)
		if first.second < second || !remove(&before, l.Old) || !remove(&after, l.New) {
			return fmt.Sprint(l, " is out of order, or of no run")
		}
		if l.Old != nil && l.New != nil && closeness(*l.Old, *l.New) != kindOf[l.Change] {
			return fmt.Sprint(l, " is misnamed")
		}
		for _, other := range all {
			if l.Old != nil && other.New != nil && closeness(*l.Old, *other.New) < min(kindOf[l.Change], kindOf[other.Change], gone) {
				return fmt.Sprint(l, " has a closer partner in ", other)
			}
		}
		second = first.second
		want[first.rule].results[kindOf[l.Change]]++
		if key := [2]string{first.rule, first.key}; !keys[key] {
			keys[key] = true
			want[first.rule].keys++
		}
	}
	for _, b := range before {
		if want[b.rule].results[same]++; !remove(&after, &b) {
			return fmt.Sprint(b, " is neither listed nor in the new run")
		}
	}
	for rule, t := range want {
		if got := cmp.Or(tallies[rule], &tally{}); *got != *t || len(after) > 0 {
			return fmt.Sprintf("%s has %v, want %v, and %v is not listed", rule, *got, *t, after)
		}
	}
	return ""
}

func TestFailures(t *testing.T) {
	before, after := printed(briefs("1 r 1 0, 2 r 2 0")), printed(nil)
	if _, err := Compare(t.Context(), before, strings.NewReader("{\n")); err == nil {
		t.Error("a broken line was read")
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := Compare(ended, before, after); !errors.Is(err, cli.ErrInterrupted) {
		t.Errorf("an interrupt gave %v", err)
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	if _, err := compare(workspace{ctx: t.Context(), batch: 1}, before, after); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with nowhere to sort, got %v", err)
	}
}

func BenchmarkCompare(b *testing.B) {
	const results = 4 * batchEntries
	run := func(data string) *strings.Reader {
		all := make([]brief, results)
		for i := range all {
			all[i] = brief{i * 3600 / results, "r", fmt.Sprint(i % 5000), data}
		}
		return printed(all)
	}
	before := run("0")
	for name, after := range map[string]io.ReaderAt{"same": before, "changed": run("1")} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustCompare(b, batchEntries, before, after)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*results), "ns/result")
		})
	}
}
