package sequence

import (
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/arena"
	"cep/runtime/internal/engine/internal/row"
)

// Read replaces a session's attempts with what Write wrote. Env.Key must be the session's key.
func (m *Matcher) Read(in *wire.Reader, session row.Row) { m.read(reader{Reader: in, m: m}, session) }

// ReadVersion1 is Read for checkpoints of that version.
func (m *Matcher) ReadVersion1(in *wire.Reader, session row.Row) {
	m.read(reader{Reader: in, m: m, version1: true}, session)
}

func (m *Matcher) read(r reader, session row.Row) {
	m.Clear(session)
	m.open(session)
	m.input = Input{}
	r.counters()
	for count := r.Len(); count > 0 && r.Err() == nil; count-- {
		r.attempt()
	}
	r.finish()
	switch {
	case r.Err() != nil || m.live == 0:
		m.passing.forget()
		m.Clear(session)
	case m.index != nil:
		m.reindex()
	default:
		m.tidy()
	}
}

type reader struct {
	*wire.Reader
	version1 bool // it also has some values that follow from the others, and that are passed over
	m        *Matcher
	events   []readEvent
	runs     []*run
}

// A readEvent waits in a block of its own until all the attempts that hold it have been read.
type readEvent struct {
	block arena.Ref
	shape *shape
}

func (r *reader) require(ok bool) {
	if !ok {
		r.Fail()
	}
}

// passOver passes over some numbers that only version 1 has.
func (r *reader) passOver(numbers int) {
	for ; r.version1 && numbers > 0; numbers-- {
		r.Int()
	}
}

func (r *reader) counters() {
	m := r.m
	reported, previous := r.Bool(), r.Int()
	r.passOver(3) // the newest serial that is used up, the last branching and the latest deadline
	quietUntil := r.Int()
	if m.cap > 0 {
		*m.capped.In(m.session) = capping{reported, quietUntil}
	}
	if m.adjacent != 0 {
		*m.previous.In(m.session) = previous
	}
}

func (r *reader) finish() {
	m := r.m
	for _, e := range r.events {
		m.heap.Release(m.heap.Row(e.block), &e.shape.Layout)
		m.heap.Free(e.block)
	}
	for _, run := range r.runs {
		if run.holders == 0 {
			m.dropRun(run)
		}
	}
	if m.index != nil {
		m.index.live = m.live
	}
}

func (r *reader) attempt() {
	m := r.m
	serial, branch, start := r.Int(), r.Int(), r.Int()
	r.passOver(1) // the deadline
	count, st := r.Int(), m.steps[r.Index(len(m.steps))]
	if r.version1 {
		r.event() // the newest
		r.run()   // to which it is attached
	}
	a := m.add(mark{}, branch)
	m.branched = max(m.branched, branch)
	*m.progress(a) = progress{state: st.stateAt(int(count)), count: uint32(count)}
	if m.walked {
		r.walkedAttempt(a, mark{serial, start}, st)
		return
	}
	var newest int64
	for _, s := range m.places {
		r.place(a, s, st)
		if events := m.taken(a, s); s.step == st && events.all > 0 && events.serial(events.all-1) > newest {
			newest, m.progress(a).source = events.serial(events.all-1), uint8(s.index)
		}
	}
	r.require(newest > 0 && serial > 0 && !m.state(a).finished)
	if r.Err() == nil && m.origin != m.places[0].offset {
		*m.start(a) = mark{serial, start}
	}
	r.require(*m.start(a) == mark{serial, start} && (a == 0 || m.byAge(a-1, a) < 0))
}

func (r *reader) place(a attempt, s *source, at *step) {
	if e := r.event(); e.block != 0 && r.fits(e, s) {
		r.require(!s.listed)
		r.m.put(a, s, r.m.heap.Row(e.block))
	}
	if !r.Bool() {
		return
	}
	r.require(s.listed)
	for range r.Len() {
		if e := r.event(); r.fits(e, s) {
			r.m.put(a, s, r.m.heap.Row(e.block))
		}
	}
	run, from, to := r.run(), r.Int(), r.Int()
	if run == nil {
		return
	}
	r.require(run.step == s.together)
	if r.Err() != nil {
		return
	}
	t := &run.tracks[s.track]
	isAttached := to == openEnded && s.together == at && (r.m.walked || r.m.state(a).hasMinimum)
	r.require(t.base <= from && from <= t.end() && (isAttached || from <= to && to <= t.end()))
	if r.Err() != nil {
		return
	}
	*s.span.In(r.m.rowOf(a)) = span{run.number, from, to}
	run.holders++
	if isAttached && !r.m.walked {
		r.m.progress(a).isAttached, r.m.progress(a).source = true, uint8(s.index)
		run.attached++
	}
}

// fits reports whether an event was read, and can fill a source's place.
func (r *reader) fits(e readEvent, s *source) bool {
	r.require(e.shape == s.shape)
	return r.Err() == nil
}

// source reads the number of a source that takes events.
func (r *reader) source() *source {
	s := &r.m.sources[r.Index(len(r.m.sources))]
	if s.step == nil {
		r.Fail()
		return r.m.places[0]
	}
	return s
}

func (r *reader) event() readEvent {
	switch number := r.Index(len(r.events) + 2); {
	case number == 0:
		return readEvent{}
	case number <= len(r.events):
		return r.events[number-1]
	}
	m, shape := r.m, r.source().shape
	e := readEvent{m.heap.Alloc(shape.Size()), shape}
	at := markOf.In(m.heap.Row(e.block))
	at.time, at.serial = r.Int(), r.Int()
	r.require(at.serial > 0)
	if r.Bool() {
		m.used.add(at.serial)
	}
	m.heap.Read(r.Reader, m.heap.Row(e.block), &shape.Layout)
	r.events = append(r.events, e)
	return e
}

func (r *reader) run() *run {
	switch number := r.Index(len(r.runs) + 2); {
	case number == 0:
		return nil
	case number <= len(r.runs):
		return r.runs[number-1]
	}
	m := r.m
	if m.index == nil {
		m.createIndex()
	}
	st := r.source().together
	if st == nil {
		r.Fail()
		return nil
	}
	run := m.newRun(st, r.Text())
	r.runs = append(r.runs, run)
	r.passOver(1) // the patience
	for i := range run.tracks {
		r.track(&run.tracks[i])
	}
	run.last = run.tracks[0].source
	if m.walked {
		r.roundOfRun(run)
	}
	r.require(run.tracks[run.last.track].events.Count > 0)
	if r.Err() == nil {
		run.lastTime = markOf.In(m.lastOfRun(run).event).time
	}
	return run
}

func (r *reader) track(t *track) {
	t.base = r.Int()
	var last readEvent
	if r.version1 {
		last = r.event()
	}
	for range r.Len() {
		r.extend(t, r.event())
	}
	if r.version1 && t.events.Count == 0 { // there a run's list starts after the event at which the first attempt was attached
		t.base--
		r.extend(t, last)
	}
	r.require(t.base >= -1 && t.base < 1<<62)
}

func (r *reader) extend(t *track, e readEvent) {
	if heap := r.m.heap; r.fits(e, t.source) {
		heap.Copy(heap.Append(&t.events, e.shape.Size()), heap.Row(e.block), &e.shape.Layout)
	}
}
