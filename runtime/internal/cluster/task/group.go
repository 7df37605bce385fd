package task

import (
	"context"
	"sync/atomic"
)

// A Group is some tasks that one other waits for.
type Group struct {
	runner  Runner
	running atomic.Int64
	ended   Wakeup
}

// NewGroup returns one with no tasks.
func NewGroup(r Runner) *Group { return &Group{runner: r, ended: NewWakeup()} }

// Go starts a task.
func (g *Group) Go(task func()) {
	g.running.Add(1)
	g.runner.Go(func() {
		defer g.ended.Signal()
		defer g.running.Add(-1)
		task()
	})
}

// Wait returns once all have ended.
func (g *Group) Wait() {
	for g.running.Load() > 0 {
		_ = g.runner.Wait(context.Background(), g.ended, Forever) // That context does not end.
	}
}

// atOnce is how many calls of [Each] are under way at the same time.
const atOnce = 16

// Each calls a function for the numbers below n, several at once, and returns the error of the lowest that has one.
func Each(r Runner, n int, call func(i int) error) error {
	if n == 1 {
		return call(0)
	}
	errs, group := make([]error, n), NewGroup(r)
	var next atomic.Int64
	for range min(n, atOnce) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				errs[i] = call(i)
			}
		})
	}
	group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// A Semaphore has some places. Unlike a mutex, one may be held while its task waits.
type Semaphore chan struct{}

// NewSemaphore returns one whose places are all free.
func NewSemaphore(places int) Semaphore {
	s := make(Semaphore, places)
	for range places {
		s.Release()
	}
	return s
}

// Acquire waits for a place. It holds none after an error.
func (s Semaphore) Acquire(ctx context.Context, r Runner) error { return r.Wait(ctx, s, Forever) }

// Release frees a place.
func (s Semaphore) Release() { s <- struct{}{} }
