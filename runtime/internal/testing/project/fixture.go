package project

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"testing"
)

// Update is the flag with which tests write the files that they compare with.
var Update = flag.Bool("update", false, "rewrite expected output, and write the fixtures that are absent")

// Fixture returns a file that holds one version of a stored format. With -update, one that is absent is first written
// from current. One that exists is never overwritten, since it stands for what users have stored. A version that has
// not been released is written again by deleting its file; `make compat` notices if that is done to a released one.
func Fixture(t testing.TB, path string, current []byte) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if *Update && current != nil && errors.Is(err, fs.ErrNotExist) {
		data, err = current, os.WriteFile(path, current, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}
