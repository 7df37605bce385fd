package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"cep/cmd/internal/cli"
)

// splitArg returns the path in an argument, and the `CHANNEL=` before it, if there is one.
func splitArg(arg string) (channel, path string) {
	name, path, named := strings.Cut(arg, "=")
	if _, err := os.Stat(arg); err == nil || !named || strings.ContainsAny(name, `/\.`) {
		return "", arg
	}
	return name + "=", path
}

// gatherPipe is for a command that reads its input twice, and so must keep what a pipe gives. If an argument names
// a pipe, as <(…) does, it becomes standard input. It reports whether standard input is then among the inputs.
func (f *fileFlags) gatherPipe(streams *cli.Streams) (readsStdin bool, err error) {
	readsStdin = len(f.Files) == 0 || slices.ContainsFunc(f.Files, func(arg string) bool {
		_, path := splitArg(arg)
		return path == "-"
	})
	for i, arg := range f.Files {
		channel, path := splitArg(arg)
		if info, err := os.Stat(path); err != nil || path == "-" || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
			continue
		}
		if readsStdin {
			return false, cli.Usagef("%s is a second pipe, and this command can read only one; save it to a file", path)
		}
		if streams.In, err = os.Open(path); err != nil {
			return false, err
		}
		f.Files[i], readsStdin = channel+"-", true
	}
	return readsStdin, nil
}

func isRegular(stream io.Reader) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// A spool is a temporary file, which Close removes.
type spool struct{ *os.File }

func newSpool() (spool, error) {
	file, err := os.CreateTemp("", "cep-*")
	if err == nil {
		_ = os.Remove(file.Name()) // where a system allows it so early, not even a kill leaves it behind
	}
	return spool{file}, err
}

func (s spool) Close() error {
	defer os.Remove(s.Name())
	return s.File.Close()
}

// fill copies a stream to the spool, and goes back to the start.
func (s spool) fill(ctx context.Context, from io.Reader) error {
	done := make(chan error, 1)
	go func() { // a read cannot be cancelled
		_, err := io.Copy(s.File, from)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return errors.New("interrupted")
	case err := <-done:
		if err != nil {
			return fmt.Errorf("keeping standard input in a temporary file: %w", err)
		}
	}
	return s.rewind()
}

func (s spool) rewind() error {
	_, err := s.Seek(0, io.SeekStart)
	return err
}
