package intake

import "cep/runtime/internal/cluster/record"

// A Flush is what must be stored before the messages that went into it are acknowledged.
type Flush struct {
	Frames []record.Addressed
	Spans  []record.Span // for the report; none if there was no message
}

// Size returns about how many bytes the next flush will hold.
func (in *Intake) Size() int { return in.outbox.size }

// A Load is what some messages give slots to hold.
type Load struct {
	Bytes  int64 // about how much memory
	Newest int64 // the greatest time of their events, each counting as no later than its arrival
}

// Load returns that of the messages since its last call.
func (in *Intake) Load() Load {
	load := in.load
	in.load = Load{Newest: record.LongAgo}
	return load
}

// Flush returns what has been taken since the last flush. The caller owns it.
func (in *Intake) Flush() Flush {
	flush := Flush{Frames: in.outbox.flush()}
	for _, s := range in.touched {
		flush.Spans = append(flush.Spans, s.span)
		s.span = record.EmptySpan(s.span.Partition)
	}
	in.touched = in.touched[:0]
	return flush
}

// maxSpare is the most room that a run keeps between flushes, so that one burst does not pin memory for good.
const maxSpare = 64 << 10

// An outbox gathers items into one open frame for each slot.
type outbox struct {
	frames map[record.SlotID]*frame
	open   []*frame // those with items, in the order of their first
	closed []record.Addressed
	size   int
}

type frame struct {
	to   record.SlotID
	runs []run // beyond its length are spare ones
	size int
}

type run struct {
	stream  *stream
	version int
	items   record.RunWriter
}

func (o *outbox) add(to record.SlotID, s *stream, version int, item *record.Item) {
	f := o.frames[to]
	if f == nil {
		f = &frame{to: to}
		o.frames[to] = f
	}
	if len(f.runs) == 0 {
		o.open = append(o.open, f)
	} else if f.size >= record.FrameSize {
		o.close(f)
	}
	items := &f.run(s, version).items
	before := len(items.Buf)
	items.Add(item)
	f.size += len(items.Buf) - before
	o.size += len(items.Buf) - before
}

func (f *frame) run(s *stream, version int) *run {
	for i := len(f.runs) - 1; i >= 0; i-- {
		if r := &f.runs[i]; r.stream == s && r.version == version {
			return r
		}
	}
	if len(f.runs) < cap(f.runs) {
		f.runs = f.runs[:len(f.runs)+1]
	} else {
		f.runs = append(f.runs, run{})
	}
	r := &f.runs[len(f.runs)-1]
	r.stream, r.version = s, version
	return r
}

func (o *outbox) close(f *frame) {
	runs := make([]record.Run, len(f.runs))
	for i, r := range f.runs {
		runs[i] = record.Run{Version: r.version, Partition: r.stream.span.Partition, Items: r.items.Buf}
	}
	o.closed = append(o.closed, record.Addressed{To: f.to, Data: record.Encode(&record.Frame{Runs: runs})})
	for i := range f.runs {
		items := &f.runs[i].items
		if cap(items.Buf) > maxSpare {
			items.Buf = nil
		}
		items.Reset()
	}
	f.runs, f.size = f.runs[:0], 0
}

func (o *outbox) flush() []record.Addressed {
	for _, f := range o.open {
		o.close(f)
	}
	frames := o.closed
	o.open, o.closed, o.size = o.open[:0], nil, 0
	return frames
}
