// Package crew shares two sorts of work among a fixed set of goroutines: jobs, which all of them do at once,
// and chores, which any of them does when it would otherwise wait.
//
// Go's scheduler has no priorities. With a goroutine for each piece of work, a job often starts behind a chore,
// and the other cores idle until it ends. A member also stays on its core, and so does the memory that it alone uses.
package crew

import "sync"

// Work is told which member does it. Member 0 is the goroutine that made the crew, and alone may call its methods.
type Work func(member int)

// A Crew is its maker and some helpers.
type Crew struct {
	jobs    []chan Work // one for each helper
	done    chan struct{}
	chores  chan Work
	helpers sync.WaitGroup
}

// New returns a crew of that size, with room for so many chores to wait. A crew of one need not be closed.
func New(size, chores int) *Crew {
	c := &Crew{done: make(chan struct{}, size), chores: make(chan Work, chores)}
	for member := 1; member < size; member++ {
		jobs := make(chan Work, 1)
		c.jobs = append(c.jobs, jobs)
		c.helpers.Go(func() { c.help(member, jobs) })
	}
	return c
}

func (c *Crew) help(member int, jobs <-chan Work) {
	for {
		job, ok := await(c, member, jobs, nil)
		if !ok {
			return
		}
		job(member)
		c.done <- struct{}{}
	}
}

// Size returns the number of members.
func (c *Crew) Size() int { return len(c.jobs) + 1 }

// All has every member do a job, and returns when all have.
func (c *Crew) All(job Work) {
	for _, jobs := range c.jobs {
		jobs <- job
	}
	job(0)
	for range c.jobs {
		Await(c, c.done, nil)
	}
}

// Post leaves a chore for any member. A chore must not wait for long, since a job may be waiting for it.
func (c *Crew) Post(chore Work) { c.chores <- chore }

// Await does chores until it can receive a value. It reports false if that channel or cancel is closed first.
func Await[T any](c *Crew, values <-chan T, cancel <-chan struct{}) (T, bool) {
	return await(c, 0, values, cancel)
}

func await[T any](c *Crew, member int, values <-chan T, cancel <-chan struct{}) (v T, ok bool) {
	for len(values) == 0 {
		select {
		case v, ok = <-values:
			return v, ok
		case <-cancel:
			return v, false
		case chore := <-c.chores:
			chore(member)
		}
	}
	return <-values, true
}

// Close ends the helpers. Chores that have not begun may be dropped.
func (c *Crew) Close() {
	for _, jobs := range c.jobs {
		close(jobs)
	}
	c.helpers.Wait()
}
