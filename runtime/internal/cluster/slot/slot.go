// Package slot runs the rules for one range of keys, as a pure function of the slot's log and the clock's steps:
// those go in, and results, dead letters and derived events go to a [Sink]. It has no I/O and reads no time.
//
// Whoever replays a log from any checkpoint therefore gives the same output with the same numbers and marks, and
// the broker or the receiver drops it as a repeat. The log itself may hold anything twice: an item is known by its
// position, and a piece of derived events by its mark.
//
// Frames are held until a tick covers them (held.go), and events until it passes their time (queue.go), on disk if
// they are many (heap.go). The tick's events are then run through each stage, a
// step at a time (run.go), and what comes out is numbered (output.go) or passed on (derived.go). Between ticks
// the slot can write a checkpoint (checkpoint.go), from which a [Follower] makes the same slot elsewhere.
// A tick may have an operator's orders, which are carried out at its end (order.go).
package slot

import (
	"errors"
	"fmt"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/watermark"
)

// Options say which slot of which application this is.
type Options struct {
	ID       record.SlotID
	Slots    int
	Programs record.Programs
	Resets   record.Resets // nil if no deploy asks for any
	Memory   int64         // the bytes of sessions beyond which they go to a store
	NewStore func() Store  // nil keeps all sessions in memory
	NewSpool func() Spool  // nil keeps all that waits in memory: events, and the parts of a checkpoint that is being read
}

// A Store is room on local disk.
type Store interface {
	engine.Store
	Drop() error
}

// A Spool is room on local disk for pieces that are written once.
type Spool interface {
	// Put keeps a copy of a piece, and returns its number.
	Put(piece []byte) (int, error)
	Get(number int) ([]byte, error)
	Free(number int) error
	Drop() error
}

// A Sink takes a slot's output, and owns its arguments. It may block.
type Sink interface {
	Result(*Result) error
	Reject(*Reject) error
	// Derive appends a record to another slot's log.
	Derive(to record.SlotID, data []byte) error
}

// Status is what a slot holds, and what it has done since it was made.
type Status struct {
	Tick       uint64
	HeldEvents int
	HeldBytes  int64 // of memory
	Results    int64
	Late       int64
	Rejected   int64 // malformed or beyond a limit
	Ahead      int64 // too far in the future
	Refused    int64 // results that their output would not take
	Stranded   int64 // left to no version by a deploy
	Repeats    int64
	Faults     int64
	engine.Counts
}

// A Slot is one owner's copy of a slot. After any error it must be closed.
type Slot struct {
	options Options
	tick    *record.Tick
	step    uint64 // the last that it has run
	limit   int64  // of that step; LongAgo if it is from a checkpoint
	due     due    // as of its last notice between ticks
	rules   *rules // nil while the running version has none for the slot's zone
	held    held
	inbox   inbox
	numbers map[record.Partition]int64 // of the last message to each output
	round   *round                     // nil between ticks
	saved   saved
	status  Status
	late    watermark.Tally

	inherited   []record.Total   // from its checkpoint
	firedBefore map[string]int64 // by the rules of earlier versions
}

func newSlot(o Options) *Slot {
	return &Slot{
		options: o, limit: record.LongAgo, due: nothingDue, held: held{programs: o.Programs, blobs: newBlobStore(&o)},
		inbox: inbox{newBlobStore(&o), map[record.Mark][]blob{}}, numbers: map[record.Partition]int64{},
	}
}

// Apply takes the next record of the log, and keeps its bytes.
func (s *Slot) Apply(data []byte, out Sink) error {
	if err := s.apply(data, out); err != nil {
		return fmt.Errorf("%v: %w", s.options.ID, err)
	}
	return nil
}

