package engine

import (
	"errors"
	"maps"
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/timer"
)

// A checkpoint is a list of records. Each starts with the format's version, its kind, the fingerprint of the rule, state
// or table that it belongs to, and that owner's name, which readers pass over. The last two kinds have a zero fingerprint
// and no name. Then come its entries:
//
//   - Sessions (of a rule, its replicated windows, a state or a table). An entry is the key and an operation:
//     "gone", "whole" or "patch". After the last two come when its rule may next fire, when it expires, and its parts
//     as a byte string. A patch holds only the rows that each window has gained.
//   - Starts: a rule's fingerprint, its `started`, and its name.
//   - Ordinals: an instant that may yet have more results, and how many a rule, type and key have had in it.
//
// Only a program with the same fingerprint can read an owner's sessions. A [Switch] rewrites them for another.
// Version 1 has no names: see version1.go.
const checkpointVersion = 2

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

// An owner is the rule, state or table that a set of sessions belongs to.
type owner struct {
	kind        recordKind
	name        string
	fingerprint network.Fingerprint
	key         []value.Field
}

func (r *ruleCode) owner(kind recordKind) owner {
	if kind == commonRecord {
		return owner{kind, r.Name, r.plan.Fingerprint, nil}
	}
	return owner{kind, r.Name, r.plan.Fingerprint, r.Key}
}

func (o *owner) public() Owner {
	return Owner{[...]string{ruleRecord: "rule", commonRecord: "rule", stateRecord: "state", tableRecord: "table"}[o.kind], o.name}
}

type checkpointWriter struct {
	wire.Writer
	header int // its length
	write  func([]byte) error
	err    error
}

func (c *checkpointWriter) begin(kind recordKind, fingerprint network.Fingerprint, name string) {
	c.flush()
	c.Buf = append(append(c.Buf[:0], checkpointVersion, byte(kind)), fingerprint[:]...)
	c.Text(name)
	c.header = len(c.Buf)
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
//
// Among the threads of one process, what each has a copy of is written by one, as in [Shard.Save].
func (s *Shard) Checkpoint(full bool, write func(record []byte) error) error {
	if !full && !s.options.Checkpoints {
		return errors.New("the shard does not track its changes")
	}
	c := &checkpointWriter{write: write}
	if full || !s.startKept {
		s.writeStarts(c)
		s.startKept = true
	}
	s.writeOrdinals(c)
	for _, st := range s.stages {
		for _, k := range st.sets {
			if s.share.AllZones && !s.speaksFor(k) {
				k.gone.Buf, k.changed = nil, nil
				continue
			}
			k.checkpoint(c, full)
		}
	}
	c.flush()
	return errors.Join(s.err, c.err)
}

func (s *Shard) writeStarts(c *checkpointWriter) {
	c.begin(startsRecord, network.Fingerprint{}, "")
	for i, started := range s.started {
		if started != timer.Never {
			c.writeStart(s.program.rules[i], started)
		}
	}
}

func (c *checkpointWriter) writeStart(rule *ruleCode, started int64) {
	c.Bytes(rule.plan.Fingerprint[:])
	c.Int(started)
	c.Text(rule.Name)
	c.endEntry()
}

func (s *Shard) writeOrdinals(c *checkpointWriter) {
	for _, st := range s.stages {
		if o := &st.ordinals; o.time >= st.until {
			c.begin(ordinalsRecord, network.Fingerprint{}, "")
			for _, alike := range slices.Sorted(maps.Keys(o.counts)) {
				c.Int(o.time)
				c.Text(alike)
				c.Uint(o.counts[alike])
				c.endEntry()
			}
		}
	}
}

func (k *sessions) checkpoint(c *checkpointWriter, full bool) {
	switch {
	case full && k.Len() > 0:
		k.writeAll(c)
		for _, s := range k.from(0) {
			k.markSaved(s)
		}
	case !full && len(k.changed)+len(k.gone.Buf) > 0:
		k.saveChanges(c)
	}
	k.gone.Buf, k.changed = nil, nil
}

// begin starts a record of the set's sessions.
func (k *sessions) begin(c *checkpointWriter) {
	c.begin(k.owner.kind, k.owner.fingerprint, k.owner.name)
}

func (k *sessions) saveChanges(c *checkpointWriter) {
	k.begin(c)
	for gone := wire.NewReader(k.gone.Buf); gone.More(); {
		c.Bytes(gone.Bytes())
		c.Len(opGone)
		c.endEntry()
	}
	for _, hash := range k.changed {
		for block := range k.Matching(hash) {
			if s := k.at(hash, block); s.is(flagChanged) {
				k.writeSession(c, s, s.is(flagPatch))
				k.markSaved(s)
			}
		}
	}
}

// writeAll writes every session. It takes those on disk in the store's order, which spares a search for each.
func (k *sessions) writeAll(c *checkpointWriter) {
	k.begin(c)
	for _, s := range k.from(0) {
		if !s.is(flagSpilled) {
			k.writeSession(c, s, false)
		}
	}
	if k.spilled > 0 && c.err == nil {
		c.err = k.eachSpilled(func(s session, state []byte) error {
			c.writeSession(s, opWhole, state)
			return c.err
		})
	}
}

// markSaved notes that a checkpoint has a session.
func (k *sessions) markSaved(s session) {
	*s.flags = *s.flags&^flagChanged | flagSaved
	if s.is(flagSpilled) {
		return
	}
	for _, p := range k.parts {
		p.saved(s.Row)
	}
	*s.flags |= flagPatch
}

func (k *sessions) writeSession(c *checkpointWriter, s session, patch bool) {
	switch {
	case c.err != nil:
	case s.is(flagSpilled):
		var state []byte
		state, c.err = k.shard.options.Store.Get(k.storeKey(s))
		c.writeSession(s, opWhole, state)
	case patch:
		c.writeSession(s, opPatch, k.encode(s, true))
	default:
		c.writeSession(s, opWhole, k.encode(s, false))
	}
}

func (c *checkpointWriter) writeSession(s session, op int, state []byte) {
	due := timer.Never
	if s.is(flagWaits) {
		due = s.times().due
	}
	c.writeEntry(s.key(), op, due, s.times().expires, state)
}

func (c *checkpointWriter) writeEntry(key string, op int, due, expires int64, state []byte) {
	c.Text(key)
	c.Len(op)
	c.Int(due)
	c.Int(expires)
	c.Bytes(state)
	c.endEntry()
}

// A storedEntry is an entry of a record of sessions. It borrows the record.
type storedEntry struct {
	key          string
	op           int
	due, expires int64
	state        []byte
}

func readEntry(in *wire.Reader) storedEntry {
	e := storedEntry{key: value.Borrow(in.Bytes()).Str(), op: in.Index(opPatch + 1), due: timer.Never, expires: timer.LongAgo}
	if e.op != opGone {
		e.due, e.expires, e.state = in.Int(), in.Int(), in.Bytes()
	}
	return e
}
