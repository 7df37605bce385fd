package engine

import (
	"errors"
	"maps"
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/timer"
)

// A checkpoint is a list of records. Each starts with the format's version, its kind, and the fingerprint
// of the rule, state or table that it belongs to, which is zero for the last two kinds. Then come its entries:
//
//   - Sessions (of a rule, its replicated windows, a state or a table): the key, and an operation. That is "gone",
//     or it is "whole" or "patch" followed by when its timer is due, when it expires, and its state as a byte string.
//     A patch holds only the rows that each window has gained.
//   - Starts: a rule's fingerprint and its `started`.
//   - Ordinals: an instant that may yet have more results, and how many a rule, type and key have had in it.
const checkpointVersion = 1

type recordKind uint8

const (
	ruleRecord recordKind = iota
	commonRecord
	stateRecord
	tableRecord
	startsRecord
	ordinalsRecord
)

const (
	opGone = iota
	opWhole
	opPatch
)

// recordSize is the size at which a record is closed. One session may make it larger.
const recordSize = 64 << 10

func recordHeader(kind recordKind, fingerprint network.Fingerprint) []byte {
	return append([]byte{checkpointVersion, byte(kind)}, fingerprint[:]...)
}

type checkpointWriter struct {
	wire.Writer
	state  wire.Writer
	header int // its length
	write  func([]byte) error
	err    error
}

func (c *checkpointWriter) begin(header []byte) {
	c.flush()
	c.Buf, c.header = append(c.Buf[:0], header...), len(header)
}

func (c *checkpointWriter) endEntry() {
	if len(c.Buf) >= recordSize {
		c.flush()
	}
}

func (c *checkpointWriter) flush() {
	if len(c.Buf) > c.header && c.err == nil {
		c.err = c.write(c.Buf)
	}
	c.Buf = c.Buf[:c.header]
}

// Checkpoint writes the shard's state, or what has changed in it since the last checkpoint, as records
// that are good only during each call. Every stage must have run to the same time. After an error,
// only a full checkpoint can follow.
func (s *Shard) Checkpoint(full bool, write func(record []byte) error) error {
	if !full && !s.options.Checkpoints {
		return errors.New("the shard does not track its changes")
	}
	c := &checkpointWriter{write: write}
	if full || !s.startKept {
		s.writeStarts(c)
	}
	for _, st := range s.stages {
		if o := &st.ordinals; o.time >= st.until {
			c.begin(recordHeader(ordinalsRecord, network.Fingerprint{}))
			for _, alike := range slices.Sorted(maps.Keys(o.counts)) {
				c.Int(o.time)
				c.Text(alike)
				c.Uint(o.counts[alike])
				c.endEntry()
			}
		}
		for _, k := range st.sessionSets {
			k.checkpoint(c, full)
		}
	}
	c.flush()
	return errors.Join(s.err, c.err)
}

func (s *Shard) writeStarts(c *checkpointWriter) {
	c.begin(recordHeader(startsRecord, network.Fingerprint{}))
	for i, started := range s.started {
		if started != timer.Never {
			c.Bytes(s.program.Net.Plans[i].Fingerprint[:])
			c.Int(started)
			c.endEntry()
		}
	}
	s.startKept = true
}

func (k *sessions[T]) checkpoint(c *checkpointWriter, full bool) {
	c.begin(k.name)
	if full {
		k.saveAll(c)
	} else {
		for _, key := range k.gone {
			c.Text(key)
			c.Len(opGone)
			c.endEntry()
		}
		for _, s := range k.changed {
			if s.Flags&flagChanged != 0 {
				k.writeSession(c, s, s.Flags&flagPatch != 0)
				k.markSaved(s)
			}
		}
	}
	k.gone, k.changed = nil, nil
}

// saveAll writes every session. It takes those on disk in the store's order, which spares a search for each.
func (k *sessions[T]) saveAll(c *checkpointWriter) {
	for _, s := range k.From(0) {
		if s.State != nil {
			k.writeSession(c, s, false)
		}
		k.markSaved(s)
	}
	if k.spilled > 0 && c.err == nil {
		c.err = k.eachSpilled(func(s *keys.Session[T], state []byte) error {
			k.writeEntry(c, s, opWhole, state)
			return c.err
		})
	}
}

// markSaved notes that a checkpoint has a session.
func (k *sessions[T]) markSaved(s *keys.Session[T]) {
	if s.Flags = s.Flags&^flagChanged | flagSaved; s.State != nil {
		k.form.Saved(s.State)
		s.Flags |= flagPatch
	}
}

func (k *sessions[T]) writeSession(c *checkpointWriter, s *keys.Session[T], patch bool) {
	if c.err != nil {
		return
	}
	op := opWhole
	if patch {
		op = opPatch
	}
	var state []byte
	if s.State == nil {
		state, c.err = k.shard.options.Store.Get(k.storeKey(s.Key))
	} else {
		c.state.Buf = c.state.Buf[:0]
		k.form.Write(&c.state, s.State, patch)
		state = c.state.Buf
	}
	k.writeEntry(c, s, op, state)
}

func (k *sessions[T]) writeEntry(c *checkpointWriter, s *keys.Session[T], op int, state []byte) {
	c.Text(s.Key)
	c.Len(op)
	c.Int(s.Due)
	c.Int(s.Expires)
	c.Bytes(state)
	c.endEntry()
}