func (s *Slot) apply(data []byte, out Sink) error {
	r, err := record.Decode(data)
	if err != nil {
		return fmt.Errorf("reading its log: %w", err)
	}
	s.saved.stale = true
	switch r := r.(type) {
	case *record.Frame:
		return s.held.add(r, s.tick, 0)
	case *record.Derived:
		return s.receive(r)
	case *record.Barrier, *record.Pace:
	case *record.Tick: // in a log of format 1, as is the next
		return s.run(r, 0, out)
	case *record.Release:
		if s.tick != nil && r.Tick == s.tick.Number {
			return s.run(s.tick, r.Stage, out)
		}
	default:
		return fmt.Errorf("its log holds a %T", r)
	}
	return nil
}

// Step runs the clock's next step. The log must have been applied to exactly where the step says.
func (s *Slot) Step(step *record.Step, out Sink) error {
	s.step, s.limit, s.saved.stale = step.Number, step.Limit, true
	if err := s.run(&step.Tick, step.Stage, out); err != nil {
		return fmt.Errorf("%v: %w", s.options.ID, err)
	}
	return nil
}

// run runs what is left of a tick up to and including a stage.
func (s *Slot) run(tick *record.Tick, stage int, out Sink) error {
	if s.tick == nil || tick.Number > s.tick.Number {
		if err := s.begin(tick, out); err != nil {
			return err
		}
	}
	for s.round != nil && tick.Number == s.tick.Number && s.round.stage <= stage {
		if err := s.runStage(out); err != nil {
			return err
		}
	}
	return nil
}

// ErrLost is the error for a slot whose records have a hole.
var ErrLost = errors.New("its log or state topic has lost messages, to deletion, a TTL or a backlog quota; " + record.StartAgain)

// begin takes a new tick.
func (s *Slot) begin(tick *record.Tick, out Sink) error {
	last := s.tick
	if last == nil {
		last = &record.Tick{Until: record.LongAgo}
	}
	if err := s.switchTo(tick.Versions[0].Number); err != nil {
		return err
	}
	if s.round != nil || s.rules != nil && tick.Number != last.Number+1 {
		return fmt.Errorf("tick %d follows tick %d, so %w", tick.Number, last.Number, ErrLost)
	}
	s.tick = tick
	if scheduled(last) != scheduled(tick) {
		s.saved.fullBytes = 0 // a follower could not tell which version the items of the last checkpoint were covered for
	}
	t := tickStart{Slot: s, out: out, events: tickEvents{blobs: &s.held.blobs}}
	if s.rules != nil && len(last.Versions) > 0 && last.Versions[0].Number != s.rules.version {
		t.before = last.Versions[0].Number
		if err := s.borrowTables(t.before); err != nil {
			return err
		}
	}
	if err := s.held.takeDue(tick, &t); err != nil {
		return err
	}
	if s.rules == nil {
		return errors.Join(t.events.free(), s.inbox.dropThrough(tick.Number), s.carryOutOrders())
	}
	if started := tick.Versions[0].Started; started < tick.Until {
		s.rules.shard.Begin(started)
	}
	s.round = &round{from: last.Until, events: t.events}
	return nil
}

// Tick returns the last tick, or nil. It is never changed.
func (s *Slot) Tick() *record.Tick { return s.tick }

// Program returns the program that the slot runs, or nil.
func (s *Slot) Program() *engine.Program {
	if s.rules == nil {
		return nil
	}
	return s.rules.program
}

// Usage returns what each of the program's rules holds.
func (s *Slot) Usage() []engine.Usage {
	if s.rules == nil {
		return nil
	}
	return s.rules.shard.Usage()
}

// Status returns the slot's status.
func (s *Slot) Status() Status {
	status := s.status
	status.HeldEvents, status.HeldBytes = s.held.size()
	if s.tick != nil {
		status.Tick = s.tick.Number
	}
	if s.rules != nil {
		status.Add(s.rules.shard.Counts())
	}
	return status
}

// TakeLate returns the late events that it has reported since the last call.
func (s *Slot) TakeLate() watermark.Tally {
	late := s.late
	s.late = nil
	return late
}

// Close frees the slot's room on disk.
func (s *Slot) Close() error {
	rules := s.rules
	s.rules = nil
	return errors.Join(rules.close(), s.held.blobs.clear(), s.inbox.clear())
}
