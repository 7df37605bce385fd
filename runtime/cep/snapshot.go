package cep

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/wire"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
)

// A snapshot is the magic text; then, as package wire writes them, the version, the clock, the number of events pushed,
// the events of the last instant and the held ones (each list a count, and for each event its channel, number and JSON);
// then the state; then the CRC-32 of all that, big-endian.
//
// In version 1 the state is the engine's checkpoint records. In version 2 it is a state file, whose program has no rows
// in its fixed tables. That has the events too. Their JSON is for Restore, which reads them as its own program declares them.
const (
	snapshotMagic   = "cep snapshot\n"
	snapshotVersion = 2
)

var errDamaged = errors.New("the snapshot is cut short or damaged")

// Snapshot returns all that the engine remembers.
func (e *Engine) Snapshot() ([]byte, error) {
	w := wire.Writer{Buf: []byte(snapshotMagic)}
	w.Uint(snapshotVersion)
	w.Int(e.clock)
	w.Uint(e.pushed)
	for _, entries := range [][]entry{e.instant, e.held} {
		entries = slices.DeleteFunc(slices.Clone(entries), func(in entry) bool { return in.row == nil })
		w.Len(len(entries))
		for _, in := range entries {
			w.Text(in.channel)
			w.Uint(in.event.Pos.Entry)
			w.Bytes(in.row)
		}
	}
	out := bytes.NewBuffer(w.Buf)
	if err := e.save(out, e.program.outline()); err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes())), nil
}

// withoutRows returns a program whose fixed tables are empty, which is enough to read its state.
func withoutRows(net *network.Network) *network.Network {
	outline, program := *net, *net.Program
	outline.Program, program.Tables = &program, nil
	for _, table := range net.Tables {
		empty := *table
		empty.Rows = nil
		program.Tables = append(program.Tables, &empty)
	}
	return &outline
}

// A snapshot is one that has been found whole. It borrows its bytes.
type snapshot struct {
	clock         int64
	pushed        uint64
	instant, held []entry // of their events, only the numbers are known

	records [][]byte        // of version 1
	file    *statefile.File // of version 2
}

func openSnapshot(data []byte) (*snapshot, error) {
	if !bytes.HasPrefix(data, []byte(snapshotMagic)) {
		return nil, errors.New("this is not a snapshot")
	}
	end := len(data) - crc32.Size
	if end < len(snapshotMagic) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	r := wire.NewReader(data[len(snapshotMagic):end])
	version := r.Uint()
	if version < 1 || version > snapshotVersion {
		return nil, fmt.Errorf("the snapshot has version %d, and this release reads versions 1 to %d", version, snapshotVersion)
	}
	s := &snapshot{clock: r.Int(), pushed: r.Uint(), instant: readEntries(r), held: readEntries(r)}
	// `make compat` shows that programs are planned as they were when version 1 was written.
	for version == 1 && r.More() && r.Err() == nil {
		s.records = append(s.records, r.Bytes())
	}
	if r.Err() != nil {
		return nil, errDamaged
	}
	if version == 1 {
		return s, nil
	}
	var err error
	if s.file, err = statefile.Open(bytes.NewReader(r.Rest())); err != nil {
		return nil, fmt.Errorf("the snapshot cannot be restored: %w", err)
	}
	return s, nil
}

func readEntries(r *wire.Reader) (entries []entry) {
	for range r.Len() {
		in := entry{channel: r.Text()}
		in.event.Pos.Entry, in.row = r.Uint(), r.Bytes()
		entries = append(entries, in)
	}
	return entries
}

// Restore returns an engine that goes on from a snapshot. The program may differ from the one that made it:
// rules whose meaning is unchanged keep their state, and the others start empty. [Program.Resume] keeps more.
// A snapshot that this release cannot read whole is refused.
func (p *Program) Restore(snapshot []byte) (*Engine, error) {
	s, err := openSnapshot(snapshot)
	if err != nil {
		return nil, err
	}
	return p.restore(s)
}

func (p *Program) restore(s *snapshot) (*Engine, error) {
	e := p.NewEngine()
	for _, record := range s.records {
		if err := e.group.Adopt(record); err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	if s.file != nil {
		if err := e.restoreFile(s); err != nil {
			return nil, err
		}
	}
	// An event that has run, and that this program cannot read, can have no repeat that it reads either.
	instant, _ := e.decodeAgain(s.instant)
	for _, in := range instant {
		e.isRepeat(in)
	}
	held, err := e.decodeAgain(s.held)
	if err != nil {
		return nil, unreadable(err)
	}
	e.clock, e.pushed, e.held = s.clock, s.pushed, append(e.held, held...)
	sortEntries(e.held) // the program that held them may have had other channels with an `@order`
	e.findings = nil    // they were reported when the events were pushed
	return e, nil
}

// restoreFile takes the sessions of a snapshot's state file, and the events that have no JSON, since they came by Resume.
func (e *Engine) restoreFile(s *snapshot) error {
	edit, err := engine.NewEdit(s.file.Old, e.program.loaded, engine.EditOptions{})
	if err != nil {
		return err
	}
	hasJSON := map[uint64]bool{}
	for _, in := range slices.Concat(s.instant, s.held) {
		hasJSON[in.event.Pos.Entry] = true
	}
	e.newest = s.file.Newest()
	return s.file.Read(statefile.Visitor{Sessions: e.group.Adopt, Event: func(old statefile.Event) error {
		if hasJSON[old.Pos.Entry] {
			return nil
		}
		next, taken, err := edit.Event(old.Event)
		if taken {
			return e.takeStored(statefile.Event{Event: next, Ran: old.Ran})
		}
		if err != nil && !old.Ran {
			return unreadable(err)
		}
		return nil
	}})
}

func unreadable(cause error) error {
	return fmt.Errorf("the snapshot holds an event that this program cannot read: %w", cause)
}

// decodeAgain returns the events of a list that the program can read, and why it cannot read another.
func (e *Engine) decodeAgain(stored []entry) (entries []entry, failure error) {
	for _, old := range stored {
		if in, kind, err := e.decode(old.channel, bytes.Clone(old.row), old.event.Pos.Entry); err != nil {
			failure = err
		} else if kind == codec.Event {
			entries = append(entries, in)
		}
	}
	return entries, failure
}
