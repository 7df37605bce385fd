package main

import (
	"errors"
	"fmt"
	"io"
	"os"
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
