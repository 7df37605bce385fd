package sequence

import (
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/timer"
)

// Write writes a key's state: its counters, and its attempts, oldest first.
//
// Events and runs are shared, so each is written where it is first met, and later by its number: 0 is none,
// and the next unused number announces a new one. The index is left out, since it follows from the attempts.
func (p *Pattern) Write(out *wire.Writer, s *State) {
	out.Bool(s.capped)
	for _, n := range [...]int64{s.previous, s.newestUsed, s.branches, s.latest, s.quietUntil} {
		out.Int(n)
	}
	out.Len(s.live)
	w := writer{Writer: out, pattern: p, events: make(map[*held]int), runs: make(map[*run]int)}
	for _, a := range s.sorted() {
		w.attempt(a)
	}
}

type writer struct {
	*wire.Writer
	pattern *Pattern
	events  map[*held]int
	runs    map[*run]int
}

// isNew writes the number of something shared, and reports whether its contents must follow.
func isNew[T any](w *wire.Writer, numbers map[*T]int, shared *T) bool {
	number, known := numbers[shared]
	if !known && shared != nil {
		number = len(numbers) + 1
		numbers[shared] = number
	}
	w.Len(number)
	return !known && shared != nil
}

func (w *writer) attempt(a *attempt) {
	for _, n := range [...]int64{a.Serial, a.Branch, a.start, a.deadline - a.start, int64(a.count)} {
		w.Int(n)
	}
	w.Len(a.step.index)
	w.event(a.newest)
	w.run(a.rides)
	for _, p := range a.places {
		w.event(p.one)
		if w.Bool(p.many != nil); p.many != nil {
			w.list(p.many.own)
			w.run(p.many.run)
			w.Int(int64(p.many.from))
			w.Int(int64(p.many.to))
		}
	}
}

func (w *writer) event(h *held) {
	if isNew(w.Writer, w.events, h) {
		w.Len(int(h.source))
		w.Int(h.time)
		w.Int(h.serial)
		w.Bool(h.used)
		w.pattern.sources[h.source].kept.Write(w.Writer, h.record)
	}
}

func (w *writer) list(events []*held) {
	w.Len(len(events))
	for _, h := range events {
		w.event(h)
	}
}

func (w *writer) run(r *run) {
	if isNew(w.Writer, w.runs, r) {
		w.Len(r.source)
		w.Text(r.key)
		w.Int(r.patience)
		w.Int(int64(r.trimmed))
		w.event(r.last)
		w.list(r.events)
	}
}

// Read replaces a key's state with what Write wrote. Env.Key must be the key's.
func (m *Matcher) Read(in *wire.Reader, s *State) {
	m.Reset(s)
	m.state, m.input = s, Input{}
	s.capped = in.Bool()
	s.previous, s.newestUsed, s.branches = in.Int(), in.Int(), in.Int()
	latest := in.Int()
	s.quietUntil = in.Int()
	r := reader{Reader: in, matcher: m}
	for count := in.Len(); count > 0 && in.Err() == nil; count-- {
		r.attempt()
	}
	if in.Err() != nil {
		*s = State{}
		return
	}
	s.latest = latest
	if len(r.runs) > 0 || s.live >= m.IndexFrom {
		m.index()
	}
}

type reader struct {
	*wire.Reader
	matcher *Matcher
	events  []*held
	runs    []*run
}

// shared reads the number of something shared, and its contents if they follow.
func shared[T any](r *wire.Reader, known *[]*T, contents func(*T)) *T {
	switch number := r.Index(len(*known) + 2); {
	case number == 0:
		return nil
	case number > len(*known):
		fresh := new(T)
		*known = append(*known, fresh)
		contents(fresh)
		return fresh
	default:
		return (*known)[number-1]
	}
}

func (r *reader) require(ok bool) {
	if !ok {
		r.Fail()
	}
}

func (r *reader) attempt() {
	m := r.matcher
	a := m.newAttempt(ID{r.Int(), r.Int()})
	a.start = r.Int()
	a.deadline, a.count = a.start+r.Int(), int32(r.Int())
	a.step = &m.steps[r.Index(len(m.steps))]
	a.newest, a.rides = r.event(), r.run()
	r.require(a.newest != nil && a.deadline <= timer.After(a.start, m.within))
	if a.rides != nil {
		a.rides.aboard++
	}
	for i, source := range m.places {
		p := &a.places[i]
		if p.one = r.event(); r.Bool() {
			p.many = &collection{own: r.list(), run: r.run(), from: int(r.Int()), to: int(r.Int())}
			r.require(p.many.isSound(a))
		}
		if r.Err() != nil {
			return
		}
		for h := range p.own() {
			h.holders++
			r.require(m.sources[h.source].typ == m.sources[source].typ)
			m.grow(a, int(h.bytes))
		}
	}
}

// isSound reports whether a collection that was read lies within its run.
func (c *collection) isSound(a *attempt) bool {
	if c.run == nil {
		return true
	}
	return c.run.trimmed <= c.from && c.from <= c.run.end() &&
		(c.to == riding && c.run == a.rides || c.from <= c.to && c.to <= c.run.end())
}

// source reads the number of a source that takes events.
func (r *reader) source() int {
	source := r.Index(len(r.matcher.sources))
	if r.matcher.sources[source].step == nil {
		r.Fail()
		return r.matcher.places[0]
	}
	return source
}

func (r *reader) event() *held {
	return shared(r.Reader, &r.events, func(h *held) {
		*h = held{source: uint8(r.source()), time: r.Int(), serial: r.Int(), used: r.Bool()}
		projection := r.matcher.sources[h.source].kept
		h.setRecord(projection.Read(r.Reader, h.roomFor(projection)))
	})
}

func (r *reader) list() []*held {
	events := make([]*held, r.Len())
	for i := range events {
		events[i] = r.event()
		r.require(events[i] != nil)
	}
	return events
}

func (r *reader) run() *run {
	return shared(r.Reader, &r.runs, func(fresh *run) {
		*fresh = run{source: r.source(), key: r.Text(), patience: r.Int(), trimmed: int(r.Int()), last: r.event(), events: r.list()}
		r.require(fresh.last != nil && fresh.trimmed >= 0 && fresh.patience >= 0)
	})
}
