package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// echoTime is how long a second signal counts as the first again. GNU timeout sends one to the process, and at once
	// another to its group.
	echoTime = 100 * time.Millisecond
	// outputPatience is how long, after an interrupt, a stream may take nothing before it is given up.
	outputPatience = 2 * time.Second
	// outputPiece is what a pipe holds, and the most that is copied at once.
	outputPiece = 64 << 10
	// outputPage is the step in which a pipe makes room. Writing no more at once tells a slow reader from one that has stopped.
	outputPage = 4 << 10
)

// An interrupt is the first Ctrl-C, SIGTERM or SIGHUP. A command that has asked for a context is left to end
// by itself and clean up, unless a second signal comes. Any other is ended by the first.
type interrupt struct {
	came context.Context
	come context.CancelFunc
}

func newInterrupt() interrupt {
	came, come := context.WithCancel(context.Background())
	return interrupt{came, come}
}

// listen returns a context that ends at the interrupt.
func (i interrupt) listen() (context.Context, error) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		// A terminal that closes may hang up twice, once itself and once through its shell.
		signal.Ignore(syscall.SIGHUP)
		time.AfterFunc(echoTime, stop)
		i.come()
	})
	return ctx, nil
}

// Hangups has SIGHUP sent to a channel from now on, where it would have ended the command's context.
func Hangups() <-chan os.Signal {
	signal.Ignore(syscall.SIGHUP) // which undoes what listen has asked for
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return hangups
}

// guard returns a writer that an interrupted command cannot be stuck in.
func (i interrupt) guard(file *os.File) io.Writer {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file
	}
	return &guarded{file: file, interrupted: i.came.Done()}
}

// A guarded is a pipe, socket or terminal, whose reader may stop reading. A write to one cannot be cancelled,
// so it is made by another goroutine, which can be left behind.
type guarded struct {
	file        *os.File
	interrupted <-chan struct{}
	pages       atomic.Int64 // written so far

	mu    sync.Mutex
	piece []byte // a copy, since the goroutine may outlast the call
	stuck error
}

// Fd lets callers see whether it is a terminal.
func (g *guarded) Fd() uintptr { return g.file.Fd() }

func (g *guarded) Write(text []byte) (written int, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for piece := range slices.Chunk(text, outputPiece) {
		if err := g.writePiece(piece); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

func (g *guarded) writePiece(piece []byte) error {
	if g.stuck != nil {
		return g.stuck
	}
	g.piece = append(g.piece[:0], piece...)
	done := make(chan error, 1)
	go func() { done <- g.writePages() }()
	select {
	case err := <-done:
		return err
	case <-g.interrupted:
	}
	for g.stuck == nil {
		pages := g.pages.Load()
		select {
		case err := <-done:
			return err
		case <-time.After(outputPatience):
		}
		if g.pages.Load() == pages {
			g.stuck = fmt.Errorf("interrupted, and %s has taken nothing for %v", g.file.Name(), outputPatience)
		}
	}
	return g.stuck
}

func (g *guarded) writePages() error {
	for page := range slices.Chunk(g.piece, outputPage) {
		if _, err := g.file.Write(page); err != nil {
			return err
		}
		g.pages.Add(1)
	}
	return nil
}

// ErrInterrupted ends a command whose context has ended before its work.
var ErrInterrupted = errors.New("interrupted")

// Interruptible returns a reader of a file that fails once the context has ended.
func Interruptible(ctx context.Context, file io.Reader) io.Reader { return interruptible{ctx, file} }

type interruptible struct {
	ctx  context.Context
	file io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, ErrInterrupted
	}
	return r.file.Read(into)
}
