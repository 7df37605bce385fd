// Package clock decides how far the input is complete, and says so in ticks. It is the leader's state machine:
// records of its log and polls of the broker go in, and commits come out. It has no I/O and reads no time.
//
// An intake stores events in the slots' logs, and then reports here which entries it took and where their frames are.
// A partition is covered as far as all its entries have been reported. Its time is the newest in those reports, less
// the lateness, and the clock is the least of the partitions' times. A tick has the covered positions and the clock.
//
// Slots run a tick in steps, one for each stage. A step is part of the commit, which every node follows, so all slots
// get the same one, and no leader can contradict the one before. It says how far each log must be read first.
//
// The files take one matter each: input.go and cover.go a partition, time.go how far the clock may go, stall.go
// steady input that stops, due.go how far it has to go, step.go ticks and steps,
// progress.go the slots' notices, poll.go what is asked of the broker, deploy.go changes of program,
// order.go what operators ask for, and status.go, channels.go and waiting.go what they are shown.
package clock

import (
	"fmt"
	"math"
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// Options are an application's settings.
type Options struct {
	Slots    int
	Programs record.Programs
	Version  int // the first, if the application is new
	Timing
}

// Timing says how the clock follows its input.
type Timing struct {
	Idle     int64 // how long input is silent before it is idle, or record.Never
	Stalls   bool  // whether a steady topic that stops holds the clock for longer
	Lateness int64 // of the channels that declare none
}

// A Clock is one leader's term. After any error it must be dropped.
type Clock struct {
	options Options
	state   record.ClockState // but for its Inputs, which are filled when it is committed
	inputs  []*input

	programs []*engine.Program // one for each of state.Versions
	running  []record.SlotID   // the slots of the first

	now          int64
	history      history
	runningOn    bool
	stalled      []stalledTopic
	chase        chase
	lastActivity int64 // when a report last came or a poll last covered more
	readyAt      int64 // when a slot last said that it was ready

	finishing   bool // no further tick is to be made
	uncommitted bool
	committed   int64  // when the state last was
	ordered     uint64 // no later step has begun a tick with orders

	askedAt    int64 // the time of the last poll
	counted    int64 // and of the last that was applied
	askedAcked int64 // when one last wanted the mark-delete position of a partition that was stuck
	awaited    *Poll // waits for its barrier
	sealing    bool  // the next step waits for that barrier
	sealed     bool  // and it has come

	// What Status last saw, and since when.
	stoodAt, stoodSince int64
	seenSlowest         uint64
	slowestMoved        int64
}

// New returns the clock that follows a committed state, or with none, that of a new application.
func New(o Options, committed *record.ClockState) (*Clock, error) {
	const never = record.LongAgo
	c := &Clock{options: o, now: never, lastActivity: never, readyAt: never, committed: never, counted: never, askedAcked: never, stoodAt: record.Never, seenSlowest: math.MaxUint64}
	c.state = record.ClockState{
		Log: record.Origin, Watermark: never, Limit: never, Step: record.Step{Limit: never}, Newest: never, Polled: never, GraceUntil: never, IdleSince: never, IdleFrom: never,
		Versions: []record.Version{{Number: o.Version, From: record.LongAgo, Started: record.Never}}, Wanted: o.Version,
	}
	if committed != nil {
		c.state, c.ordered = *committed, committed.Step.Number
		for _, in := range committed.Inputs {
			c.inputs = append(c.inputs, newInput(in))
		}
	}
	if err := c.loadPrograms(); err != nil {
		return nil, err
	}
	return c, nil
}

// polled reports whether this leader has applied a poll.
func (c *Clock) polled() bool { return c.counted != record.LongAgo }

// Log returns the last entry of the clock's log that has been read.
func (c *Clock) Log() record.Position { return c.state.Log }

// Topics returns the topics that a poll must cover.
func (c *Clock) Topics() (inputs, outputs []string) { return record.TopicsOf(c.programs...) }

// Slots returns the slots that need owners.
func (c *Clock) Slots() []record.SlotID { return record.SlotsOf(c.options.Slots, c.programs...) }

// Read takes the next record of the clock's log.
func (c *Clock) Read(data []byte, at record.Position, now int64) error {
	r, err := record.Decode(data)
	if err != nil {
		return fmt.Errorf("reading entry %v of the clock's log: %w", at, err)
	}
	c.state.Log, c.now = at, max(c.now, now)
	switch r := r.(type) {
	case *record.Report:
		c.report(r)
	case *record.Notice:
		if err := c.notice(r); err != nil {
			return err
		}
	case *record.Ready:
		c.ready(r)
	case *record.Deploy:
		c.state.Wanted = max(c.state.Wanted, r.Version)
	case *record.Order:
		c.order(r)
	case *record.Barrier:
		c.passBarrier(r)
	default:
		return fmt.Errorf("entry %v of the clock's log is a %T", at, r)
	}
	return c.stepDeploy()
}

func contains(sorted []record.SlotID, id record.SlotID) bool {
	_, found := slices.BinarySearchFunc(sorted, id, record.SlotID.Compare)
	return found
}

func insert(sorted []record.SlotID, id record.SlotID) []record.SlotID {
	i, found := slices.BinarySearchFunc(sorted, id, record.SlotID.Compare)
	if found {
		return sorted
	}
	return slices.Insert(sorted, i, id)
}
