package simulation

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"time"

	"cep/runtime/internal/cluster/task"
)

// A thread is a coroutine that runs a node's tasks. Only one runs at a time, from one wait to the next.
type thread struct {
	node   *node
	task   func()
	resume func() (struct{}, bool)
	yield  func(struct{}) bool

	// What it waits for.
	ctx      context.Context
	channel  <-chan struct{}
	holds    func() bool
	deadline int64
	err      error
}

// spare has the threads whose tasks have ended, since their stacks have grown.
var spare []*thread

func (n *node) Now() int64 { return n.now }

func (n *node) Go(run func()) {
	t := new(thread)
	if last := len(spare) - 1; last >= 0 {
		t, spare = spare[last], spare[:last]
	} else {
		t.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
			defer func() { panic(fmt.Sprintf("%v\n%s", recover(), debug.Stack())) }() // Its stack would else be lost.
			for t.yield = yield; ; yield(struct{}{}) {
				t.task()
				t.task = nil
			}
		})
	}
	t.node, t.task, t.ctx, t.channel, t.holds, t.deadline = n, run, context.Background(), nil, nil, 0
	n.threads = append(n.threads, t)
}

func (n *node) Wait(ctx context.Context, c <-chan struct{}, deadline int64) error {
	return n.suspend(ctx, c, nil, deadline)
}

// await waits for something in the broker.
func (w *world) await(ctx context.Context, holds func() bool) error {
	return w.suspend(ctx, nil, holds, task.Forever)
}

func (w *world) suspend(ctx context.Context, c <-chan struct{}, holds func() bool, deadline int64) error {
	t := w.current
	t.ctx, t.channel, t.holds, t.deadline = ctx, c, holds, deadline
	t.yield(struct{}{})
	return t.err
}

func (n *node) WithTimeout(ctx context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &timeout{n.now + int64(d), func() { cancel(cause) }}
	n.timeouts = append(n.timeouts, t)
	return ctx, func() {
		n.timeouts = slices.DeleteFunc(n.timeouts, func(other *timeout) bool { return other == t })
		cancel(nil)
	}
}

type timeout struct {
	at     int64
	expire func()
}

// ready ends a thread's wait if it can.
func (t *thread) ready(now int64) bool {
	if t.ctx.Err() != nil {
		t.err = context.Cause(t.ctx)
		return true
	}
	t.err = nil
	select {
	case <-t.channel:
		return true
	default:
		return t.deadline <= now || t.holds != nil && t.holds()
	}
}

// runAny runs some thread until it waits again, and reports whether any could run.
func (w *world) runAny() bool {
	n := len(w.threads)
	for k, i := 0, w.rng.IntN(n+1); k < n; k, i = k+1, i+1 {
		if i >= n {
			i = 0
		}
		t := w.threads[i]
		if t.node.frozen > w.now || !t.ready(w.now) {
			continue
		}
		w.current = t
		if t.resume(); t.task == nil {
			w.threads, t.node, spare = slices.Delete(w.threads, i, i+1), nil, append(spare, t)
		}
		return true
	}
	return false
}

// An event is something that happens outside the nodes.
type event struct {
	at int64
	do func()
}

// at has something happen at a time, after all that is already set for then.
func (w *world) at(time int64, do func()) {
	i, _ := slices.BinarySearchFunc(w.events, time, func(e event, time int64) int { return cmp.Or(cmp.Compare(e.at, time), -1) })
	w.events = slices.Insert(w.events, i, event{time, do})
}

// happen does all that is due.
func (w *world) happen() {
	for len(w.events) > 0 && w.events[0].at <= w.now {
		e := w.events[0]
		w.events = w.events[1:]
		e.do()
	}
	for _, t := range w.timeouts {
		if t.at <= w.now {
			t.expire()
			t.at = task.Forever
		}
	}
}

// nextWake returns when anything can next happen, if nothing can now.
func (w *world) nextWake() int64 {
	wake := w.now + second
	if len(w.events) > 0 {
		wake = min(wake, w.events[0].at)
	}
	for _, t := range w.timeouts {
		wake = min(wake, t.at)
	}
	for _, t := range w.threads {
		if t.node.frozen > w.now {
			wake = min(wake, t.node.frozen)
		} else {
			wake = min(wake, t.deadline)
		}
	}
	return wake
}
