package record

import "cep/internal/wire"

// A Report tells the clock what one flush of a node's intake held. It is sent once any frames in logs are stored.
type Report struct {
	Spans  []Span
	Taken  []Taken
	Logs   Logs        // where the frames are
	Frames []Addressed // or, if they are small, the frames themselves
}

// Taken names the entries of a partition that a flush held whole.
type Taken struct {
	Partition Partition
	Entries   Extents
}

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

func (*Report) kind() kind { return kindReport }

func (p *Report) write(w *wire.Writer) {
	writeList(w, p.Spans)
	writeList(w, p.Taken)
	writeList(w, p.Logs)
	writeList(w, p.Frames)
}

func (p *Report) read(r *wire.Reader) {
	*p = Report{readList[Span](r), readList[Taken](r), readList[LogEnd](r), readList[Addressed](r)}
}

func (t *Taken) write(w *wire.Writer) { t.Partition.write(w); t.Entries.write(w) }
func (t *Taken) read(r *wire.Reader)  { t.Partition.read(r); t.Entries = readExtents(r) }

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

// A Barrier is what the leader writes after a poll, first to each slot's log and then to its own. All that the poll
// found acknowledged is before it in those logs, whatever has been reported.
type Barrier struct {
	Poll int64
	Logs Logs // in the clock's log: where it is in the others
}

func (*Barrier) kind() kind             { return kindBarrier }
func (b *Barrier) write(w *wire.Writer) { w.Int(b.Poll); writeList(w, b.Logs) }
func (b *Barrier) read(r *wire.Reader)  { *b = Barrier{r.Int(), readList[LogEnd](r)} }
