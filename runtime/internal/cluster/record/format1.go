package record

import "cep/internal/wire"

// In format 1 the leader wrote each tick, and a Release for each later stage, to every slot's log, and took coverage
// from mark-delete positions alone. Its records are read as those of today that say the same, or less.

// A format1Reader is a kind of record that had another layout in format 1.
type format1Reader interface{ readFormat1(*wire.Reader) }

// A Release, in a log of format 1, lets a slot run a later stage of a tick.
type Release struct {
	Tick  uint64
	Stage int
}

func (*Release) kind() kind             { return kindRelease }
func (s *Release) write(w *wire.Writer) { w.Uint(s.Tick); w.Len(s.Stage) }
func (s *Release) read(r *wire.Reader)  { *s = Release{r.Uint(), readNumber(r)} }

// A Pace, in a log of format 1, named partitions whose intake was to pause. Nothing of it is kept.
type Pace struct{}

func (*Pace) kind() kind         { return kindPace }
func (*Pace) write(*wire.Writer) {}
func (*Pace) read(*wire.Reader)  {}

func (*Pace) readFormat1(r *wire.Reader) {
	r.Uint()
	for n := r.Len(); n > 0 && r.Err() == nil; n-- {
		new(Covered).read(r) // a partition and a position
	}
}

// Its entries are covered by a poll, and its frames are found by that poll's barrier.
func (p *Report) readFormat1(r *wire.Reader) { p.Spans = readList[Span](r) }

func (b *Barrier) readFormat1(r *wire.Reader) { b.Poll = r.Int() }

// It says nothing, since the slot's next owner gives notice again.
func (*Notice) readFormat1(r *wire.Reader) {
	new(SlotID).read(r)
	_, _, _ = r.Uint(), readNumber(r), r.Int()
}

func (c *Commit) readFormat1(r *wire.Reader) {
	c.Number, c.Full, c.Parts = r.Uint(), r.Bool(), readNumber(r)
	c.Log.read(r)
	c.Tick.readFormat1(r)
	new(Pace).readFormat1(r)
	c.Sequences = readList[Sequence](r)
}

// Its step has a tick and a stage, but no number.
func (s *ClockState) readFormat1(r *wire.Reader) {
	s.Log.read(r)
	s.Step.Tick.readIfMade(r, s.Step.Tick.readFormat1)
	new(Pace).readFormat1(r)
	s.Step.Stage, _, _ = readNumber(r), readList[SlotID](r), r.Int()
	s.readTimes(r)
	s.Versions, _, s.Wanted, s.Deployed = readList[Version](r), readNumber(r), readNumber(r), readNumber(r)
	s.readTopics(r)
	s.Horizon, s.Limit, s.Step.Limit = s.Watermark, s.Watermark, LongAgo
}
