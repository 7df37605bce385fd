package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func spoolOf(t *testing.T, dir string, pieces ...string) *Spool {
	t.Helper()
	s := New(dir).NewSpool()
	t.Cleanup(func() { _ = s.Drop() })
	for _, piece := range pieces {
		if _, err := s.Put([]byte(piece)); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestASpoolGivesBackItsPiecesAndLeavesNothing(t *testing.T) {
	dir, pieces := filepath.Join(t.TempDir(), "new"), []string{"first", "", strings.Repeat("long", 50_000), "last"}
	s := spoolOf(t, dir, pieces...)
	for i, want := range pieces {
		if got, err := s.Get(i); err != nil || string(got) != want {
			t.Errorf("piece %d has %d bytes, want %d: %v", i, len(got), len(want), err)
		}
	}
	if err := s.Drop(); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v: %v", left, err)
	}
}

func TestASpoolsDiskFailsAsTheStoresDoes(t *testing.T) {
	s := spoolOf(t, t.TempDir(), "first", "second")
	if _, err := s.file.WriteAt([]byte("F"), 0); err != nil {
		t.Fatal(err)
	}
	if got, err := s.Get(0); !errors.Is(err, ErrDisk) {
		t.Errorf("a damaged piece gave %q, %v", got, err)
	}

	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := spoolOf(t, notAFolder).Put([]byte("first")); !errors.Is(err, ErrDisk) {
		t.Errorf("with no folder: %v", err)
	}
}

func TestAQueueThatIsNeverEmptyDoesNotGrowItsSpool(t *testing.T) {
	const length = 50
	s := spoolOf(t, t.TempDir())
	pieceOf := func(i int) string { return strings.Repeat(string(rune('a'+i%26)), 16_000+i*7919%2000) }
	var queue []int
	for i := range 40 * length {
		number, err := s.Put([]byte(pieceOf(i)))
		if err != nil {
			t.Fatal(err)
		}
		if queue = append(queue, number); i < length {
			continue
		}
		if got, err := s.Get(queue[0]); string(got) != pieceOf(i-length) || errors.Join(err, s.Free(queue[0])) != nil {
			t.Fatalf("piece %d is wrong: %v", i-length, err)
		}
		queue = queue[1:]
	}
	if s.size > 2*length*18_000 {
		t.Errorf("the file has %d bytes", s.size)
	}
	for _, number := range queue {
		if err := s.Free(number); err != nil {
			t.Fatal(err)
		}
	}
	if s.file != nil {
		t.Error("an empty spool keeps its file")
	}
}
