// Package task is how the parts of a node run side by side, wait, and tell the time.
//
// They do all three through a [Runner], and use no go statement, select or timer of their own. A node's runner is
// [System]. The simulation has one that runs a task at a time, in the order that a seed chooses and on virtual time,
// so it runs the very code that a node does. Two rules follow: a task holds no mutex while it waits, and it does not
// let the order of a map show.
package task

import (
	"context"
	"math"
	"time"
)

// Forever is the deadline of a wait that has none.
const Forever int64 = math.MaxInt64

// A Runner runs tasks. Times are nanoseconds since 1970.
type Runner interface {
	Now() int64
	Go(task func())
	// Wait returns once it has received from the channel, which may be nil, or the deadline has come.
	// If the context ends first, it returns the cause, and has received nothing.
	Wait(ctx context.Context, c <-chan struct{}, deadline int64) error
	// WithTimeout is [context.WithTimeoutCause] on the runner's time.
	WithTimeout(ctx context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc)
}

// System runs tasks as goroutines, on the real time.
var System Runner = system{}

type system struct{}

func (system) Now() int64     { return time.Now().UnixNano() }
func (system) Go(task func()) { go task() }

func (s system) Wait(ctx context.Context, c <-chan struct{}, deadline int64) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var due <-chan time.Time
	if deadline != Forever {
		now := s.Now()
		timer := time.NewTimer(time.Duration(max(deadline, now) - now))
		defer timer.Stop()
		due = timer.C
	}
	select {
	case <-c:
	case <-due:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func (system) WithTimeout(ctx context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d, cause)
}

// Sleep reports whether the context is still alive at its end.
func Sleep(ctx context.Context, r Runner, d time.Duration) bool {
	return r.Wait(ctx, nil, r.Now()+int64(d)) == nil
}

// A Wakeup tells one task to look again. Signals that come while it is busy count as one.
type Wakeup chan struct{}

// NewWakeup returns one that has not been signalled.
func NewWakeup() Wakeup { return make(Wakeup, 1) }

// Signal never blocks.
func (w Wakeup) Signal() {
	select {
	case w <- struct{}{}:
	default:
	}
}
