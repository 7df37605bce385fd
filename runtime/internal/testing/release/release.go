// Package release lists the project's releases, and builds them from its history.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"cep/runtime/internal/testing/project"
)

// A Release is a commit whose programs and stored data every later one must serve.
type Release struct {
	Commit string
	// Fixtures are its samples of the stored formats, by their paths at that commit.
	Fixtures []string
	// Aliased are the types of internal packages that its API names, as FOLDER.NAME.
	Aliased []string
}

// All has the releases, oldest first.
var All = []Release{{
	Commit: "be39de4a3fdad641f0effc87a5385f1b3d9a78b8",
	Fixtures: []string{
		"compiler/testdata/version1.cepx",
		"runtime/cep/testdata/version1.snapshot",
		"runtime/internal/application/testdata/entry.1",
		"runtime/internal/engine/testdata/checkpoint.v1",
		"runtime/internal/record/testdata/format1.txt",
		"runtime/internal/slot/testdata/log1.txt",
		"runtime/internal/slot/testdata/state1.txt",
	},
	Aliased: []string{
		"compiler/internal/check.Index", "compiler/internal/check.Scope", "compiler/internal/check.Symbol", "compiler/internal/check.Use",
		"runtime/internal/broker.Secret",
	},
}}

// A Build is a release's source, and its commands.
type Build struct {
	Release
	Source, Cep, Cepc string
}

// Each runs a subtest for each release.
func Each(t *testing.T, test func(*testing.T, Build)) {
	for _, r := range All {
		t.Run(r.Commit[:7], func(t *testing.T) { test(t, r.Build(t)) })
	}
}

// Build builds it, unless that has been done before.
func (r Release) Build(t testing.TB) Build {
	folder := Cached(t, r.Commit, func(folder string) {
		if exec.Command("git", "-C", project.Path(), "cat-file", "-e", r.Commit).Run() != nil {
			t.Fatalf("this clone lacks the release %s; `git fetch --unshallow` brings it", r.Commit)
		}
		source, archive := filepath.Join(folder, "source"), filepath.Join(t.TempDir(), "source.tar")
		project.Run(t, project.Path(), "git", "archive", "--prefix=source/", "-o", archive, r.Commit)
		project.Run(t, folder, "tar", "-xf", archive)
		project.Run(t, source, "go", "build", "-pgo=off", "-buildvcs=false", "-o", folder, "./cmd/cep", "./cmd/cepc")
	})
	return Build{r, filepath.Join(folder, "source"), filepath.Join(folder, "cep"), filepath.Join(folder, "cepc")}
}

// Cached returns a folder in the user's cache, which fill has filled once and for all.
func Cached(t testing.TB, name string, fill func(folder string)) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join(cache, "cep-releases", name)
	if _, err := os.Stat(folder); err == nil {
		return folder
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o777); err != nil {
		t.Fatal(err)
	}
	partial, err := os.MkdirTemp(filepath.Dir(folder), "partial-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(partial)
	fill(partial)
	_ = os.Rename(partial, folder) // It fails if the tests of another package came first.
	return folder
}
