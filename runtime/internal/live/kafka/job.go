package kafka

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"cep/runtime/internal/live"
)

const (
	// longWait is for how long a broker may wait for records. With slack, and a tick, it is below the default of --idle,
	// so a broker that hangs holds the clock before its silence can be taken for the topic's.
	longWait = 400 * time.Millisecond
	slack    = 300 * time.Millisecond
	// shortWait is for when a partition may turn out to have caught up, or is left out while it is ahead.
	shortWait = 20 * time.Millisecond
	// gathering lets a few records come together once all are read, so that each does not cost two requests and a sync.
	gathering  = 5 * time.Millisecond
	retryPause = 250 * time.Millisecond
	// patience is how long a broker may take before that is a problem.
	patience = 5 * time.Second
)

// A fetchJob fetches from one broker, and then asks about the topic. A partition that was added before any of the
// records was written is thus known before they move the clock, and its own events are not late.
type fetchJob struct {
	broker  int32 // unknown for the partitions that have no leader, or when none is known
	topic   *topic
	asked   map[int32]position
	request *kmsg.FetchRequest // nil if there is nothing to fetch
	pause   time.Duration      // before it starts
	rests   bool               // it only pauses
	due     time.Time

	fetched   []kmsg.FetchResponseTopicPartition
	described *topic // may be set beside an error
	err       error
	isDone    atomic.Bool
}

// dispatch gives a job to each broker that has none.
func (r *reader) dispatch(ctx context.Context) {
	led := map[int32][]*partition{}
	if !r.isOpen {
		led[unknown] = nil
	}
	for _, p := range r.partitions {
		if broker := r.topic.leader(p.number).broker; r.isOpen && r.jobs[broker] == nil {
			led[broker] = append(led[broker], p)
		}
	}
	for broker, partitions := range led {
		if r.jobs[broker] != nil {
			continue
		}
		job := r.plan(broker, partitions)
		job.due, r.jobs[broker] = time.Now().Add(job.pause+longWait+slack), job
		r.tasks.Go(func() {
			job.run(ctx, r.client)
			job.isDone.Store(true)
			select {
			case r.done <- job:
			case <-ctx.Done():
			}
		})
	}
}

func (r *reader) plan(broker int32, partitions []*partition) *fetchJob {
	job := &fetchJob{broker: broker, topic: r.topic, asked: map[int32]position{}}
	if broker == unknown {
		if r.isOpen || r.trouble.err != nil {
			job.pause = retryPause
		}
		return job
	}
	// Those at the front of a request are served first.
	slices.SortStableFunc(partitions, func(p, q *partition) int { return cmp.Compare(p.served, q.served) })
	var numbers []int32
	wait := longWait
	for _, p := range partitions {
		if r.to.IsAhead(int(p.number)) {
			p.isCaughtUp, p.trouble = false, trouble{}
		} else {
			numbers, job.asked[p.number] = append(numbers, p.number), p.position
		}
		if !p.isCaughtUp {
			wait = shortWait
		}
		if p.trouble.err != nil {
			job.pause = retryPause
		}
	}
	switch {
	case len(numbers) == 0:
		job.pause, job.rests = shortWait, true
		return job
	case wait == longWait:
		job.pause = gathering
	}
	job.request = r.topic.fetchRequest(numbers, job.asked, wait)
	return job
}

func (job *fetchJob) run(ctx context.Context, client *kgo.Client) {
	if !live.Sleep(ctx, job.pause) || job.rests {
		return
	}
	if job.request != nil {
		broker := client.Broker(int(job.broker))
		job.fetched, job.err = fetch(ctx, broker, job.request)
		if job.err == nil {
			job.described, job.err = describe(ctx, broker, job.topic.name)
		}
		if job.err == nil {
			return
		}
	}
	var err error
	job.described, err = describe(ctx, client, job.topic.name) // any other broker may know of a new leader
	job.err = cmp.Or(job.err, err)
}

// noteSlow has the partitions of a broker that is slow to answer hold the clock.
func (r *reader) noteSlow() {
	for _, job := range r.jobs {
		overdue := time.Since(job.due)
		if overdue < 0 || job.isDone.Load() {
			continue
		}
		for _, p := range r.ledBy(job.broker) {
			p.isCaughtUp = false
			if overdue > patience && p.trouble.err == nil {
				p.fail(errNoAnswer)
			}
		}
		if overdue > patience && r.trouble.err == nil {
			r.trouble.set(errNoAnswer)
		}
	}
}

func (r *reader) ledBy(broker int32) []*partition {
	return slices.DeleteFunc(slices.Clone(r.partitions), func(p *partition) bool { return r.topic.leader(p.number).broker != broker })
}
