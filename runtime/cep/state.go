package cep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/state"
)

// Save writes all that the engine remembers as a state file, from which [Program.Resume], a run on files or a cluster
// can go on. It makes no copy of the state, and the engine can go on too.
func (e *Engine) Save(to io.Writer) error {
	return e.save(to, statefile.ProgramOf(e.program.loaded.Net))
}

func (e *Engine) save(to io.Writer, program statefile.Program) error {
	w := program.NewWriter(to, e.clock, statefile.Unplaced(e.newest))
	if err := e.group.Save(w.Sessions); err != nil {
		return err
	}
	held := slices.Clone(e.held)
	sortEntries(held)
	for i, in := range slices.Concat(e.instant, held) {
		stored := statefile.Event{Event: in.event, Ran: i < len(e.instant)}
		if stored.Time < e.clock { // it has run, and a repeat would be late
			continue
		}
		stored.Pos.Channel = uint16(slices.IndexFunc(e.program.loaded.Net.Channels, func(c *network.Channel) bool { return c.Name == in.channel }))
		if err := w.Event(stored); err != nil {
			return err
		}
	}
	return w.Close()
}

// Resume returns an engine that goes on from a state file or a snapshot, under a program that may have been edited.
// As in a deploy, each part of the state is kept if it can be, and edits say what may be lost.
//
// A state file is read several times, as a stream, from its very start. A damaged one is refused before anything is asked.
func (p *Program) Resume(from io.ReadSeeker, edits state.Edits) (*Engine, error) {
	file, err := p.open(from)
	if err != nil {
		return nil, err
	}
	carried, err := file.For(p.loaded, statefile.Edits(edits))
	if err != nil {
		return nil, err
	}
	e := p.NewEngine()
	e.clock, e.newest = file.Clock, file.Newest()
	if err := carried.Read(statefile.Visitor{Sessions: e.group.Adopt, Event: e.takeStored}); err != nil {
		return nil, err
	}
	sortEntries(e.held)
	if !carried.IsEdited {
		e.findings = nil // they were reported when the events first came
	}
	e.begun = e.group.HasBegun()
	if e.begun {
		e.group.Begin(e.clock) // for the rules that are new
	}
	return e, nil
}

// open opens a state file, or the one in a snapshot.
func (p *Program) open(from io.ReadSeeker) (*statefile.File, error) {
	if _, err := from.Seek(0, io.SeekStart); err != nil {
		return statefile.Open(from) // which says why it must seek
	}
	head, err := io.ReadAll(io.LimitReader(from, int64(len(snapshotMagic))))
	if err != nil {
		return nil, err
	}
	if string(head) != snapshotMagic {
		return statefile.Open(from)
	}
	data, err := io.ReadAll(io.MultiReader(bytes.NewReader(head), from))
	if err != nil {
		return nil, err
	}
	s, err := openSnapshot(data)
	switch {
	case err != nil:
		return nil, err
	case s.file == nil:
		return p.openVersion1(s)
	}
	return s.file, nil
}

// openVersion1 makes a state file of a snapshot that does not have its program. An edit cannot be worked out without
// that, so this program must have a place for all of it as it is.
func (p *Program) openVersion1(s *snapshot) (*statefile.File, error) {
	trial := p.loaded.NewShard(engine.Share{Count: 1, AllZones: true}, engine.Options{})
	for _, record := range s.records {
		if err := trial.Restore(record); errors.Is(err, engine.ErrOtherPlan) {
			return nil, errors.New("the snapshot is of version 1, which does not hold its program, and this one differs: " +
				"give it to the Restore of the program that made it, and resume from a new snapshot of that engine")
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	e, err := p.restore(s)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := e.Save(&file); err != nil {
		return nil, err
	}
	return statefile.Open(bytes.NewReader(file.Bytes()))
}

// takeStored takes an event of a state file as if it had been pushed.
func (e *Engine) takeStored(stored statefile.Event) error {
	in := entry{channel: e.program.loaded.Net.Channels[stored.Pos.Channel].Name, event: stored.Event}
	e.pushed, e.newest = e.pushed+1, max(e.newest, stored.Time)
	in.event.Pos = engine.Position{Channel: e.program.turns[in.channel], Order: stored.Pos.Order, Entry: e.pushed}
	in.event.Fields = value.CloneAll(stored.Fields)
	if stored.Ran {
		e.isRepeat(in)
		return nil
	}
	e.route(&in.event)
	e.held = append(e.held, in)
	return nil
}
