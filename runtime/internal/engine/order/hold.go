package order

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"cep/runtime/internal/engine"
)

// A Mark is a place in the order of events. Before it lie all earlier instants, and of its own the earlier turns.
type Mark struct {
	Time int64
	Turn uint32 // as TurnOf gives it
}

// AllTurns makes a mark that all events of an instant are before, and none of the clock's firings in it.
const AllTurns = math.MaxUint32

// TurnOf returns the turn within an instant of one part of a channel.
func TurnOf(channel, part uint16) uint32 { return uint32(channel)<<16 | uint32(part) }

// Compare orders marks.
func (m Mark) Compare(other Mark) int {
	return cmp.Or(cmp.Compare(m.Time, other.Time), cmp.Compare(m.Turn, other.Turn))
}

// Before reports whether m is the earlier.
func (m Mark) Before(other Mark) bool { return m.Compare(other) < 0 }

// MarkOf returns the place of an event.
func MarkOf(e engine.Packed) Mark { return Mark{e.Time(), TurnOf(e.Channel(), e.Part())} }

// A Hold keeps the events of any number of inputs, which are pushed in as they come, until the clock reaches them.
//
// Events mostly come in order and are due at once. Those are only borrowed, and reach the shards without being copied.
type Hold struct {
	held   buffer
	lent   engine.Batch // in order, and after all that are held
	latest engine.Event // the time and position of the last in order, of both
	events int
	list   []engine.Packed
}

// NewHold returns an empty hold. What it has beyond that many bytes goes to the spill, and what it gives of that goes to out.
func NewHold(memory int64, spill Spill, out *engine.Buffer) *Hold {
	return &Hold{held: buffer{limit: memory, spill: spill, out: out}}
}

// Len returns the number of events.
func (h *Hold) Len() int { return h.events }

// Bytes returns the memory of those that it has copied.
func (h *Hold) Bytes() int64 { return h.held.bytes }

// Add takes some events, which are in the order of their positions or else sorted. Their buffer must have the queues
// that out has, and stay as it is until Keep.
func (h *Hold) Add(events engine.Range, sorted bool) error {
	n := events.Len()
	if n == 0 {
		return nil
	}
	follows := h.events == 0 || h.isLatest(events.At(0))
	h.events += n
	if sorted && follows {
		h.lent = h.lent.With(events)
		h.setLatest(events.At(n - 1))
		return nil
	}
	if h.events == n {
		h.setLatest(events.At(0))
	}
	for i := range n {
		if e := events.At(i); h.isLatest(e) {
			h.setLatest(e)
		}
	}
	return cmp.Or(h.Keep(), h.copy(engine.Batch{events}))
}

func (h *Hold) isLatest(e engine.Packed) bool {
	return e.Time() > h.latest.Time || e.Time() == h.latest.Time && e.Pos().Compare(h.latest.Pos) >= 0
}

func (h *Hold) setLatest(e engine.Packed) { h.latest.Time, h.latest.Pos = e.Time(), e.Pos() }

// Keep copies the events that are borrowed.
func (h *Hold) Keep() error {
	lent := h.lent
	h.lent = nil
	return h.copy(lent)
}

func (h *Hold) copy(events engine.Batch) error {
	h.list = slices.AppendSeq(h.list[:0], events.All())
	return h.held.add(h.list)
}

// Next takes out some of the events before a mark, or none if there are no more. They are good until the next call.
func (h *Hold) Next(before Mark) (due engine.Batch, err error) {
	b := &h.held
	b.out.Reset()
	for room := batchBytes; len(b.runs) > 0 && room > 0 && MarkOf(b.first()).Before(before); {
		event, err := b.take(&b.runs)
		if err != nil {
			return nil, err
		}
		b.out.AddPacked(event)
		room -= len(event)
	}
	due = due.With(b.out.Since(0))
	if len(b.runs) == 0 {
		var lent engine.Batch
		lent, h.lent = h.lent.Cut(h.countLent(before))
		due = append(due, lent...)
	}
	h.events -= due.Len()
	return due, nil
}

func (h *Hold) countLent(before Mark) int {
	return sort.Search(h.lent.Len(), func(i int) bool { return !MarkOf(h.lent.At(i)).Before(before) })
}

// HasBefore reports whether any event is before a mark.
func (h *Hold) HasBefore(mark Mark) bool {
	if len(h.held.runs) > 0 {
		return MarkOf(h.held.first()).Before(mark)
	}
	return len(h.lent) > 0 && MarkOf(h.lent.At(0)).Before(mark)
}

// LastBefore returns the time of an event that is before a mark, if any is. It is the latest such that is in memory.
func (h *Hold) LastBefore(mark Mark) (time int64, found bool) {
	if n := h.countLent(mark); n > 0 {
		return h.lent.At(n - 1).Time(), true
	}
	if !h.HasBefore(mark) {
		return 0, false
	}
	return h.lastInRuns(0, mark), true
}

// lastInRuns looks at one run of the heap and those beneath it, which begin no earlier.
func (h *Hold) lastInRuns(at int, mark Mark) int64 {
	runs := h.held.runs
	if at >= len(runs) || runs[at].time > mark.Time {
		return Start
	}
	time := max(h.lastInRuns(2*at+1, mark), h.lastInRuns(2*at+2, mark))
	for rest := runs[at].of.block; len(rest) > 0; {
		e := engine.FirstPacked(rest)
		if !MarkOf(e).Before(mark) {
			break
		}
		time, rest = max(time, e.Time()), rest[len(e):]
	}
	return time
}

// Filter shows a test all events in order, and drops those that fail it.
func (h *Hold) Filter(keep func(engine.Packed) bool) error {
	old := *h
	h.held, h.lent, h.events = buffer{limit: old.held.limit, spill: old.held.spill, out: old.held.out}, nil, 0
	for {
		events, err := old.Next(Mark{End, AllTurns})
		if err != nil || len(events) == 0 {
			return err
		}
		h.list = h.list[:0]
		for e := range events.All() {
			if keep(e) {
				h.list = append(h.list, e)
			}
		}
		h.events += len(h.list)
		if err := h.held.add(h.list); err != nil {
			return err
		}
	}
}
