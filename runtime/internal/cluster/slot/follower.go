package slot

import (
	"encoding/binary"
	"errors"
	"fmt"

	"cep/internal/wire"
	"cep/runtime/internal/cluster/record"
)

// Parts wait for their commit in memory up to an eighth of the slot's, and at least this much. The rest wait in a spool.
const leastPartsInMemory = 512 << 10

// A Follower reads a slot's state topic, and is at any time the slot of the last whole checkpoint.
// A standby keeps one going, and so does a new owner until it reads its own claim.
type Follower struct {
	options Options
	slot    *Slot // nil until a full checkpoint has been read
	log     record.Position
	skipped bool // there was a checkpoint that it could not use

	// The parts that wait for their commit. Their writer may fall before it, and they must not have been applied.
	parts []blob
	bytes int
	blobs blobStore
}

// NewFollower returns a follower that has read nothing.
func NewFollower(o Options) *Follower {
	f := &Follower{options: o, log: record.Origin, blobs: newBlobStore(&o)}
	f.blobs.limit = max(f.blobs.limit, leastPartsInMemory)
	return f
}

// Log returns the last entry of the slot's log that its state includes.
func (f *Follower) Log() record.Position { return f.log }

// Read takes the next record of the state topic, and keeps its bytes. After an error the follower must be closed.
func (f *Follower) Read(data []byte) error {
	if err := f.read(data); err != nil {
		return fmt.Errorf("%v: reading its state: %w", f.options.ID, err)
	}
	return nil
}

func (f *Follower) read(data []byte) error {
	r, err := record.Decode(data)
	if err != nil {
		return err
	}
	switch r := r.(type) {
	case *record.Claim:
		return f.dropParts()
	case *record.Part:
		return f.keep(r, len(data))
	case *record.Commit:
		return errors.Join(f.commit(r, f.bytes+len(data)), f.dropParts())
	}
	return fmt.Errorf("found a %T", r)
}

func (f *Follower) keep(p *record.Part, size int) error {
	if p.Index != len(f.parts) { // the topic has been trimmed to the middle of a checkpoint
		if err := f.dropParts(); err != nil || p.Index != 0 {
			return err
		}
	}
	if len(p.Piece) == 0 {
		return wire.ErrDamaged
	}
	part, err := f.blobs.put(p.Piece)
	f.parts, f.bytes = append(f.parts, part), f.bytes+size
	return err
}

func (f *Follower) dropParts() error {
	f.parts, f.bytes = nil, 0
	return f.blobs.clear()
}

func (f *Follower) commit(c *record.Commit, bytes int) error {
	if c.Parts != len(f.parts) || !c.Full && (f.slot == nil || c.Number != f.slot.saved.number+1) {
		f.skipped = true // what it builds on has been trimmed, so a full one follows
		return f.dropSlot()
	}
	if c.Full {
		if err := f.dropSlot(); err != nil {
			return err
		}
		f.slot = newSlot(f.options)
	}
	s := f.slot
	if err := s.switchTo(c.Tick.Versions[0].Number); err != nil {
		return err
	}
	s.tick, s.step, f.log = &c.Tick, c.Step, c.Log
	if err := errors.Join(s.inbox.clear(), s.held.takeDue(s.tick, nobody{})); err != nil {
		return err
	}
	if err := f.eachEntry(s.restore); err != nil {
		return err
	}
	for _, sequence := range c.Sequences {
		s.numbers[sequence.Partition] = sequence.Last
	}
	s.inherited = totalsIn(c)
	s.saved.note(c, bytes, s.sessions())
	return nil
}

// eachEntry joins the parts, and splits them into entries, which visit may keep.
func (f *Follower) eachEntry(visit func(section byte, entry []byte) error) error {
	var stream []byte
	for _, part := range f.parts {
		var err error
		if stream, err = f.blobs.join(stream, part); err != nil {
			return err
		}
		for len(stream) > 0 {
			size, width := binary.Uvarint(stream[1:])
			if width <= 0 || size > uint64(len(stream)-1-width) {
				break
			}
			end := 1 + width + int(size)
			if err := visit(stream[0], stream[1+width:end:end]); err != nil {
				return err
			}
			stream = stream[end:]
		}
	}
	if len(stream) > 0 {
		return wire.ErrDamaged
	}
	return nil
}

func (s *Slot) restore(section byte, entry []byte) error {
	if section == record.SectionEngine && s.rules != nil {
		return s.rules.shard.Restore(entry)
	}
	if section != record.SectionLog {
		return wire.ErrDamaged
	}
	r, err := record.Decode(entry)
	switch r := r.(type) {
	case *record.Frame:
		if err := s.held.add(r, nil, isSaved); err != nil {
			return err
		}
		return s.held.takeDue(s.tick, nobody{}) // after each frame, so that they do not all wait in memory
	case *record.Derived:
		return s.inbox.add(r)
	}
	return errors.Join(err, wire.ErrDamaged)
}

// Slot hands over the slot, which is new if the topic had no checkpoint. The follower is then spent.
func (f *Follower) Slot() (*Slot, error) {
	s := f.slot
	if s == nil && f.skipped {
		return nil, fmt.Errorf("%v has no full checkpoint, so %w", f.options.ID, ErrLost)
	}
	if s == nil {
		s = newSlot(f.options)
	}
	f.slot = nil
	return s, f.dropParts()
}

// Close frees the follower's room on disk.
func (f *Follower) Close() error { return errors.Join(f.dropParts(), f.dropSlot()) }

func (f *Follower) dropSlot() error {
	s := f.slot
	f.slot, f.log = nil, record.Origin
	if s == nil {
		return nil
	}
	return s.Close()
}
