package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"cep/runtime/internal/live"
)

const (
	// atomicWrite is as much as a pipe takes in one piece, so that its reader gets no half line if the process is killed.
	atomicWrite = 4096
	// stuckAfter is how long a write may take before that is a problem, and lastChance how long once the process is stopping.
	stuckAfter, lastChance = 5 * time.Second, time.Second
)

var errStuck = errors.New("its reader is not taking the results, which are kept until it does")

func (l *Lines) toDevice(ctx context.Context, from live.Outbox) error {
	device, err := os.OpenFile(l.Path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENXIO) {
		return errors.New("nothing reads the pipe; the results are kept until something does")
	} else if err != nil {
		return explain(err)
	}
	defer device.Close()
	return l.toStream(ctx, from, device)
}

func (l *Lines) toStream(ctx context.Context, from live.Outbox, w io.Writer) error {
	signal.Ignore(syscall.SIGPIPE) // A closed standard output would end the process, and all else that it does.
	return l.each(ctx, from, func(lines [][]byte, through uint64) error {
		written := make(chan error, 1)
		go func() { written <- writeWhole(w, lines) }()
		err := await(ctx, from, written)
		if errors.Is(err, syscall.EPIPE) {
			return errors.New("its reader has gone; the results are kept for the next")
		} else if err != nil {
			return explain(err)
		}
		return from.Done(through, "")
	})
}

// await waits for a write, which cannot be interrupted.
func await(ctx context.Context, from live.Outbox, written <-chan error) error {
	for stuck := time.After(stuckAfter); ctx.Err() == nil; {
		select {
		case err := <-written:
			return err
		case <-stuck:
			from.Report(errStuck)
		case <-ctx.Done():
		}
	}
	select {
	case err := <-written:
		return err
	case <-time.After(lastChance):
		return ctx.Err()
	}
}

func writeWhole(w io.Writer, lines [][]byte) error {
	var piece []byte
	for i, line := range lines {
		piece = append(piece, line...)
		if i+1 < len(lines) && len(piece)+len(lines[i+1]) <= atomicWrite {
			continue
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
		piece = piece[:0]
	}
	return nil
}

// explain adds the cure to a failure to write.
func explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w; the results are kept, and are written once there is room", err)
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%w; the results are kept, and are written once its folder is there", err)
	}
	return fmt.Errorf("%w; the results are kept until they can be written", err)
}
