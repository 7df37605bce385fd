// Package clock decides how far the input is complete, and says so in ticks. It is the leader's state machine:
// records of its log and polls of the broker go in, and [Work] comes out. It has no I/O and reads no time.
//
// Intakes store an event in the slots' logs, and a report here, before they acknowledge it. So all of a partition up
// to its mark-delete position is in the logs: it is covered. A partition's time is the newest in its covered
// reports, less the lateness, and the clock is the least of those times. A tick gives the covered positions and
// the clock to every slot, and since it is written after the poll, it follows in each log all that it covers.
//
// One tick is under way at a time. Its stages are released in turn, each once every slot has given notice of the
// one before. A tick is committed before it is sent, so a new leader can only repeat it, never contradict it.
//
// The files take one matter each: input.go a partition, time.go the clock's time and idleness, poll.go when and
// how the broker is heard, pace.go backpressure, deploy.go changes of program, and status.go what holds it up.
package clock

import (
	"cmp"
	"fmt"
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// Options are an application's settings.
type Options struct {
	Slots    int
	Programs record.Programs
	Version  int   // the first, if the application is new
	Idle     int64 // how long input is silent before it is idle, or record.Never
	MaxHeld  int64 // the bytes of events that may wait in slots before intake pauses; 0 for the default
}

// A Clock is one leader's term. After any error it must be dropped.
type Clock struct {
	options Options
	state   record.ClockState // but for its Inputs, which are filled when it is committed
	inputs  []*input

	programs []*engine.Program // one for each of state.Versions
	retired  *engine.Program   // that of state.Retired
	running  []record.SlotID   // the slots of the first
	audience []record.SlotID   // those that get the last tick

	now          int64
	history      history
	runningOn    bool
	polled       bool  // this leader has applied a poll
	awaited      *Poll // waits for its barrier
	lastActivity int64 // when a report last came or a position last moved
	committed    int64 // when the state last was
	readyAt      int64 // when a slot last said that it was ready

	pending pendingWork
}

// IsState reports whether a record of the clock's state topic is one to give to New.
func IsState(data []byte) bool { return record.IsClockState(data) }

// New returns the clock that follows a committed state, or with none, that of a new application.
func New(o Options, committed []byte) (*Clock, error) {
	o.MaxHeld = cmp.Or(o.MaxHeld, defaultMaxHeld)
	c := &Clock{options: o, now: record.LongAgo, lastActivity: record.LongAgo, committed: record.LongAgo, readyAt: record.LongAgo}
	c.state = record.ClockState{
		Log: record.Origin, Due: record.Never, Watermark: record.LongAgo, Newest: record.LongAgo,
		Polled: record.LongAgo, GraceUntil: record.LongAgo, IdleSince: record.LongAgo, IdleFrom: record.LongAgo,
		Versions: []record.Version{{Number: o.Version, From: record.LongAgo, Started: record.Never}}, Wanted: o.Version,
	}
	if committed != nil {
		if err := c.restore(committed); err != nil {
			return nil, fmt.Errorf("reading the clock's state: %w", err)
		}
	}
	if err := c.loadPrograms(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Clock) restore(committed []byte) error {
	r, err := record.Decode(committed)
	if err != nil {
		return err
	}
	state, ok := r.(*record.ClockState)
	if !ok {
		return fmt.Errorf("found a %T", r)
	}
	c.state = *state
	for _, in := range state.Inputs {
		c.inputs = append(c.inputs, &input{Input: in, caughtUp: record.LongAgo, unheard: true})
	}
	// The last leader may have fallen between committing and sending.
	c.pending.tick = state.Tick.Number > 0
	c.pending.release = state.Stage > 0
	c.pending.pace = state.Pace.Number > 0
	return nil
}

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
		for i := range r.Spans {
			c.report(&r.Spans[i])
		}
	case *record.Notice:
		c.notice(r)
	case *record.Ready:
		c.ready(r)
	case *record.Deploy:
		c.state.Wanted = max(c.state.Wanted, r.Version)
	case *record.Barrier:
		if c.awaited != nil && c.awaited.Time == r.Poll {
			c.passBarrier()
		}
	default:
		return fmt.Errorf("entry %v of the clock's log is a %T", at, r)
	}
	return c.stepDeploy()
}

// ticking reports whether some slot has yet to finish the last tick.
func (c *Clock) ticking() bool {
	return c.state.Tick.Number > 0 && c.state.Stage < c.programs[0].Net.Stages
}

func (c *Clock) notice(n *record.Notice) {
	s := &c.state
	if !c.ticking() || n.Tick != s.Tick.Number || n.Stage != s.Stage || !contains(c.running, n.Slot) {
		return
	}
	s.Noticed, s.Due = insert(s.Noticed, n.Slot), min(s.Due, n.Due)
	if len(s.Noticed) < len(c.running) {
		return
	}
	s.Stage, s.Noticed = s.Stage+1, nil
	c.pending.release = true
	if !c.ticking() {
		c.tickDone()
	}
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
