package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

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

// keepStdin makes standard input a file, which can be read twice. The caller must dropStdin.
func (f *fileFlags) keepStdin(ctx context.Context, streams *cli.Streams) error {
	if isRegular(streams.In) {
		return nil
	}
	kept, err := cli.NewSpool()
	if err != nil {
		return err
	}
	f.keptStdin = &kept
	done, pipe := make(chan error, 1), streams.In
	go func() { // a read cannot be cancelled
		_, err := io.Copy(kept, pipe)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return cli.ErrInterrupted
	case err := <-done:
		if err != nil {
			return fmt.Errorf("keeping standard input in a temporary file: %w", err)
		}
	}
	streams.In = kept.File
	_, err = kept.Seek(0, io.SeekStart)
	return err
}

func (f *fileFlags) dropStdin() {
	if f.keptStdin != nil {
		_ = f.keptStdin.Close() // nothing in it is needed any more
	}
}

// A lookahead reads a pipe whose beginning can be looked at first, without waiting for more than has come.
type lookahead struct {
	pieces chan []byte
	err    error // why the pieces have ended
	unread []byte
}

func readAhead(pipe io.Reader) *lookahead {
	l := &lookahead{pieces: make(chan []byte)}
	go func() {
		defer close(l.pieces)
		for buffer := make([]byte, 64<<10); l.err == nil; {
			var n int
			if n, l.err = pipe.Read(buffer); n > 0 {
				l.pieces <- bytes.Clone(buffer[:n])
			}
		}
	}()
	return l
}

func (l *lookahead) Read(into []byte) (int, error) {
	if len(l.unread) == 0 {
		var isOpen bool
		if l.unread, isOpen = <-l.pieces; !isOpen {
			return 0, l.err
		}
	}
	n := copy(into, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// peek returns the whole pipe if it ends in time. Otherwise it returns the lines that have come once there are
// enough bytes, or once patience has passed since the first row. With no patience it waits for ever.
func (l *lookahead) peek(ctx context.Context, enough int, patience time.Duration) (head []byte, err error) {
	var deadline <-chan time.Time
	for len(l.unread) < enough {
		select {
		case piece, isOpen := <-l.pieces:
			if !isOpen && errors.Is(l.err, io.EOF) {
				return l.unread, nil
			} else if !isOpen {
				return nil, fmt.Errorf("stdin: %w", l.err)
			}
			l.unread = append(l.unread, piece...)
			if deadline == nil && patience > 0 && holdsRow(l.unread) {
				deadline = time.After(patience)
			}
		case <-deadline:
			return wholeLines(l.unread), nil
		case <-ctx.Done():
			return nil, cli.ErrInterrupted
		}
	}
	return wholeLines(l.unread), nil
}

// holdsRow reports whether a text has a whole line that is more than a table's header, which has no colon or
// equals sign, as JSON and the lines of logs do.
func holdsRow(text []byte) bool {
	first, rest, isWhole := bytes.Cut(bytes.TrimLeft(text, "\r\n"), []byte("\n"))
	return isWhole && bytes.ContainsAny(first, ":=") || bytes.Contains(rest, []byte("\n"))
}

// wholeLines drops a last line that is cut short, unless it is the only one.
func wholeLines(text []byte) []byte {
	if end := bytes.LastIndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}
