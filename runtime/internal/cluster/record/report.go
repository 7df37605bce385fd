package record

import "cep/internal/wire"

// A Report tells the clock what one flush of an intake held.
type Report struct{ Spans []Span }

// A Span sums up some messages of one partition.
type Span struct {
	Partition Partition
	Through   Position // the highest
	// Oldest and Furthest are the least and the greatest time of an event, needed or not.
	Oldest, Furthest int64
	Newest           int64 // the greatest time of an event, each counting as no later than its arrival
	Mark             int64 // just past the latest `$clock` row
	Passed           int64 // the latest arrival of a message that gave no event, as a later program's might
	Bytes            int64 // about how much memory slots need to hold the events
}

// EmptySpan returns the span of no messages.
func EmptySpan(p Partition) Span {
	return Span{Partition: p, Through: Origin, Oldest: Never, Furthest: LongAgo, Newest: LongAgo, Mark: LongAgo, Passed: LongAgo}
}

// Add makes s the span of its own messages and those of t.
func (s *Span) Add(t *Span) {
	s.Through = s.Through.Max(t.Through)
	s.Oldest = min(s.Oldest, t.Oldest)
	s.Furthest = max(s.Furthest, t.Furthest)
	s.Newest = max(s.Newest, t.Newest)
	s.Mark = max(s.Mark, t.Mark)
	s.Passed = max(s.Passed, t.Passed)
	s.Bytes += t.Bytes
}

func (*Report) kind() kind             { return kindReport }
func (p *Report) write(w *wire.Writer) { writeList(w, p.Spans) }
func (p *Report) read(r *wire.Reader)  { p.Spans = readList[Span](r) }

func (s *Span) write(w *wire.Writer) {
	s.Partition.write(w)
	s.Through.write(w)
	for _, n := range []int64{s.Oldest, s.Furthest, s.Newest, s.Mark, s.Passed, s.Bytes} {
		w.Int(n)
	}
}

func (s *Span) read(r *wire.Reader) {
	s.Partition.read(r)
	s.Through.read(r)
	for _, n := range []*int64{&s.Oldest, &s.Furthest, &s.Newest, &s.Mark, &s.Passed, &s.Bytes} {
		*n = r.Int()
	}
}

// A Notice tells the clock that a slot has run a stage of a tick, and stored all that it derived.
type Notice struct {
	Slot  SlotID
	Tick  uint64
	Stage int
	Due   int64 // after the last stage, the slot's earliest held event or timer: it needs no tick until that is passed
}

func (*Notice) kind() kind { return kindNotice }

func (n *Notice) write(w *wire.Writer) {
	n.Slot.write(w)
	w.Uint(n.Tick)
	w.Len(n.Stage)
	w.Int(n.Due)
}

func (n *Notice) read(r *wire.Reader) {
	n.Slot.read(r)
	n.Tick, n.Stage, n.Due = r.Uint(), readNumber(r), r.Int()
}

// Ready tells the clock that a slot's intake reads for an announced version, as will that of any later owner.
type Ready struct {
	Slot    SlotID
	Version int
}

func (*Ready) kind() kind             { return kindReady }
func (y *Ready) write(w *wire.Writer) { y.Slot.write(w); w.Len(y.Version) }
func (y *Ready) read(r *wire.Reader)  { y.Slot.read(r); y.Version = readNumber(r) }

// A Deploy asks the clock to switch to a version. One that is not above all earlier ones is ignored.
type Deploy struct{ Version int }

func (*Deploy) kind() kind             { return kindDeploy }
func (d *Deploy) write(w *wire.Writer) { w.Len(d.Version) }
func (d *Deploy) read(r *wire.Reader)  { d.Version = readNumber(r) }

// A Barrier is what the clock writes to its own log after a poll. Once it reads it back,
// it has read the report of every message that the poll found acknowledged.
type Barrier struct{ Poll int64 }

func (*Barrier) kind() kind             { return kindBarrier }
func (b *Barrier) write(w *wire.Writer) { w.Int(b.Poll) }
func (b *Barrier) read(r *wire.Reader)  { b.Poll = r.Int() }
