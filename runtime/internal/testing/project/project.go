// Package project gives a test the project's own files, fixtures and builds, wherever its package is.
package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var root = sync.OnceValue(func() string {
	folder, err := os.Getwd()
	if err != nil {
		panic(err)
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	panic("the test runs outside the project")
})

// Path returns the full path of something that is named from the project's root.
func Path(parts ...string) string { return filepath.Join(root(), filepath.Join(parts...)) }

// Go runs the go command at the project's root, and fails the test if that fails.
func Go(t testing.TB, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = root()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
}
