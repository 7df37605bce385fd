package manual

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
)

// The golden tests hold cep to these files. This one holds the files to SQL, so that cep's own output cannot replace them.
func TestNexmarkGoldenFilesComeFromSQL(t *testing.T) {
	python := cmp.Or(os.Getenv("CEP_TEST_PYTHON"), "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import duckdb").Run() != nil {
		project.Lack(t, "CEP_TEST_PYTHON names no Python with DuckDB; see examples/nexmark/README.md")
	}
	kept, remade := project.Path("examples", "nexmark"), t.TempDir()
	if err := os.CopyFS(remade, os.DirFS(kept)); err != nil {
		t.Fatal(err)
	}
	queries, _ := filepath.Glob(filepath.Join(kept, "q*.cep"))
	if len(queries) == 0 {
		t.Fatal("there are no queries")
	}
	made := []string{"input.jsonl"}
	for _, query := range queries {
		made = append(made, strings.TrimSuffix(filepath.Base(query), ".cep")+".golden")
	}
	for _, name := range made {
		if err := os.Remove(filepath.Join(remade, name)); err != nil {
			t.Fatal(err)
		}
	}
	project.Run(t, remade, python, "remake.py")
	for _, name := range made {
		if want := read(t, filepath.Join(remade, name)); want == "" || read(t, filepath.Join(kept, name)) != want {
			t.Errorf("%s is empty, or is not what remake.py writes:\n%s", name, want)
		}
	}
}
