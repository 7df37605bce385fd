// Package workers shares two sorts of work among a fixed pool of goroutines: jobs, which have a part for each of them,
// and tasks, which any of them does when it would otherwise wait.
//
// Go's scheduler has no priorities. With a goroutine for each piece of work, a job often starts behind a task,
// and the other cores idle until it ends. A worker also stays on its core, and so does the memory that it alone uses.
package workers

import (
	"sync"
	"sync/atomic"
)

// Work is told which part of a job it is to do, or for a task, which worker does it.
// Worker 0 is the goroutine that made the pool, and alone may call its methods.
type Work func(worker int)

// A Pool is its maker and some helpers.
type Pool struct {
	calls   []chan struct{} // one for each helper, which says that there may be a job
	tasks   chan Work
	helpers sync.WaitGroup

	job   Work
	open  []atomic.Bool // for each part of the job, whether nobody has taken it
	reach atomic.Int32  // how many parts a worker may take, from its own on
	left  atomic.Int32  // how many are not done
	done  chan struct{}
}

// New returns a pool of that size, with room for so many tasks to wait. A pool of one need not be closed.
func New(size, tasks int) *Pool {
	p := &Pool{done: make(chan struct{}, 1), tasks: make(chan Work, tasks), open: make([]atomic.Bool, size)}
	for worker := 1; worker < size; worker++ {
		calls := make(chan struct{}, 1)
		p.calls = append(p.calls, calls)
		p.helpers.Go(func() { p.help(worker, calls) })
	}
	return p
}

func (p *Pool) help(worker int, calls <-chan struct{}) {
	for {
		if _, ok := await(p, worker, calls, nil); !ok {
			return
		}
		p.takeParts(worker)
	}
}

// Size returns the number of workers.
func (p *Pool) Size() int { return len(p.open) }

// All has every worker do its own part of a job, and returns when all have.
func (p *Pool) All(job Work) { p.run(job, 1) }

// Share is All for a job whose parts any worker may do. One that has done its own takes those that have not been begun,
// so nobody waits for a worker that is busy with a task, or has no core.
func (p *Pool) Share(job Work) { p.run(job, p.Size()) }

func (p *Pool) run(job Work, reach int) {
	p.job = job
	p.reach.Store(int32(reach))
	p.left.Store(int32(p.Size()))
	for i := range p.open {
		p.open[i].Store(true)
	}
	for _, calls := range p.calls {
		select {
		case calls <- struct{}{}:
		default: // it has not answered the last call yet
		}
	}
	p.takeParts(0)
	Await(p, p.done, nil)
}

func (p *Pool) takeParts(worker int) {
	for i := range int(p.reach.Load()) {
		if part := (worker + i) % p.Size(); p.open[part].Load() && p.open[part].Swap(false) {
			p.job(part)
			if p.left.Add(-1) == 0 {
				p.done <- struct{}{}
			}
		}
	}
}

// Post leaves a task for any worker. A task must not wait for long, since a job may be waiting for it.
func (p *Pool) Post(task Work) { p.tasks <- task }

// Await does tasks until it can receive a value. It reports false if that channel or cancel is closed first.
func Await[T any](p *Pool, values <-chan T, cancel <-chan struct{}) (T, bool) {
	return await(p, 0, values, cancel)
}

func await[T any](p *Pool, worker int, values <-chan T, cancel <-chan struct{}) (v T, ok bool) {
	for len(values) == 0 {
		select {
		case v, ok = <-values:
			return v, ok
		case <-cancel:
			return v, false
		case task := <-p.tasks:
			task(worker)
		}
	}
	return <-values, true
}

// Close ends the helpers. Tasks that have not begun may be dropped.
func (p *Pool) Close() {
	for _, calls := range p.calls {
		close(calls)
	}
	p.helpers.Wait()
}
