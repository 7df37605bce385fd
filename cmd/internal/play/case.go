package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cep/cmd/internal/golden"
	"cep/cmd/internal/program"
	"cep/internal/phrase"
)

// maxGolden bounds the results of a test, which `cep test` holds in memory.
const maxGolden = 64 << 20

// caseName is all that a request may add to a path.
var caseName = regexp.MustCompile(`^[A-Za-z0-9_-]{0,64}$`)

// proposeCase returns a name for a test. If the sample is named as a case already, it is that case which needs a golden file.
func (w *Workbench) proposeCase(r *run) string {
	if d := r.document; w.canCopySample(r) {
		path := d.sample[0].Path
		name := strings.TrimSuffix(filepath.Base(path), golden.Extension(path))
		name = strings.TrimPrefix(strings.TrimPrefix(name, filepath.Base(d.stem())), ".")
		if caseName.MatchString(name) && isSameFile(path, caseStem(d, name)+golden.Extension(path)) {
			return name
		}
	}
	return "sample"
}

func caseStem(d *document, name string) string {
	stem := filepath.Clean(d.stem())
	if base := filepath.Base(stem); base == "." || base == ".." { // a folder's cases lie beside it, under its name
		stem, _ = filepath.Abs(stem) // or else they go in the current folder
	}
	return strings.TrimSuffix(stem+"."+name, ".")
}

// saveTest saves the program, and its run as a golden test. It then runs that as `cep test` does.
func (w *Workbench) saveTest(r request) (saved, error) {
	if !caseName.MatchString(r.Case) {
		return saved{}, errors.New("a test's name has up to 64 letters, digits, `-` and `_`")
	}
	latest, err := w.runOf(r)
	if err != nil {
		return saved{}, err
	}
	if latest.results.size > maxGolden {
		return saved{}, fmt.Errorf("a test holds up to %d MiB of results; narrow the rules, or take a smaller sample", maxGolden>>20)
	}
	if r.Case == "" && len(program.Inbound(latest.program.Network)) > 1 {
		return saved{}, errors.New("a test of several channels is a folder, so give it a name")
	}
	stem, note := caseStem(r.document, r.Case), ""
	s, err := w.save(r, func(p *plan) (err error) {
		note, err = w.addCase(r.ctx, p, latest, stem)
		return err
	})
	s.Note = note
	if err != nil || !s.IsDone {
		return s, err
	}
	var output strings.Builder
	_, err = golden.Test(r.ctx, []string{stem + ".golden"}, golden.Options{Year: w.options.Run.Year, Set: w.options.Set}, &output)
	s.Command, s.Output = w.testCommand(stem+".golden"), output.String()
	return s, err
}

// addCase adds a run's input and golden file to a plan, and returns what the user should know of them.
func (w *Workbench) addCase(ctx context.Context, p *plan, r *run, stem string) (note string, err error) {
	input := r.document.sample[0].Path
	if w.canCopySample(r) {
		p.add(stem+golden.Extension(input), input)
	} else {
		note = "The input holds the rows that the run used, in order."
		if w.options.Run.Until.Given() {
			note += " A $clock row stands for --until."
		}
		if input, err = w.addUsedRows(ctx, p, r, stem); err != nil {
			return "", err
		}
	}
	files, inFolder := golden.Inputs(stem)
	for _, other := range slices.Concat(files, inFolder) {
		if !slices.ContainsFunc(p.writes, func(f write) bool { return filepath.Clean(f.Path) == other }) {
			return "", fmt.Errorf("%s is the input of a test of that name already; choose another", other)
		}
	}
	results := filepath.Join(p.stage, "golden")
	p.add(stem+".golden", results)
	return note, w.record(ctx, r, input, results)
}

// record writes a golden file from the input that its test will have, and refuses one that is not the run on show.
func (w *Workbench) record(ctx context.Context, r *run, input, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	results := 0
	summary, err := golden.Record(ctx, r.program.Network, input, w.options.Run.Year, tally(file, func([]byte) {
		results++
		if results > r.Results {
			stop()
		}
	}))
	switch err := cmp.Or(err, file.Close()); {
	case results > r.Results || err == nil && results < r.Results:
		return fmt.Errorf("as a test, the sample does not give this run's %s; end it with a $clock row in place of --until, "+
			"and give --year if its times have none", phrase.Count(r.Results, "result"))
	case err != nil:
		return err
	case summary.Findings():
		return fmt.Errorf("`cep test` would fail on this run, so mend it first: %s", strings.Join(summary.Lines(), "; "))
	}
	return nil
}

// testCommand returns the command that runs a test as the workbench has run it.
func (w *Workbench) testCommand(path string) string {
	words := []string{"cep", "test", shellWord(path)}
	if year := w.options.Run.Year; year != 0 {
		words = append(words, fmt.Sprintf("--year %d", year))
	}
	for _, name := range slices.Sorted(maps.Keys(w.options.Set)) {
		words = append(words, "--set", shellWord(name+"="+w.options.Set[name]))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./=:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
