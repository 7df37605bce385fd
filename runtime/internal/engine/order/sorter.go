package order

import (
	"errors"
	"io"

	"cep/runtime/internal/engine"
)

// A Chunk is some rows of an input, in the order in which they were written.
type Chunk struct {
	// Rows are events and `$clock` rows. An event with no fields is one that nothing needs:
	// it counts for the time, and is dropped.
	Rows engine.Range
	// OnTime spares the sorter a look at each row. It says that all are events that are needed, that none is late,
	// and that they and those that were left out of Rows have times from First to Last.
	OnTime      bool
	Sorted      bool // they are also in order
	First, Last int64
}

// A Source is an input as its sorter sees it.
type Source interface {
	// Read returns the next chunk, or io.EOF. The sorter may change its rows.
	Read() (Chunk, error)
	// Release gives back the chunks that have been read, or all but the last.
	Release(butLast bool)
	// Late is told of each late event, and says whether it should be passed on all the same, for tables.
	Late(e engine.Packed, l Late) (keep bool, err error)
}

// Timing says how long a sorter waits for events.
type Timing struct {
	Lateness int64 // how far behind the newest an event may be; End admits all
	Ordered  bool  // the channel has an `@order`, so the instant of the watermark is held too
}

// A Sorter is the stream of one file.
type Sorter struct {
	source Source
	timing Timing
	held   buffer

	chunk     Chunk // what is left of the current one
	admitted  []engine.Packed
	start     int64 // the clock at first
	marked    int64 // just past the newest `$clock` row
	watermark int64
	cause     Cause
	late      engine.Packed // a late event that is passed on once all before it has been

	// First and Last are the earliest and the latest time of the events admitted so far, needed or not.
	// With none they are End and Start.
	First, Last int64
}

// NewSorter returns a sorter that has read nothing.
// What it holds beyond that many bytes of memory goes to the spill, and what it releases of that goes to out.
func NewSorter(source Source, timing Timing, memory int64, spill Spill, out *engine.Buffer) *Sorter {
	return &Sorter{
		source: source, timing: timing, held: buffer{limit: memory, spill: spill, out: out},
		start: Start, marked: Start, watermark: Start, First: End, Last: Start,
	}
}

// StartAt makes the events before a time late, as a clock that has reached it does. It must come before all else.
func (s *Sorter) StartAt(clock int64) { s.start, s.watermark = clock, min(clock, End-1) }

// Next returns the next batch. It reads at most one chunk, so the batch may be empty.
func (s *Sorter) Next() (Batch, error) {
	switch {
	case s.chunk.Sorted:
		return s.pass()
	case s.held.due(s.through()):
		return s.held.release(s.through(), s.watermark)
	case s.late != nil:
		return s.passLate(), nil
	case s.chunk.Rows.Len() == 0:
		if err := s.read(); errors.Is(err, io.EOF) {
			s.watermark, s.admitted = End, nil
			s.held.seal()
			return s.held.release(End, End)
		} else if err != nil {
			return Batch{}, err
		}
	}
	if s.chunk.Sorted {
		return s.pass()
	}
	if err := s.admit(); err != nil {
		return Batch{}, err
	}
	return s.held.release(s.through(), s.watermark)
}

// through returns the last instant whose events may go. More may come at the watermark, and with an `@order` they may go first.
func (s *Sorter) through() int64 {
	if s.timing.Ordered {
		return Add(s.watermark, -1)
	}
	return s.watermark
}

// Release implements Stream.
func (s *Sorter) Release() {
	s.held.out.Reset()
	s.source.Release(s.chunk.Rows.Len() > 0 || s.late != nil)
}

// read takes the next chunk. That counts as sorted only if it can follow all that is held as it is.
func (s *Sorter) read() error {
	c, err := s.source.Read()
	s.chunk = c
	if err != nil {
		return err
	}
	if c.OnTime && c.First <= c.Last {
		s.noteTime(c.First)
		s.noteTime(c.Last)
	}
	s.chunk.Sorted = c.OnTime && c.Sorted && c.Rows.Len() > 0 && s.held.endsBy(turnOf(c.Rows.At(0)))
	return nil
}

// pass gives what is held, and then the part of a sorted chunk that is due. It holds the rest.
func (s *Sorter) pass() (Batch, error) {
	rows := s.chunk.Rows
	if s.held.due(s.through()) {
		return s.held.release(s.through(), min(s.watermark, rows.At(0).Time()))
	}
	due, rest := rows.Cut(rows.CountUpTo(s.through()))
	s.chunk.Rows, s.chunk.Sorted = rest, false
	return Batch{Events: due, Until: s.watermark}, s.admit()
}

func (s *Sorter) passLate() Batch {
	out := s.held.out
	out.AddPacked(s.late)
	s.late = nil
	return Batch{Events: out.Since(out.Len() - 1), Until: s.watermark}
}

// Marked returns the time just past the newest `$clock` row, or Start.
func (s *Sorter) Marked() int64 { return s.marked }

// HasReadAll reports whether the source has ended.
func (s *Sorter) HasReadAll() bool { return s.watermark == End }

// Watermark returns the time below which the next row is late.
func (s *Sorter) Watermark() int64 { return s.watermark }

func (s *Sorter) raise(watermark int64, cause Cause) {
	if watermark > s.watermark && s.timing.Lateness != End {
		s.watermark, s.cause = min(watermark, End-1), cause // End is kept for the end of the input
	}
}

// admit takes rows up to the chunk's end or a late event that is passed on, and holds those that are needed and on time.
func (s *Sorter) admit() error {
	s.admitted = s.admitted[:0]
	for c := &s.chunk; c.Rows.Len() > 0 && s.late == nil; {
		e := c.Rows.At(0)
		_, c.Rows = c.Rows.Cut(1)
		switch {
		case c.OnTime:
			s.admitted = append(s.admitted, e)
		case e.Time() < s.watermark:
			if err := s.reject(e); err != nil {
				return err
			}
		case s.note(e):
			s.admitted = append(s.admitted, e)
		}
	}
	return s.held.add(s.admitted)
}

// note moves the watermark for a row that is on time, and reports whether the row is needed.
func (s *Sorter) note(e engine.Packed) bool {
	if e.Type() == Clock {
		s.marked = max(s.marked, Add(e.Time(), 1))
		s.raise(s.marked, ClockRow)
		return true
	}
	s.noteTime(e.Time())
	return e.HasFields()
}

func (s *Sorter) noteTime(time int64) {
	s.First, s.Last = min(s.First, time), max(s.Last, time)
	s.raise(Add(s.Last, -s.timing.Lateness), NewerEvent)
}

// reject reports a row that is below the watermark, and keeps it if it is to be passed on.
func (s *Sorter) reject(e engine.Packed) error {
	if e.Type() == Clock {
		return nil // the clock is past it already, so it asks for nothing
	}
	l := Late{Timing: s.timing, Cause: s.cause, Time: e.Time(), Watermark: s.watermark, Newest: s.Last}
	if l.Time < s.start {
		l.Cause, l.Watermark = Restored, s.start
	}
	keep, err := s.source.Late(e, l)
	if keep {
		e.MarkLate()
		s.late = e
	}
	return err
}
