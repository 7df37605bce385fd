//go:build compat

package compat

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
	"cep/runtime/internal/testing/release"
)

const apidiffVersion = "v0.0.0-20261121134650-e1094eeca1b5"

// apidiff returns the path of that tool. As a library it would raise the versions of modules that the product links.
func apidiff(t *testing.T) string {
	return filepath.Join(release.Cached(t, "apidiff-"+apidiffVersion, func(folder string) {
		project.Run(t, folder, "env", "GOBIN="+folder, "go", "install", "golang.org/x/exp/cmd/apidiff@"+apidiffVersion)
	}), "apidiff")
}

func TestAPI(t *testing.T) {
	release.Each(t, func(t *testing.T, old release.Build) {
		tool, before, after := apidiff(t), filepath.Join(t.TempDir(), "before"), filepath.Join(t.TempDir(), "after")
		project.Run(t, old.Source, tool, "-m", "-w", before, "cep")
		project.Run(t, project.Path(), tool, "-m", "-w", after, "cep")
		for change := range strings.Lines(project.Run(t, ".", tool, "-m", "-incompatible", "-allow-internal", before, after)) {
			if strings.HasPrefix(change, "! ") || strings.HasPrefix(change, "  ") {
				continue // a note that something has changed in two ways, of which one is listed as well
			}
			subject, _, _ := strings.Cut(strings.TrimPrefix(change, "- "), ": ")
			if !strings.Contains(subject, "internal/") || isAliased(subject, old.Aliased) {
				t.Errorf("incompatible: %s", strings.TrimPrefix(change, "- "))
			}
		}
	})
}

// isAliased reports whether a subject such as ./a/internal/b.(*T).Method is one of some types, or a part of one.
func isAliased(subject string, types []string) bool {
	subject = strings.NewReplacer("./", "", "(*", "", ")", "").Replace(subject) + "."
	return slices.ContainsFunc(types, func(name string) bool { return strings.HasPrefix(subject, name+".") })
}

// TestFixtures finds each by its name and bytes, wherever its package has moved.
func TestFixtures(t *testing.T) {
	present := strings.Split(project.Run(t, project.Path(), "git", "ls-files", "*/testdata/*"), "\n")
	release.Each(t, func(t *testing.T, old release.Build) {
		for _, fixture := range old.Fixtures {
			want := must(os.ReadFile(filepath.Join(old.Source, fixture)))
			if !slices.ContainsFunc(present, func(path string) bool {
				got, _ := os.ReadFile(project.Path(path))
				return filepath.Base(path) == filepath.Base(fixture) && bytes.Equal(got, want)
			}) {
				t.Errorf("the released fixture %s has been changed or deleted", fixture)
			}
		}
	})
}
