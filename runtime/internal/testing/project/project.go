// Package project gives a test the project's own files, fixtures and builds, wherever its package is.
package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// Tool returns the path of a program, by the first of its names that is installed.
// Without it the test is skipped, but in CI it fails.
func Tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Lack(t, names[0]+" is not installed")
	return ""
}

// Lack ends a test that cannot run on this machine. In CI, which installs all that tests need, that is a failure.
func Lack(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Run runs a command in a folder and returns its standard output. It fails the test if the command fails.
func Run(t testing.TB, folder, command string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command, args...)
	cmd.Dir, cmd.Stderr = folder, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, out, &stderr)
	}
	return string(out)
}
