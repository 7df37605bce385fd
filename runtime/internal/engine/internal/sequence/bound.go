package sequence

import (
	"slices"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/row"
)

// bind lets expressions see an attempt's events, or none. Unless it fires, they see only what filters read.
func (m *Matcher) bind(a attempt, fires bool) {
	m.bound = a
	for _, s := range m.places {
		var event value.Value
		if a != none && !s.step.many {
			if at := m.rowOf(a).Plus(s.offset); markOf.In(at).serial != 0 {
				event = m.heap.Event(at, s.shape.seen(fires), m.rooms[s.index])
			}
		}
		m.env.Events[s.index] = event
	}
	switch {
	case !m.usesPrev:
	case a == none:
		m.env.Prev = value.Value{}
	default:
		m.bindPrev(m.last(a), m.sources[m.progress(a).source].shape, fires)
	}
}

func (m *Matcher) bindPrev(event row.Row, s *shape, fires bool) {
	m.env.Prev, m.env.PrevType = m.heap.Event(event, s.seen(fires), m.prevRooms[s.index]), s.typ
}

func (s *shape) seen(fires bool) *row.Projection {
	if fires {
		return s.fields
	}
	return s.tested
}

// Collection returns what a repetition has taken in the attempt that is being tested or fired.
func (m *Matcher) Collection(source int) Collection {
	if m.bound == none {
		return Collection{}
	}
	return m.taken(m.bound, &m.sources[source])
}

// Width returns how much room one of the events needs. There must be one.
func (c *Collection) Width() int { return c.shape.fields.Width() }

// Event returns one of the events, in some room that is blank or holds another of them.
func (c *Collection) Event(i int, room []value.Value) value.Value {
	return c.heap.Event(c.row(i), c.shape.fields, room)
}

// Time returns the time of one of the events.
func (c *Collection) Time(i int) int64 { return markOf.In(c.row(i)).time }

// Serials returns the serials of the first and the last event of the attempt that is firing.
func (m *Matcher) Serials() (first, last int64) {
	if m.bound == none {
		return m.input.Serial, m.input.Serial
	}
	return m.start(m.bound).serial, markOf.In(m.last(m.bound)).serial
}

// Has reports whether the attempt that is firing holds the event with that serial.
func (m *Matcher) Has(serial int64) bool {
	if m.bound == none {
		return serial == m.input.Serial
	}
	return slices.ContainsFunc(m.places, func(s *source) bool {
		events := m.taken(m.bound, s)
		return events.has(serial)
	})
}
