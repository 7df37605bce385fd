// Package project finds the project's own files for a test, wherever its package is.
package project

import (
	"os"
	"path/filepath"
	"sync"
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
