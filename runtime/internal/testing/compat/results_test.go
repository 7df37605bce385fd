//go:build compat

package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
	"cep/runtime/internal/testing/release"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A goldenCase is a program and an input.
type goldenCase struct{ program, input string }

func (c goldenCase) name() string { return filepath.Base(c.input) }

// casesOf returns the release's own, so that editing a case cannot hide a change.
func casesOf(t *testing.T, old release.Build) (cases []goldenCase) {
	for _, pattern := range []string{"testdata/cases/*/*.golden", "examples/*.golden"} {
		for _, golden := range must(filepath.Glob(filepath.Join(old.Source, pattern))) {
			name, _, _ := strings.Cut(filepath.Base(golden), ".")
			c := goldenCase{program: filepath.Join(filepath.Dir(golden), name+".cep")}
			for _, extension := range []string{"jsonl", "log", "csv"} {
				c.input = strings.TrimSuffix(golden, "golden") + extension
				if _, err := os.Stat(c.input); err == nil {
					break
				}
			}
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatal("the release has no cases")
	}
	return cases
}

// build builds a package as it is now, with the module in a folder, and returns the program's path.
func build(t *testing.T, module, pkg string) string {
	path := filepath.Join(t.TempDir(), "program")
	project.Run(t, module, "go", "build", "-buildvcs=false", "-o", path, pkg)
	return path
}

// firstDifference is empty if two outputs are the same.
func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got+"\n(the end)", "\n"), strings.Split(want+"\n(the end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			return fmt.Sprintf("line %d differs from the release's:\ngot  %s\nwant %s", i+1, gotLines[i], wantLines[i])
		}
	}
	return ""
}

func TestResults(t *testing.T) {
	cep := build(t, project.Path(), "./cmd/cep")
	release.Each(t, func(t *testing.T, old release.Build) {
		results := 0
		for _, c := range casesOf(t, old) {
			cepx := filepath.Join(t.TempDir(), "old.cepx")
			project.Run(t, ".", old.Cepc, "compile", c.program, "-o", cepx)
			for _, flags := range [][]string{nil, {"--until", "done"}} {
				run := func(cep, program string) string {
					return project.Run(t, ".", cep, append([]string{"run", program, c.input}, flags...)...)
				}
				want := run(old.Cep, c.program)
				for _, program := range []string{c.program, cepx} {
					if difference := firstDifference(run(cep, program), want); difference != "" {
						t.Errorf("%s on %s %s: %s", filepath.Base(program), c.name(), flags, difference)
					}
				}
				results += strings.Count(want, "\n")
			}
		}
		t.Logf("%d results compared", results)
	})
}
