package project

import (
	"path/filepath"
	"testing"
)

func TestUpdateWritesAFixtureOnlyOnce(t *testing.T) {
	defer func(was bool) { *Update = was }(*Update)
	*Update = true
	path := filepath.Join(t.TempDir(), "format1")
	for _, current := range []string{"released", "changed"} {
		if got := Fixture(t, path, []byte(current)); string(got) != "released" {
			t.Errorf("given %q, the fixture is %q", current, got)
		}
	}
}
