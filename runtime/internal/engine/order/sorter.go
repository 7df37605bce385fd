package order

import (
	"errors"
	"io"

	"cep/runtime/internal/engine"
)

// A Chunk is some rows of an input, in the order in which they were written.
type Chunk struct {
	// Rows are events and `$clock` rows. An event with no Fields is one that nothing needs:
	// it counts for the time, and is dropped. The sorter changes the rows, and borrows them until its next Read.
	Rows []engine.Event
	// Times are those of events that were left out of Rows. None may be late, or make a row late.
	Times []int64
	// Now is the real time at which live input arrived, which the clock may not pass. For a file it is End.
	Now int64
}

// A Source is an input as its sorter sees it.
type Source interface {
	// Read returns the next chunk, which may be empty, or io.EOF.
	Read() (Chunk, error)
	// Late is told of each late event, and says whether it should be passed on all the same, for tables.
	Late(e *engine.Event, l Late) (keep bool, err error)
}

// Late says why an event is late.
type Late struct {
	Cause     Cause
	Watermark int64 // the earliest time that would have been admitted
	Newest    int64 // the newest time seen
}

// A Cause is what raised the watermark above an event.
type Cause uint8

// The causes of lateness. Only the first can be cured by a larger lateness alone.
const (
	NewerEvent Cause = iota
	ClockRow
	Idling
)

// A Sorter is the stream of one input.
type Sorter struct {
	source   Source
	lateness int64
	held     buffer

	rows      []engine.Event // what is left of the current chunk
	times     []int64        // likewise
	now       int64
	newest    int64 // of the events, each counted at no later than its arrival
	marked    int64 // just past the newest `$clock` row
	watermark int64
	cause     Cause
	late      []engine.Event // a late event that is passed on once all before it has been

	// First and Last are the earliest and the latest time of the events admitted so far, needed or not.
	// With none they are End and Start.
	First, Last int64
}

// NewSorter returns a sorter that admits events up to lateness behind the newest one, or all if that is End.
// What it holds beyond that many bytes of memory goes to the spill.
func NewSorter(source Source, lateness, memory int64, spill *Spill) *Sorter {
	return &Sorter{
		source: source, lateness: lateness, held: buffer{limit: memory, spill: spill},
		newest: Start, marked: Start, watermark: Start, First: End, Last: Start,
	}
}

// Next returns the next batch. It reads at most one chunk, so the batch may be empty.
func (s *Sorter) Next() (Batch, error) {
	if s.held.due(s.watermark) {
		return s.held.release(s.watermark)
	}
	if late := s.late; late != nil {
		s.late = nil
		return Batch{Events: late, Until: s.watermark}, nil
	}
	if len(s.rows) == 0 {
		chunk, err := s.source.Read()
		if errors.Is(err, io.EOF) {
			s.watermark, s.rows = End, nil
			s.held.seal()
			return s.held.release(End)
		}
		if err != nil {
			return Batch{}, err
		}
		s.rows, s.times, s.now = chunk.Rows, chunk.Times, chunk.Now
		s.raise(min(s.marked, s.now), ClockRow)
	}
	events, sorted, err := s.admit()
	if err != nil {
		return Batch{}, err
	}
	if sorted && s.held.empty() {
		due := len(events)
		for due > 0 && events[due-1].Time > s.watermark {
			due--
		}
		return Batch{Events: events[:due], Until: s.watermark}, s.held.add(events[due:])
	}
	if err := s.held.add(events); err != nil {
		return Batch{}, err
	}
	return s.held.release(s.watermark)
}

// Watermark returns a time from which the first row of a chunk that arrives now is surely not late.
func (s *Sorter) Watermark(now int64) int64 { return max(s.watermark, min(s.marked, now)) }

// RunOn moves the clock of an idle input as if it had seen an event of that time.
// The source calls it from Read.
func (s *Sorter) RunOn(to int64) { s.raise(Add(to, -s.lateness), Idling) }

func (s *Sorter) raise(watermark int64, cause Cause) {
	if watermark > s.watermark && s.lateness != End {
		s.watermark, s.cause = min(watermark, End-1), cause // End is kept for the end of the input
	}
}

// admit takes rows up to the chunk's end or a late event that is passed on. It returns those that are
// needed and on time, and whether they are in order.
func (s *Sorter) admit() (events []engine.Event, sorted bool, err error) {
	rows, kept, previous := s.rows, 0, Start
	s.rows, sorted = nil, true
	for i := range rows {
		e := &rows[i]
		if e.Time < s.watermark {
			if keep, err := s.reject(e); err != nil || keep {
				s.late, s.rows = rows[i:i+1], rows[i+1:]
				return rows[:kept], sorted, err
			}
			continue
		}
		if !s.note(e) {
			continue
		}
		sorted = sorted && e.Time >= previous
		previous = e.Time
		if kept != i {
			rows[kept] = *e
		}
		kept++
	}
	for _, time := range s.times {
		s.noteTime(time)
	}
	return rows[:kept], sorted, nil
}

// note moves the watermark for a row that is on time, and reports whether the row is needed.
func (s *Sorter) note(e *engine.Event) bool {
	if e.Type == Clock {
		s.marked = max(s.marked, Add(e.Time, 1))
		s.raise(min(s.marked, s.now), ClockRow)
		return true
	}
	s.noteTime(e.Time)
	return e.Fields != nil
}

func (s *Sorter) noteTime(time int64) {
	s.First, s.Last = min(s.First, time), max(s.Last, time)
	s.newest = max(s.newest, min(time, s.now))
	s.raise(Add(s.newest, -s.lateness), NewerEvent)
}

// reject reports a row that is below the watermark, and whether it is passed on.
func (s *Sorter) reject(e *engine.Event) (keep bool, err error) {
	if e.Type == Clock {
		// The clock is past it already, so it asks for nothing.
		return false, nil
	}
	e.Late = true
	return s.source.Late(e, Late{Cause: s.cause, Watermark: s.watermark, Newest: s.newest})
}
