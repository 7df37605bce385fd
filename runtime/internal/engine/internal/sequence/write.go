package sequence

import (
	"slices"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/row"
)

// Write writes a session's attempts:
//
//	session   capped, previous, quiet until, and a count of attempts, oldest first
//	attempt   serial, branch, start, count, step, and for each place an event or nothing, and a collection or nothing
//	          collection: a count of events, and then a run or nothing, from, to
//	event     source, time, serial, whether it is used up, and its fields
//	run       its first source, key, and for each track the number of its first event, and a count of events
//
// If the pattern is walked, attempts and runs go on as store_chains.go says.
//
// Events and runs are shared, so each is written where it is first met, and later by its number: 0 is none,
// and the next unused number announces a new one. The index is left out, since it follows from the attempts.
func (m *Matcher) Write(out *wire.Writer, session row.Row) {
	m.write(writer{Writer: out, m: m}, session)
}

func (m *Matcher) write(w writer, session row.Row) {
	m.open(session)
	var capped capping
	var previous int64
	if m.cap > 0 {
		capped = *m.capped.In(session)
	}
	if m.adjacent != 0 {
		previous = *m.previous.In(session)
	}
	w.Bool(capped.reported)
	w.Int(previous)
	w.Int(capped.quietUntil)
	w.Len(m.live)
	for _, a := range m.oldestFirst() {
		w.attempt(a)
	}
}

type writer struct {
	*wire.Writer
	m            *Matcher
	events, runs numbering
	carrier      *Carrier // if they are written for an edited pattern
}

// source returns the number by which the reader knows a source.
func (w *writer) source(s *source) int {
	if w.carrier != nil {
		return w.carrier.sources[s.index]
	}
	return s.index
}

// hasRuns reports whether the reader takes runs. If not, no attempt is attached, and each one's events are all its own.
func (w *writer) hasRuns() bool { return w.carrier == nil || w.carrier.keepsRuns }

// A numbering numbers things in the order in which they are met. Most sessions have too few to be worth a map.
type numbering struct {
	few   [8]int64
	many  map[int64]int
	count int
}

// isNew writes the number of something shared, and reports whether its contents must follow.
func (n *numbering) isNew(w *wire.Writer, id int64) bool {
	number := slices.Index(n.few[:min(n.count, len(n.few))], id) + 1
	if number == 0 {
		number = n.many[id]
	}
	if number > 0 {
		w.Len(number)
		return false
	}
	n.count++
	switch {
	case n.count <= len(n.few):
		n.few[n.count-1] = id
	case n.many == nil:
		n.many = map[int64]int{id: n.count}
	default:
		n.many[id] = n.count
	}
	w.Len(n.count)
	return true
}

func (w *writer) attempt(a attempt) {
	m := w.m
	id := m.id(a)
	for _, n := range [...]int64{id.Serial, id.Branch, m.start(a).time, int64(m.progress(a).count)} {
		w.Int(n)
	}
	w.Len(slices.Index(m.steps, m.state(a).step))
	for _, s := range m.places {
		events := m.taken(a, s)
		if events.all == 0 || s.listed {
			w.Len(0)
		} else {
			w.event(events.row(0), s)
		}
		hasList := s.listed && (events.all > 0 || s.together != nil && s.span.In(m.rowOf(a)).run != 0)
		w.Bool(hasList)
		if hasList {
			w.collection(a, s)
		}
	}
	if m.walked {
		w.chains(a)
	}
}

func (w *writer) collection(a attempt, s *source) {
	at := w.m.rowOf(a)
	events, shared := w.m.taken(a, s), span{}
	if w.hasRuns() && s.together != nil {
		events.all, shared = events.owned, *s.span.In(at)
	}
	w.Len(events.all)
	for i := range events.all {
		w.event(events.row(i), s)
	}
	if shared.run == 0 {
		w.Len(0)
	} else if r := w.m.index.all.At(shared.run); w.runs.isNew(w.Writer, int64(r.number)) {
		w.run(r)
	}
	w.Int(shared.from)
	w.Int(shared.to)
}

func (w *writer) run(r *run) {
	w.Len(w.source(r.tracks[0].source))
	w.Text(r.key)
	for _, t := range r.tracks {
		w.Int(t.base + int64(t.released))
		w.list(t.events, t.released, t.source)
	}
	if w.m.walked {
		w.roundOfRun(r)
	}
}

func (w *writer) list(events row.List, from int, s *source) {
	w.Len(int(events.Count) - from)
	for i := from; i < int(events.Count); i++ {
		w.event(w.m.heap.Nth(events, i, s.shape.Size()), s)
	}
}

func (w *writer) event(event row.Row, s *source) {
	at := markOf.In(event)
	if !w.events.isNew(w.Writer, at.serial) {
		return
	}
	w.Len(w.source(s))
	w.Int(at.time)
	w.Int(at.serial)
	w.Bool(w.m.used.has(at.serial))
	if w.carrier == nil {
		w.m.heap.Write(w.Writer, event, &s.shape.Layout)
		return
	}
	carried := w.carrier.events[s.shape.index].Event(w.m.heap, event, at.time, w.m.env.Key)
	for field := range w.carrier.next.shapes[s.shape.index].fields.Columns() {
		w.Value(carried.Field(field))
	}
}
