package owner

import (
	"context"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/cluster/task"
)

const (
	// jobTurn is about how long an owner works on jobs before it looks for the next step.
	jobTurn = 5 * time.Millisecond
	// tickPatience is how long a job waits for the end of a tick, which never comes while another slot has no owner.
	tickPatience = 500 * time.Millisecond
)

// Work does a little more on a slot's state, and reports whether it has finished.
type Work func(slot.View) (done bool)

// Jobs is how other tasks of a node get to look at its slots: they post work, and each owner does it between steps.
// The zero value is ready for use.
type Jobs struct {
	mu      sync.Mutex
	inboxes map[record.SlotID]*inbox
}

// An inbox has the jobs that an owner has not yet taken.
type inbox struct {
	wake   task.Wakeup
	posted []*job
}

type job struct {
	ctx   context.Context
	work  Work
	taken int64
	ended chan struct{}
}

// Post gives work to a slot's owner, or returns nil if the node has none. The channel is closed once the work will not
// be called again: it has finished, or the context or the lease has ended.
func (j *Jobs) Post(ctx context.Context, id record.SlotID, work Work) (ended <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	in := j.inboxes[id]
	if in == nil {
		return nil
	}
	posted := &job{ctx: ctx, work: work, ended: make(chan struct{})}
	in.posted = append(slices.DeleteFunc(in.posted, (*job).endIfDropped), posted) // the owner may be stuck
	in.wake.Signal()
	return posted.ended
}

func (j *job) endIfDropped() bool {
	if j.ctx.Err() == nil {
		return false
	}
	close(j.ended)
	return true
}

// acceptJobs lets work be posted to the owner, until the function that it returns is called.
func (o *owner) acceptJobs() (stop func()) {
	j, id := o.Jobs, o.lease.Seat.Slot
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.inboxes == nil {
		j.inboxes = map[record.SlotID]*inbox{}
	}
	o.inbox.wake, j.inboxes[id] = o.lease.Wake, &o.inbox
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.inboxes, id)
		for _, left := range slices.Concat(o.jobs, o.inbox.posted) {
			close(left.ended)
		}
	}
}

func (o *owner) takeJobs() {
	o.Jobs.mu.Lock()
	defer o.Jobs.mu.Unlock()
	for _, posted := range o.inbox.posted {
		posted.taken, o.jobs = o.Node.Now(), append(o.jobs, posted)
	}
	o.inbox.posted = nil
}

// doJobs gives the jobs a turn, and returns when they want the next.
func (o *owner) doJobs() (next int64) {
	o.takeJobs()
	if len(o.jobs) == 0 {
		return task.Forever
	}
	view, start := o.slot.View(), o.Node.Now()
	if overdue := o.jobs[0].taken + int64(tickPatience); view.MidTick && start < overdue {
		return overdue
	}
	for len(o.jobs) > 0 {
		if o.Node.Now() > start+int64(jobTurn) {
			return start
		}
		o.jobs = slices.DeleteFunc(o.jobs, func(j *job) bool {
			done := j.ctx.Err() != nil || j.work(view)
			if done {
				close(j.ended)
			}
			return done
		})
	}
	return task.Forever
}
