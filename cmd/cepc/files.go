package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// openInput opens a file, or standard input for -, and returns what messages call it.
func openInput(path string, stdin io.Reader) (name string, r io.ReadCloser, err error) {
	if path == "-" {
		return "<stdin>", io.NopCloser(stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	return path, file, nil
}

// replaceFile writes a file whole or not at all, so that a full disk costs nobody their source.
// An existing file keeps its permissions, and a link keeps pointing at it.
func replaceFile(path string, data []byte) error {
	err := replace(path, data)
	if cause := errors.Unwrap(err); cause != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause) // without the temporary file's name
	}
	return err
}

func replace(path string, data []byte) error {
	old, err := os.Stat(path)
	mode := fs.FileMode(0o644)
	if err == nil {
		if mode = old.Mode(); !mode.IsRegular() {
			return os.WriteFile(path, data, mode)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".cepc-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, writeErr := temp.Write(data)
	if err := cmp.Or(writeErr, temp.Chmod(mode), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
