package server

import (
	"math"

	"cep/internal/wire"
	"cep/runtime/internal/live/journal"
)

// cutNote is there while the last entry has been stored without all its rejected rows. It holds how many of them have been.
const cutNote = "cut"

// A cut sees to it that each rejected row is stored once, although a batch may be closed in the middle of an entry.
//
// Say that an entry rejects 900 rows, that a full batch is stored with the entry, 600 of them and a note of that count,
// and that a crash follows. The replay gives the same 900 in the same order, and only those after the 600th are stored.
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

// replaying is begin for an entry that is in the journal. All its rows are too, unless it is the last and there is a note.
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
