package replay

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cep/compiler"
)

// Every rule of every case must have as many results in its story as the golden file has.
func TestStoriesAgreeWithResults(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/cases/*/*.jsonl")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		name, _, _ := strings.Cut(filepath.Base(file), ".")
		program, err := compiler.Open(filepath.Join(filepath.Dir(file), name+".cep"), compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		golden, err := os.ReadFile(strings.TrimSuffix(file, ".jsonl") + ".golden")
		if err != nil {
			t.Fatal(err)
		}
		inputs, err := Inputs(program.Network, []string{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, rule := range program.Network.Rules {
			var story, page strings.Builder
			if _, err := Why(t.Context(), program.Network, Options{Inputs: inputs, Results: &story}, Question{Rule: rule.Name, Page: &page}); err != nil {
				t.Fatal(err)
			}
			want := bytes.Count(golden, []byte(`"rule":"`+rule.Name+`"`))
			if got := strings.Count(story.String(), "Z  emitted "); want > 0 && got != want {
				t.Errorf("%s: rule %s emits %d times in its story, and %d times in a run", file, rule.Name, got, want)
			}
		}
	}
}
