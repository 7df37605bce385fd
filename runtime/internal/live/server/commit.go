package server

import (
	"sync"

	"cep/runtime/internal/live/journal"
)

// queuedCommits is how far the loop may run ahead of the disk.
const queuedCommits = 16

// A commit is a batch, and whoever waits for it.
type commit struct {
	journal.Batch
	bytes int
	after []func() // called once it is on disk, and must not wait
}

// put adds to the notes or the replies of a commit, which most have none of.
func put(to *map[string][]byte, name string, data []byte) {
	if *to == nil {
		*to = map[string][]byte{}
	}
	(*to)[name] = data
}

// A committer stores commits in order. All that have queued up during one sync share the next.
type committer struct {
	queue chan *commit
	ended chan struct{} // closed once it has failed, or has been closed and has stored all
	err   error
	close func() error
}

func newCommitter(j *journal.Journal) *committer {
	c := &committer{queue: make(chan *commit, queuedCommits), ended: make(chan struct{})}
	c.close = sync.OnceValue(func() error {
		close(c.queue)
		<-c.ended
		return c.err
	})
	go c.run(j)
	return c
}

func (c *committer) run(j *journal.Journal) {
	defer close(c.ended)
	for first := range c.queue {
		batches, after := []*journal.Batch{&first.Batch}, first.after
		for range len(c.queue) {
			next := <-c.queue
			batches, after = append(batches, &next.Batch), append(after, next.after...)
		}
		c.err = j.Commit(batches...)
		if c.err != nil {
			return
		}
		for _, done := range after {
			done()
		}
	}
}

// failure returns why nothing more can be stored, or nil.
func (c *committer) failure() error {
	select {
	case <-c.ended:
		return c.err
	default:
		return nil
	}
}

func (c *committer) add(next *commit) error {
	select {
	case c.queue <- next:
		return nil
	case <-c.ended:
		return c.err
	}
}
