// Package workers shares two sorts of work among a fixed pool of goroutines: jobs, which all of them do at once,
// and tasks, which any of them does when it would otherwise wait.
//
// Go's scheduler has no priorities. With a goroutine for each piece of work, a job often starts behind a task,
// and the other cores idle until it ends. A worker also stays on its core, and so does the memory that it alone uses.
package workers

import "sync"

// Work is told which worker does it. Worker 0 is the goroutine that made the pool, and alone may call its methods.
type Work func(worker int)

// A Pool is its maker and some helpers.
type Pool struct {
	jobs    []chan Work // one for each helper
	done    chan struct{}
	tasks   chan Work
	helpers sync.WaitGroup
}

// New returns a pool of that size, with room for so many tasks to wait. A pool of one need not be closed.
func New(size, tasks int) *Pool {
	p := &Pool{done: make(chan struct{}, size), tasks: make(chan Work, tasks)}
	for worker := 1; worker < size; worker++ {
		jobs := make(chan Work, 1)
		p.jobs = append(p.jobs, jobs)
		p.helpers.Go(func() { p.help(worker, jobs) })
	}
	return p
}

func (p *Pool) help(worker int, jobs <-chan Work) {
	for {
		job, ok := await(p, worker, jobs, nil)
		if !ok {
			return
		}
		job(worker)
		p.done <- struct{}{}
	}
}

// Size returns the number of workers.
func (p *Pool) Size() int { return len(p.jobs) + 1 }

// All has every worker do a job, and returns when all have.
func (p *Pool) All(job Work) {
	for _, jobs := range p.jobs {
		jobs <- job
	}
	job(0)
	for range p.jobs {
		Await(p, p.done, nil)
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
	for _, jobs := range p.jobs {
		close(jobs)
	}
	p.helpers.Wait()
}
