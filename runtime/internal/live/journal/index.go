package journal

import (
	"cmp"
	"errors"
	"math"

	"cep/internal/wire"
)

// A Checkpoint is the state after all entries with lower numbers.
type Checkpoint struct {
	Number uint64
	Kind   Kind
	At     int64 // the real time at which it was stored, which the journal sets
}

// A Kind is a sort of checkpoint.
type Kind uint8

// The kinds are stored, so their numbers never change.
const (
	Changes Kind = iota // since the checkpoint before
	Full
	Switch // a full one that does not follow from the entries: the first, or that of a deploy
)

// A mark is what a journal knows of a checkpoint.
type mark struct {
	Checkpoint
	isMilestone bool   // a full one that stays when a later one is written, so that the journal can be trimmed up to it
	bytes       uint64 // of its records
	entryBytes  uint64 // of all entries before it
}

// A tally counts from the journal's beginning.
type tally struct {
	Ends
	entryBytes, resultBytes, rejectedBytes uint64
	at                                     int64 // the real time of the last result or rejected row
}

// A trimPoint is the tally after a commit. Results and rejected rows are trimmed only up to one of these.
type trimPoint struct {
	commit uint64
	tally
}

// An index is what a journal keeps in memory. Its slices are only appended to, or replaced, so a copy stays as it was.
type index struct {
	commits    uint64
	head, tail tally // of all that was ever stored, and of what has been trimmed
	trimPoints []trimPoint
	marks      []mark

	milestone, full mark   // the last of each
	recordBytes     uint64 // since the last mark
	hasLeftovers    bool   // records of a checkpoint that was never finished
}

func (x *index) addMark(m mark) {
	x.marks = append(x.marks, m)
	if m.Kind != Changes {
		x.full = m
	}
	if m.isMilestone {
		x.milestone = m
	}
}

func (x *index) lastMark() mark {
	if len(x.marks) == 0 {
		return mark{}
	}
	return x.marks[len(x.marks)-1]
}

func (x *index) lastTrimPoint() tally {
	if len(x.trimPoints) == 0 {
		return x.tail
	}
	return x.trimPoints[len(x.trimPoints)-1].tally
}

func (x *index) checkpoints() []Checkpoint {
	all := make([]Checkpoint, len(x.marks))
	for i, m := range x.marks {
		all[i] = m.Checkpoint
	}
	return all
}

func (j *Journal) readIndex() (x index, err error) {
	heads := 0
	tail, errTail := j.get([]byte{tailKey})
	if tail != nil {
		x.tail, errTail = readTally(tail)
	}
	err = cmp.Or(errTail,
		j.scan(headKey, 0, math.MaxUint64, func(commit uint64, data []byte) (err error) {
			heads, x.commits = heads+1, commit
			x.head, err = readTally(data)
			return err
		}),
		j.scan(trimPointKey, 0, math.MaxUint64, func(commit uint64, data []byte) error {
			t, err := readTally(data)
			x.trimPoints = append(x.trimPoints, trimPoint{commit, t})
			return err
		}),
		j.scan(markKey, 0, math.MaxUint64, func(number uint64, data []byte) error {
			m, err := readMark(number, data)
			x.addMark(m)
			return err
		}),
		j.scan(recordKey, x.lastMark().Number+1, math.MaxUint64, func(uint64, []byte) error {
			x.hasLeftovers = true
			return errEnough
		}),
	)
	switch {
	case errors.Is(err, wire.ErrDamaged):
		return x, j.Damaged(err)
	case heads > 1: // the commit that deleted the first is gone
		return x, j.Damaged(errors.New("some commits are missing from its middle"))
	}
	return x, err
}

func (t *tally) numbers() []*uint64 {
	return []*uint64{&t.Number, &t.Result, &t.Rejected, &t.entryBytes, &t.resultBytes, &t.rejectedBytes}
}

func (t tally) encode() []byte {
	var w wire.Writer
	for _, n := range t.numbers() {
		w.Uint(*n)
	}
	w.Int(t.at)
	return w.Buf
}

func readTally(data []byte) (t tally, err error) {
	r := wire.NewReader(data)
	for _, n := range t.numbers() {
		*n = r.Uint()
	}
	t.at = r.Int()
	return t, r.Err()
}

func (m mark) encode() []byte {
	var w wire.Writer
	w.Len(int(m.Kind))
	w.Int(m.At)
	w.Bool(m.isMilestone)
	w.Uint(m.bytes)
	w.Uint(m.entryBytes)
	return w.Buf
}

func readMark(number uint64, data []byte) (mark, error) {
	r := wire.NewReader(data)
	m := mark{Checkpoint{number, Kind(r.Index(int(Switch) + 1)), r.Int()}, r.Bool(), r.Uint(), r.Uint()}
	return m, r.Err()
}
