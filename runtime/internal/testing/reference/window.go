package reference

import (
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/zone"
	"cep/lang/value"
)

// An entry is an event that a window has admitted.
type entry struct {
	*Event
	bucket   span          // of a tumbling window
	leaves   int64         // when a sliding, prior or tumbling window loses it
	identity []value.Value // in a `latest`, the fields by which it is replaced
}

type span struct{ start, end int64 }

func newEntry(w *network.Window, e *Event) entry {
	switch w.Kind {
	case network.Sliding, network.Prior, network.Latest:
		return entry{Event: e, leaves: e.Time + w.Size}
	case network.Tumbling:
		bucket := bucketOf(w, e.Time)
		return entry{Event: e, bucket: bucket, leaves: bucket.end}
	}
	return entry{Event: e, leaves: never}
}

// entering returns what a source's window has admitted once an event has entered. In a `latest`, that removes
// the events whose fields all equal its own. A missing value equals nothing.
func entering(admitted []entry, source *network.Source, e *Event) []entry {
	newest := newEntry(source.Window, e)
	if source.Window.Kind == network.Latest {
		newest.identity, _ = e.pick(source.Latest)
		admitted = slices.DeleteFunc(admitted, func(earlier entry) bool { return slices.EqualFunc(earlier.identity, newest.identity, value.Equal) })
	}
	return append(admitted, newest)
}

func firesOnEntry(w *network.Window) bool {
	return w.Kind == network.Sliding || w.Kind == network.Last || w.Kind == network.Latest
}

// enter lets an event into the session's windows, and returns the sources that admit it.
func (d delivery) enter(e *Event) (entered []int) {
	for _, i := range d.sources {
		if source := d.Sources[i]; source.Window != nil && (scope{session: d.session}).admits(source, e) {
			entered = append(entered, i)
		}
	}
	for _, i := range entered {
		if d.Sources[i].Window.Kind == network.Session && d.nextEnd() < e.Time { // an edit has shortened its gap
			d.match(scope{session: d.session})
			d.windows[i] = nil
		}
		d.windows[i] = entering(d.windows[i], d.Sources[i], e)
		scope{session: d.session}.fillColumns(i, e)
		d.remembered = true
	}
	return entered
}

// admits tests the parts of a window's filter that are decided as an event arrives.
func (in scope) admits(source *network.Source, e *Event) bool {
	in.this = e
	return in.passes(source, source.Filter, false)
}

// passes tests either the parts of a filter that wait until the collection is read, or the others.
func (in scope) passes(source *network.Source, part *network.Expr, reading bool) bool {
	switch {
	case part == nil:
		return true
	case part.Op == network.OpAnd:
		return in.passes(source, part.Args[0], reading) && in.passes(source, part.Args[1], reading)
	}
	in.witness = nil
	return in.waits(source, part) != reading || in.eval(part).Bool()
}

// waits reports whether a part of a window's filter is tested only when the collection is read.
func (r *rule) waits(source *network.Source, part *network.Expr) bool {
	outer := network.Ops(network.OpEvent, network.OpLet, network.OpAggregate, network.OpNow)
	if source.Shared {
		outer |= network.Ops(network.OpKey, network.OpState)
	}
	return !r.isTrigger(source) && part.Uses(outer)
}

func (r *rule) isTrigger(source *network.Source) bool { return r.OnWindow() && source == r.Sources[0] }

// collection returns the events of a repetition or a window, and its edges if it has any events.
func (in scope) collection(index int) (events []*Event, edges span) {
	source, now := in.Sources[index], in.world.now
	w := source.Window
	if w == nil {
		events = in.attempt.events(index)
		return events, extent(events)
	}
	var own []*Event // the trigger's
	if w.Kind == network.Prior && in.OnWindow() {
		own, _ = in.collection(0)
	}
	for _, e := range in.contents(index) {
		in.this = e.Event
		isOwn := w.Kind == network.Prior && (in.attempt.holds(e.Event) || slices.ContainsFunc(own, e.is))
		if !isOwn && in.passes(source, source.Filter, true) {
			events = append(events, e.Event)
			edges = e.bucket
		}
	}
	switch w.Kind {
	case network.Sliding, network.Prior, network.Hopping, network.Latest:
		edges = span{now - w.Size, now}
	case network.Last:
		edges = extent(events)
	case network.Session:
		edges = span{extent(events).start, now}
	}
	return events, edges
}

func extent(events []*Event) span {
	if len(events) == 0 {
		return span{}
	}
	return span{events[0].Time, events[len(events)-1].Time}
}

// contents returns what a window holds now, of all that it has admitted.
func (s *session) contents(index int) (held []entry) {
	source, admitted, now := s.Sources[index], s.windows[index], s.world.now
	if source.Shared {
		admitted = s.shared[index]
	}
	w := source.Window
	for i, e := range admitted {
		var holds bool
		switch {
		case w.Kind == network.Last:
			holds = int64(len(admitted)-i) <= w.Size
		case w.Kind == network.Hopping:
			holds = now-w.Size <= e.Time && e.Time < now
		case w.Kind == network.Tumbling && s.isTrigger(source):
			holds = e.bucket.end == now
		default:
			holds = now < e.leaves
		}
		if holds {
			held = append(held, e)
		}
	}
	return held
}

// nextEnd returns the earliest end of a trigger's window that holds an event and has not fired.
func (s *session) nextEnd() int64 {
	w, next := s.Sources[0].Window, never
	for _, e := range s.windows[0] {
		switch w.Kind {
		case network.Session:
			next = e.Time + w.Size
		case network.Tumbling:
			if e.bucket.end > s.closed {
				next = min(next, e.bucket.end)
			}
		case network.Hopping:
			for start := floorTo(e.Time-w.Offset, w.Step) + w.Offset; start+w.Size > max(e.Time, s.closed); start -= w.Step {
				next = min(next, start+w.Size)
			}
		}
	}
	return next
}

// closeWindow fires the trigger's window that ends now.
func (s *session) closeWindow() {
	s.match(scope{session: s})
	s.closed = s.world.now
	if s.Sources[0].Window.Kind == network.Session {
		s.windows[0] = nil
	}
}

const day = int64(24 * time.Hour)

// bucketOf returns the tumbling window that contains t.
func bucketOf(w *network.Window, t int64) span {
	if w.Zone == "" {
		start := floorTo(t-w.Offset, w.Size) + w.Offset
		return span{start, start + w.Size}
	}
	location, err := zone.Load(w.Zone)
	if err != nil {
		panic(err) // the checker has loaded it
	}
	// Spans start at readings of the local clock that are w.Size apart. That clock is less than a day from UTC.
	reading := floorTo(t-w.Offset-day, w.Size) + w.Offset
	bucket := span{end: firstReaching(reading, location)}
	for bucket.end <= t {
		reading += w.Size
		bucket = span{bucket.end, firstReaching(reading, location)}
	}
	return bucket
}

// firstReaching returns the first instant at which a zone's clock shows a reading, or has jumped past it.
// Clocks change only on a quarter of an hour, and run evenly in between.
func firstReaching(reading int64, location *time.Location) int64 {
	const quarter = int64(15 * time.Minute)
	for t := floorTo(reading-day, quarter); ; t += quarter {
		_, ahead := time.Unix(0, t).In(location).Zone()
		if left := reading - t - int64(ahead)*1e9; left < quarter {
			return t + max(0, left)
		}
	}
}

// floorTo returns the greatest multiple of unit that is not above n.
func floorTo(n, unit int64) int64 { return n - (n%unit+unit)%unit }
