package kafka

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"cep/runtime/internal/live"
)

const (
	// tick is how often a reader looks for brokers that are slow to answer.
	tick = 100 * time.Millisecond
	// troubleDelay keeps what passes at once, such as a change of leader, from being a problem.
	troubleDelay = time.Second
	// lossShown is for how long a loss is a problem. It stays among the rejected.
	lossShown = 10 * time.Minute
)

// A Source reads every partition of a topic. It implements [live.Source].
//
// It sends its own requests, and does not use the client's consumer, which hides just what the clock must know: that a
// broker has answered and has nothing more, as against not answering. One goroutine has all the state. It keeps a job
// under way to each broker that leads a partition, and turns what that brings into pieces.
type Source struct {
	topic   string
	from    From
	options []kgo.Opt
}

// NewSource checks the means of access, and opens nothing.
func NewSource(at Address, access Access, from From) (*Source, error) {
	options, err := access.options(at.Brokers)
	return &Source{topic: at.Topic, from: from, options: options}, err
}

// A reader is one call of Follow.
type reader struct {
	to       live.Intake
	client   *kgo.Client
	unpacker *unpacker

	topic      *topic // as it was last described
	former     topicID
	from       *From // nil once the partitions have their offsets
	isOpen     bool  // the intake knows all partitions
	partitions []*partition
	served     int64 // counts the partitions that have given records

	jobs  map[int32]*fetchJob // by broker
	done  chan *fetchJob
	tasks sync.WaitGroup

	trouble trouble // while it is not open
	loss    trouble
}

// A trouble is what is wrong, and since when.
type trouble struct {
	err   error
	since time.Time
}

func (t *trouble) set(err error) {
	if t.err == nil {
		t.since = time.Now()
	}
	t.err = err
}

// A partition is how far one has been read.
type partition struct {
	position
	number     int32
	end        int64 // of its committed records
	isCaughtUp bool
	served     int64 // when it last gave records, by the reader's count
	trouble    trouble
	told       news
}

// news is what an intake knows of a partition.
type news struct {
	position
	state   live.State
	backlog int64
}

func (p *partition) news() news {
	n := news{position: p.position, state: live.Behind, backlog: max(p.end-p.offset, 0)}
	if p.isCaughtUp {
		n.state = live.CaughtUp
	}
	return n
}

// piece returns one with no rows, which must then be put.
func (p *partition) piece() live.Piece {
	p.told = p.news()
	return live.Piece{Part: int(p.number), Place: p.String(), State: p.told.state, Backlog: p.told.backlog}
}

func (p *partition) fail(err error) {
	p.isCaughtUp = false
	p.trouble.set(err)
}

// Follow implements live.Source.
func (s *Source) Follow(ctx context.Context, to live.Intake) error {
	r := &reader{to: to, topic: &topic{name: s.topic}, unpacker: new(unpacker), jobs: map[int32]*fetchJob{}, done: make(chan *fetchJob)}
	if err := r.resume(ctx, s.from); err != nil {
		return err
	}
	var err error
	if r.client, err = r.unpacker.newClient(s.options); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer r.tasks.Wait()
	defer r.client.Close()
	defer stop()
	return r.run(ctx)
}

// run outlasts whatever Kafka does, and fails only with the context or the intake.
func (r *reader) run(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		r.dispatch(ctx)
		if err := r.tell(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			r.noteSlow()
			r.unpacker.rest()
		case job := <-r.done:
			delete(r.jobs, job.broker)
			if err := r.take(ctx, job); err != nil {
				return err
			}
		}
	}
}

// tell gives the intake whatever has changed.
func (r *reader) tell(ctx context.Context) error {
	r.to.Report(r.problem())
	var pieces []live.Piece
	for _, p := range r.partitions {
		if r.isOpen && p.news() != p.told {
			pieces = append(pieces, p.piece())
		}
	}
	if len(pieces) == 0 {
		return nil
	}
	return r.to.Put(ctx, pieces...)
}

func (r *reader) problem() error {
	if !r.isOpen && r.trouble.err != nil {
		return explain(r.trouble.err)
	}
	for _, p := range r.partitions {
		if p.trouble.err != nil && time.Since(p.trouble.since) >= troubleDelay {
			return explain(p.trouble.err)
		}
	}
	if r.loss.err != nil && time.Since(r.loss.since) < lossShown {
		return r.loss.err
	}
	return nil
}

// lose makes a problem of records that cannot be read, and returns the words for the piece that goes past them.
func (r *reader) lose(format string, args ...any) string {
	r.loss = trouble{fmt.Errorf(format, args...), time.Now()}
	r.to.Report(r.loss.err)
	return r.loss.err.Error()
}
