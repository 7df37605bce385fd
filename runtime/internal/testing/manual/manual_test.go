package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cep/compiler"
	"cep/runtime/internal/testing/project"
	"cep/runtime/replay"
)

var readme = project.Path("README.md")

func pages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(project.Path("docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(paths, readme)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

type block struct {
	line       int
	info, text string
}

func fencedBlocks(page string) (blocks []block) {
	var open *block
	for i, line := range strings.Split(page, "\n") {
		info, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &block{line: i + 1, info: info}
		case isFence:
			blocks, open = append(blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		}
	}
	return blocks
}

func TestExamples(t *testing.T) {
	for _, path := range pages(t) {
		for blocks := fencedBlocks(read(t, path)); len(blocks) > 0; blocks = blocks[1:] {
			first := blocks[0]
			name := fmt.Sprintf("%s:%d", filepath.Base(path), first.line)
			switch {
			case first.info == "cep" && len(blocks) > 2 && strings.HasSuffix(blocks[1].info, " input") && blocks[2].info == "jsonl output":
				t.Run(name, func(t *testing.T) { run(t, first, blocks[1], blocks[2]) })
				blocks = blocks[2:]
			case first.info == "cep":
				if _, err := compiler.CompileText("example.cep", first.text, compiler.Options{}); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			case first.info == "jsonl output" || strings.HasSuffix(first.info, " input"):
				t.Errorf("%s: this block is never run; it needs a program, an input and an output in a row", name)
			}
		}
	}
}

func run(t *testing.T, program, input, output block) {
	compiled, err := compiler.CompileText("example.cep", program.text, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "example."+strings.Fields(input.info)[0])
	if err := os.WriteFile(path, []byte(input.text), 0o666); err != nil {
		t.Fatal(err)
	}
	inputs, err := replay.Inputs(compiled.Network, []string{path}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	summary, err := replay.Run(t.Context(), compiled.Network, replay.Options{Inputs: inputs, Results: &printed, Reports: &printed, OmitIDs: true})
	if err != nil || summary.Findings() || printed.String() != output.text {
		t.Errorf("%v\ngot\n%swant\n%s", err, &printed, output.text)
	}
}
