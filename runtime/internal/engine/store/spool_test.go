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
		if err := s.Append([]byte(piece)); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestASpoolGivesBackItsPiecesAndLeavesNothing(t *testing.T) {
	dir, pieces := filepath.Join(t.TempDir(), "new"), []string{"first", "", strings.Repeat("long", 50_000), "last"}
	s := spoolOf(t, dir, pieces...)
	for i, want := range pieces {
		if got, err := s.AppendPiece([]byte(">"), i); err != nil || string(got) != ">"+want {
			t.Errorf("piece %d has %d bytes, want %d: %v", i, len(got), 1+len(want), err)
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
	if got, err := s.AppendPiece(nil, 0); !errors.Is(err, ErrDisk) {
		t.Errorf("a damaged piece gave %q, %v", got, err)
	}

	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := spoolOf(t, notAFolder).Append([]byte("first")); !errors.Is(err, ErrDisk) {
		t.Errorf("with no folder: %v", err)
	}
}
