package slot

import (
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// The events of a state file may have come from files, or from a topic that has since been made again. So their own
// positions could be those of messages that are yet to come, and they are numbered anew, in the order of the file.
// They lie before the origin, where every tick covers them, and have an index that no batch reaches.
const (
	seedLedger = -2
	seedIndex  = 1 << 20
)

// A Seed writes the first checkpoint of every slot of a new application, from a stream of sessions and then of events.
// It needs memory for about two parts of each.
type Seed struct {
	program  *engine.Program
	slots    int
	writers  map[record.SlotID]*itemWriter
	splitter *engine.Splitter
	router   *engine.Router
	keep     [][]bool // for each type, the fields that an item carries

	events int64
	oldest int64 // the time of the first that is to run
	owners []record.SlotID
	body   []byte
}

// NewSeed returns one that appends to each slot's state topic by calling write.
func NewSeed(program *engine.Program, slots int, write func(record.SlotID, []byte) error) *Seed {
	s := &Seed{
		program: program, slots: slots, writers: map[record.SlotID]*itemWriter{},
		splitter: program.NewSplitter(slots), router: program.NewRouter(), keep: record.KeptFields(program.Net), oldest: record.Never,
	}
	for _, id := range record.SlotsOf(slots, program) {
		parts := &partWriter{write: func(data []byte) error { return write(id, data) }}
		s.writers[id] = &itemWriter{parts: parts, full: true, runs: map[runKey]*record.RunWriter{}}
	}
	return s
}

// Sessions takes one of the engine's records.
func (s *Seed) Sessions(entry []byte) error {
	return s.splitter.Split(entry, func(to engine.Share, piece []byte) error {
		return s.writers[record.SlotID{Zone: to.Zone, Index: to.Index}].parts.add(record.SectionEngine, piece)
	})
}

// Event takes one that waits, or that has run and is kept for its `@id`. Its Part is to be that of a partition.
func (s *Seed) Event(e *engine.Event, ran bool) error {
	s.events++
	item := record.Item{
		Position: record.Position{Ledger: seedLedger, Entry: s.events}, Index: seedIndex, Time: e.Time, Type: int32(e.Type),
		Flags: s.route(e) | record.Needed | record.Owned,
	}
	if ran {
		item.Flags |= record.Ran
	} else {
		s.oldest = min(s.oldest, e.Time)
	}
	s.body = record.AppendFields(s.body[:0], e.Fields, s.keep[e.Type])
	item.Body = s.body
	key := runKey{version: 1, partition: record.Partition{Topic: s.program.Net.Channels[e.Pos.Channel].From, Index: int(e.Pos.Part)}}
	for i, id := range s.owners {
		copied := item
		if i == 0 && !ran {
			copied.Flags |= record.Reporter
		}
		if err := s.writers[id].add(key, &copied); err != nil {
			return err
		}
	}
	return nil
}

// route finds the event's owners.
func (s *Seed) route(e *engine.Event) (flags record.Flags) {
	s.router.Match(e)
	s.owners = s.owners[:0]
	for _, hit := range e.Hits {
		address := s.router.Address(e, hit)
		s.owners = record.AppendOwners(s.owners, address, s.slots)
		if address.Everywhere {
			flags |= record.Shared
		}
	}
	return flags
}

// Started returns the `started` of the rules that have none, given the state's clock, or Never if the input is to tell.
func (s *Seed) Started(clock int64) int64 {
	if s.splitter.Begun {
		return clock
	}
	return s.oldest
}

// Commit closes the checkpoints, as those of slots that have run a step.
func (s *Seed) Commit(step *record.Step) error {
	for _, id := range record.SlotsOf(s.slots, s.program) {
		w := s.writers[id]
		if err := w.flush(); err != nil {
			return err
		}
		if err := w.parts.cut(); err != nil {
			return err
		}
		commit := record.Commit{Number: 1, Full: true, Parts: w.parts.parts, Log: record.Origin, Tick: step.Tick, Step: step.Number}
		if err := w.parts.write(record.Encode(&commit)); err != nil {
			return err
		}
	}
	return nil
}
