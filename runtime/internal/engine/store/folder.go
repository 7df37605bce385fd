package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const folderPrefix = "cep-sessions-"

// makeFolder makes a folder that only this user can read. Several processes may share one dir.
func makeFolder(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, folderPrefix)
}

// removeAbandoned removes the folders whose process is gone, which shows in that their lock can be taken.
// What cannot be read or removed is someone else's, and is left.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		folder := filepath.Join(dir, entry.Name())
		// Pebble writes other files only once it has the lock. Before that, its process may be about to take it.
		// It makes no links either, and taking a lock that is one would empty the file that it points at.
		files, _ := os.ReadDir(folder)
		if len(files) < 2 || slices.ContainsFunc(files, func(f os.DirEntry) bool { return !f.Type().IsRegular() }) {
			continue
		}
		if lock, err := vfs.Default.Lock(filepath.Join(folder, "LOCK")); err == nil {
			_ = lock.Close()
			_ = os.RemoveAll(folder)
		}
	}
}
