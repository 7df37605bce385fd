// Package golden tests programs against files of their expected results.
//
// The cases of x.cep lie beside it. Each has an input, x.EXT or x.CASE.EXT, and a golden file, x.golden or
// x.CASE.golden, which holds what a run prints, less the ids. For several channels the input is a folder
// x.CASE of files that are named after them. The cases of a folder x, with all beneath it, lie beside it in the same way.
package golden

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/compiler/network"
	"cep/lang/diag"
	"cep/runtime/replay"
)

const (
	// shownLines is how much of a difference, or of a case's reports, is shown.
	shownLines = 30
	// shownRules is how many of the rules that never fired are named.
	shownRules = 20
)

// Options say how cases are run.
type Options struct {
	Update bool // write a golden file that differs or is absent
	Year   int  // for times that have none; 0 is defaultYear
	Set    compiler.Settings
}

// Test runs the cases under the paths, tells w how they went, and reports whether there were some and all passed.
func Test(ctx context.Context, paths []string, o Options, w io.Writer) (passed bool, err error) {
	suites, err := find(paths)
	if err != nil {
		return false, err
	}
	t := &tester{Options: o, ctx: ctx, programs: program.NewGroup(o.Set), written: map[string]bool{}}
	if err := t.checkSettings(suites); err != nil {
		return false, err
	}
	for _, s := range suites {
		t.runSuite(s)
		if ctx.Err() != nil {
			return false, cli.ErrInterrupted
		}
		if _, err := t.text.WriteTo(w); err != nil {
			return false, err
		}
	}
	switch {
	case t.passed+t.failed == 0:
		_, err = fmt.Fprintf(w, "no test found in %s: a test is x.cep with an input, such as x.jsonl or x.CASE.csv, and x.golden or x.CASE.golden\n",
			strings.Join(paths, ", "))
	case o.Update:
		_, err = fmt.Fprintf(w, "%d passed, %d failed, %d updated\n", t.passed, t.failed, t.updated)
	default:
		_, err = fmt.Fprintf(w, "%d passed, %d failed\n", t.passed, t.failed)
	}
	return t.passed > 0 && t.failed == 0, err
}

type tester struct {
	Options
	ctx      context.Context
	programs *program.Group
	text     bytes.Buffer
	written  map[string]bool // golden files that a case has settled, and that a second input must agree with

	passed, failed, updated int
}

// checkSettings refuses a bad setting before any case has run, or any golden file is written.
func (t *tester) checkSettings(suites []suite) error {
	for i := 0; i < len(suites) && len(t.Set) > 0; i++ {
		if _, err := t.programs.Open(suites[i].program, nil); cli.IsUsage(err) {
			return fmt.Errorf("%s: %w", suites[i].program, err)
		}
	}
	return t.programs.Check()
}

func (t *tester) runSuite(s suite) {
	compiled, err := t.programs.Open(s.program, nil)
	s.cases = slices.DeleteFunc(s.cases, func(c testCase) bool { return !c.applies(compiled, t.Update) })
	if len(s.cases) == 0 {
		return
	}
	if list, ok := errors.AsType[diag.List](err); ok {
		var rendered strings.Builder
		_ = diag.Render(&rendered, list) // a builder does not fail
		t.failed += len(s.cases)
		fmt.Fprintf(&t.text, "FAIL %s does not compile\n%s", s.program, rendered.String())
		return
	}
	if err != nil {
		t.fail(s.program, err)
		return
	}
	net := compiled.Network
	if len(net.Rules) == 0 {
		return // it is there to be imported, and a file of its name is a table's
	}
	fired := make([]bool, len(net.Rules))
	for _, c := range s.cases {
		if err := t.runCase(net, c, fired); err != nil {
			t.fail(c.name(), err)
		} else {
			t.passed++
		}
	}
	var unfired []string
	for i, rule := range net.Rules {
		if !fired[i] {
			unfired = append(unfired, rule.Name)
		}
	}
	if len(unfired) > 0 && s.whole {
		fmt.Fprintf(&t.text, "note %s: no case made these rules fire: %s\n", s.program, firstRules(unfired))
	}
}

func firstRules(names []string) string {
	if len(names) <= shownRules {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shownRules], ", "), len(names)-shownRules)
}

func (t *tester) fail(name string, err error) {
	t.failed++
	fmt.Fprintf(&t.text, "FAIL %s\n", name)
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintf(&t.text, "    %s\n", strings.TrimSuffix(line, "\n"))
	}
}

func (t *tester) runCase(net *network.Network, c testCase, fired []bool) error {
	var got, reports bytes.Buffer
	summary, err := c.run(t.ctx, net, replay.Options{Results: &got, Reports: &reports, Year: t.Year})
	if err != nil {
		return err
	}
	for rule := range fired {
		fired[rule] = fired[rule] || summary.Firings(rule) > 0
	}
	if summary.Findings() {
		return errors.New(shorten(reports.String()) + strings.Join(summary.Lines(), "\n"))
	}
	return t.judge(c.golden, got.Bytes(), summary)
}

func (t *tester) judge(golden string, got []byte, summary *replay.Summary) error {
	want, err := os.ReadFile(golden)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return err
	}
	want = tidy(want)
	mayWrite := t.Update && !t.written[golden]
	t.written[golden] = true
	switch {
	case !absent && bytes.Equal(want, got):
		return nil
	case mayWrite:
		if err := os.WriteFile(golden, got, 0o666); err != nil {
			return err
		}
		t.updated++
		fmt.Fprintf(&t.text, "updated %s\n", golden)
		return nil
	case absent:
		return fmt.Errorf("there is no %s; --update writes it", golden)
	}
	return errors.New(difference(golden, want, got) + strings.Join(summary.Lines(), "\n"))
}

// shorten cuts text to its first lines.
func shorten(text string) string {
	lines := strings.SplitAfterN(text, "\n", shownLines+1)
	if len(lines) <= shownLines || lines[shownLines] == "" {
		return text
	}
	return strings.Join(lines[:shownLines], "") + fmt.Sprintf("… and %d more lines\n", strings.Count(lines[shownLines], "\n"))
}
