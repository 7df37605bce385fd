package statefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// A PathError blames the path that --restore was given.
type PathError struct{ error }

// OpenPath opens the file of a --restore. It looks first, since opening a pipe would wait for its writer.
func OpenPath(path string) (*os.File, error) {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, PathError{fmt.Errorf("--restore %s is not a file; a state file is checked whole before it is used, so it cannot come through a pipe", path)}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the state file %s: %w", path, errors.Unwrap(err))
	}
	return file, nil
}

// Interruptible returns a file that fails once the context has ended.
func Interruptible(ctx context.Context, file io.ReadSeeker) io.ReadSeeker {
	return interruptible{ctx, file}
}

type interruptible struct {
	ctx context.Context
	io.ReadSeeker
}

func (f interruptible) Read(into []byte) (int, error) {
	if f.ctx.Err() != nil {
		return 0, context.Cause(f.ctx)
	}
	return f.ReadSeeker.Read(into)
}

// CheckClock refuses a file for live input if its clock is beyond the latest time that an event may have now.
func (h *Header) CheckClock(horizon int64) error {
	if h.Clock > horizon {
		return errors.New("its clock is further ahead of the real time than --max-ahead, so all input would be late; " +
			"save it with an earlier --until, or with none")
	}
	return nil
}
