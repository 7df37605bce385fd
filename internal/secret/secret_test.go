package secret

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnErrorNamesTheFlagAndNotThePath(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "hunter2")
	large := filepath.Join(folder, "large")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(large, make([]byte, maxFile+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{folder, large, filepath.Join(folder, "absent")} {
		if _, err := ReadFile("--token-file", path); err == nil || !strings.HasPrefix(err.Error(), "--token-file ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAPipeGivesTheSameEachTime(t *testing.T) {
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	fmt.Fprint(in, "hunter2")
	in.Close()
	path := fmt.Sprint("/dev/fd/", out.Fd())
	defer piped.Delete(path)
	for range 2 {
		if got, err := ReadFile("--token-file", path); err != nil || string(got) != "hunter2" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
