package server

import (
	"math"

	"cep/internal/wire"
	"cep/runtime/internal/live/journal"
)

// cutNote is there while the last entry has been stored without all its rejected rows. It holds how many of them have been.
const cutNote = "cut"

// A cut keeps each rejected row once, although a batch may be closed in the middle of an entry, and a crash may follow.
// The replay gives the entry's rows again in the same order, and those beyond the note's count are new.
type cut struct {
	isInEntry    bool   // which may have rows that are not stored
	rows, stored uint64 // of that entry
	hasNote      bool
	noted        uint64 // the count that the journal had when it was opened
}

func (c *cut) load(j *journal.Journal) error {
	note, err := j.Note(cutNote)
	if note == nil {
		return err
	}
	r := wire.NewReader(note)
	c.hasNote, c.noted = true, r.Uint()
	return r.Err()
}

func (c *cut) begin() { c.isInEntry, c.rows, c.stored = true, 0, 0 }
func (c *cut) end()   { c.isInEntry, c.stored = false, 0 }

func (c *cut) replaying(isLast bool) {
	c.isInEntry, c.rows, c.stored = isLast && c.hasNote, 0, math.MaxUint64
	if c.isInEntry {
		c.stored = c.noted
	}
}

// isNew counts a row, and reports whether it has yet to be stored.
func (c *cut) isNew() bool {
	c.rows++
	return c.rows > c.stored
}

// record brings the note up to date, in the batch that is about to be closed.
func (c *cut) record(to *commit) {
	switch {
	case c.isInEntry:
		var w wire.Writer
		w.Uint(max(c.rows, c.stored))
		put(&to.Notes, cutNote, w.Buf)
	case c.hasNote:
		put(&to.Notes, cutNote, nil)
		to.bytes++
	}
	c.hasNote = c.isInEntry
}
