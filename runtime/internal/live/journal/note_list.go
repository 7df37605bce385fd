package journal

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// Notes visits those whose names start with a prefix, which ends in ASCII. It is given the rest of each name, and may keep the note.
func (j *Journal) Notes(prefix string, visit func(rest string, note []byte) error) error {
	from := append([]byte{noteKey}, prefix...)
	beyond := slices.Clone(from)
	beyond[len(beyond)-1]++
	if err := j.use(); err != nil {
		return err
	}
	defer j.users.Done()
	it, err := j.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: beyond})
	if err != nil {
		return err
	}
	for valid := it.First(); valid; valid = err == nil && it.Next() {
		var note []byte
		if note, err = it.ValueAndErr(); err == nil {
			err = visit(string(it.Key()[len(from):]), bytes.Clone(note))
		}
	}
	if failure := it.Close(); failure != nil {
		return j.explain(j.unreadable(failure))
	}
	return err
}
