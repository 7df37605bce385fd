// Package plant builds the project with faults in it, to show that a test can fail. No source file changes:
// the go command is given an overlay.
package plant

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
)

// Variable is the environment variable that switches a fault on, by its name.
const Variable = "CEP_TEST_FAULT"

// A Fault replaces some text in a file, which is named from the project's root. The new text may use FAULT,
// which is true only while the fault is switched on. If all faults do, one build serves for all of them.
type Fault struct{ Name, File, Old, New string }

// Overlay returns the flag with which the go command builds some faults in.
// It fails the test unless the text of each stands exactly once in its file.
func Overlay(t testing.TB, faults ...Fault) string {
	t.Helper()
	sources := map[string]string{}
	for _, f := range faults {
		path := project.Path(f.File)
		if sources[path] == "" {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sources[path] = string(text)
		}
		if n := strings.Count(sources[path], f.Old); n != 1 {
			t.Fatalf("%s: %s has %q %d times, want once", f.Name, f.File, f.Old, n)
		}
		planted := strings.ReplaceAll(f.New, "FAULT", "(planted == "+strconv.Quote(f.Name)+")")
		sources[path] = strings.Replace(sources[path], f.Old, planted, 1)
		folder := filepath.Dir(path)
		sources[filepath.Join(folder, "planted.go")] = fmt.Sprintf(`package %s; import "os"; var planted = os.Getenv(%q)`, filepath.Base(folder), Variable)
	}
	folder, replace := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, text := range sources {
		replace[path] = write(fmt.Sprint(len(replace), ".go"), []byte(text))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // strings always encode
	return "-overlay=" + write("overlay.json", overlay)
}
