// Package leader runs the clock for as long as a node holds its lease. Four tasks share it: one reads its log, one
// stores its commits (leader.go), one answers its questions (poll.go, fill.go), and one does the chores (chores.go).
package leader

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/feed"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/relay"
	"cep/runtime/internal/cluster/seat"
	"cep/runtime/internal/cluster/task"
)

// finishTimeout is how long the last leader waits for slots to finish the last tick.
const finishTimeout = 5 * time.Second

// A Broker tells of the topics that an application reads and writes.
type Broker interface {
	// Partitions returns those of some input topics, in order.
	Partitions(ctx context.Context, topics []string) ([]record.Partition, error)
	Outputs(ctx context.Context, topics []string) ([]record.Output, error)
	// Cursor is the only one of these that needs the admin API.
	Cursor(context.Context, record.Partition) (broker.Cursor, error)
	// End returns the last entry of a partition that can be read.
	End(context.Context, record.Partition) (record.Position, error)
	// FollowInput reads a partition in order, whatever the ranges of its messages and however they are delayed.
	FollowInput(ctx context.Context, p record.Partition, after record.Position) (link.Reader, error)
	// ReadCompacted returns about so many bytes of a partition's compacted copy between two positions, and how far they go.
	ReadCompacted(ctx context.Context, p record.Partition, after, through record.Position, bytes int) ([]broker.Message, record.Position, error)
}

// Parts are what a node gives its leader.
type Parts struct {
	Node      *link.Node
	Broker    Broker
	Steps     *relay.Steps
	Intake    *feed.Intake
	Timing    clock.Timing
	FillBytes int        // how much of a partition it reads at a time
	Latest    func() int // the newest version that has been deployed
	Log       *slog.Logger
	Changed   func() // the status has, in a way that should be reported without delay
}

// NewReplica returns a clock that has read none of its state.
func (p Parts) NewReplica() seat.Replica { return &replica{Parts: p} }

// A replica is the clock's last committed state.
type replica struct {
	Parts
	committed *record.ClockState
}

func (r *replica) Read(data []byte) error {
	read, err := record.Decode(data)
	if err != nil {
		return fmt.Errorf("reading the clock's state: %w", err)
	}
	if state, ok := read.(*record.ClockState); ok {
		r.committed = state
	}
	return nil
}

func (*replica) Close() {}

func (r *replica) Serve(held *seat.Lease) (err error) {
	l := &leader{Parts: r.Parts, lease: held, pollSooner: task.NewWakeup(), filler: r.Intake.NewFiller(held.Ctx)}
	l.unreadCopies = map[record.Partition]record.Position{}
	o := clock.Options{Slots: r.Node.Slots, Programs: r.Node.Programs(held.Ctx), Version: 1, Timing: r.Timing}
	if l.clock, err = clock.New(o, r.committed); err != nil {
		return err
	}
	if l.log, err = held.OpenLog(l.clock.Log()); err != nil {
		return err
	}
	held.Start(l.read)
	held.Start(l.poll)
	held.Start(l.doChores)
	return l.run()
}

type leader struct {
	Parts
	lease  *seat.Lease
	log    link.Log
	filler *feed.Filler

	mu       sync.Mutex
	clock    *clock.Clock
	nextPoll int64 // as the task that polls last knew it

	pollSooner task.Wakeup
	included   atomic.Pointer[record.Position] // the last entry of the log that a stored commit includes
	fillNext   int                             // the question from which the next poll fills
	caughtUp   sync.Map                        // of a partition to its Covered when the admin API last said that it has no more
	adminRests int64                           // until then, the admin API is taken to be down

	unreadCopies map[record.Partition]record.Position // how far each compacted copy is yet to be read
}

// withClock uses the clock, and wakes the task that polls if that is now due sooner.
func (l *leader) withClock(use func(*clock.Clock)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	use(l.clock)
	if l.clock.NextPoll() < l.nextPoll {
		l.pollSooner.Signal()
	}
}

// read gives the clock its log. What comes while a commit is on its way goes into the next together.
func (l *leader) read() error {
	for {
		m, err := l.log.Next(l.lease.Ctx)
		if err == nil {
			l.withClock(func(c *clock.Clock) { err = c.Read(m.Payload, m.Position, l.Node.Now()) })
		}
		if err != nil {
			return err
		}
		l.lease.Wake.Signal()
	}
}

// run stores the clock's commits until it is to yield.
func (l *leader) run() error {
	for !l.lease.Role().Yield {
		if err := l.commit(task.Forever); err != nil {
			return err
		}
	}
	if !l.lease.Role().Last {
		return nil
	}
	// With the last tick finished, each slot can leave nothing to replay.
	for deadline := l.Node.Now() + int64(finishTimeout); l.Node.Now() < deadline; {
		var finished bool
		l.withClock(func(c *clock.Clock) { finished = c.Finish() })
		if finished {
			break
		}
		if err := l.commit(deadline); err != nil {
			return err
		}
	}
	return nil
}

// commit stores the clock's state, or if it has none to store, waits for news.
func (l *leader) commit(deadline int64) error {
	var state []byte
	var included record.Position
	l.withClock(func(c *clock.Clock) { state, included = c.Commit() })
	if state == nil {
		return l.Node.Wait(l.lease.Ctx, l.lease.Wake, deadline)
	}
	if _, err := link.Append(l.lease.Ctx, l.lease.State, state); err != nil {
		return err
	}
	l.included.Store(&included)
	return nil
}
